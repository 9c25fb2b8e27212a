//! Decoding with the one decoder that the user chose, for `decode`, `convert`, `info` and `query`.

use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rocprof_oracle_derived::export::Take;
use rocprof_oracle_files::shown;
use rocprof_oracle_findings::Severity;
use rocprof_oracle_fixture::{assemble_fixture, is_fixture};
use rocprof_oracle_records::{Batch, Sink, Summary};
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::{Ending, Engine, FailureKind, IsaFinder, IsaSource, Program, Trace};

use super::decoder_args::{IsaArgs, LimitArgs, RUST, tell_if_unverified};
use crate::output;

#[derive(clap::Args)]
pub(super) struct DecodingArgs {
    /// The Rust decoder, or one of AMD's libraries
    #[arg(long, value_name = "rust|LIB", default_value = RUST)]
    decoder: PathBuf,

    /// What the Rust decoder imitates: a release, with any switches, or a file of `probe --save` [default: 0.1.6, or 0.2 for gfx1250]
    #[arg(long, value_name = "PROFILE", value_parser = super::decoder_args::parse_profile)]
    profile: Option<Behaviours>,

    #[command(flatten)]
    isa: IsaArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

pub(super) struct Decoding {
    library: Option<Engine>,
    profile: Option<Behaviours>,
    isa: IsaFinder,
}

pub(super) struct Decoded {
    pub(super) summary: Summary,
    pub(super) is_sound: bool,
}

/// Ends a job with findings. The file, the place and the cause have been printed.
#[derive(Debug, thiserror::Error)]
#[error("a trace or its program is damaged")]
pub(super) struct DamagedTrace;

impl Decoding {
    pub(super) fn new(args: &DecodingArgs) -> Result<Self> {
        let library =
            (args.decoder.as_os_str() != RUST).then(|| args.limits.engine(&args.decoder, None));
        Ok(Self { library: library.transpose()?, profile: args.profile, isa: args.isa.finder()? })
    }

    /// Decodes one trace, and says on standard error what is wrong with it.
    pub(super) fn decode(&self, path: &Path, take: &mut Take<'_>) -> Result<Decoded> {
        let unreadable = || format!("cannot read {}", shown(path));
        if is_fixture(path) {
            let text = assemble_fixture(path).with_context(unreadable)?;
            let trace = Trace::from_bytes(&text.bytes, &text.listing);
            return self
                .decode_opened(path, &trace, &mut |batch: Batch<'_>| take(&text.listing, batch));
        }
        let program = self.isa.find(path);
        let trace = match Trace::open(path, &*program) {
            Err(error) if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) => {
                output::tell(format_args!("error: {}: {error}", shown(path)));
                return Ok(Decoded { summary: Summary::default(), is_sound: false });
            }
            opened => opened.with_context(unreadable)?,
        };
        let mut decoded =
            self.decode_opened(path, &trace, &mut |batch: Batch<'_>| take(&*program, batch))?;
        decoded.is_sound &= tell_of_program(path, &program, decoded.summary);
        Ok(decoded)
    }

    /// As [`decode`](Self::decode), for a job that a damaged trace must stop.
    pub(super) fn decode_whole(&self, path: &Path, take: &mut Take<'_>) -> Result<()> {
        if self.decode(path, take)?.is_sound { Ok(()) } else { Err(DamagedTrace.into()) }
    }

    fn decode_opened(
        &self,
        path: &Path,
        trace: &Trace<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Decoded> {
        let name = shown(path);
        let profile = self.profile.unwrap_or(Behaviours::default_for(trace.architecture()));
        let engine = self.library.clone().unwrap_or_else(|| {
            tell_if_unverified(profile);
            Engine::rust_with(profile)
        });
        let mut summary = Summary::default();
        let ending = engine.decode(trace, &mut |batch: Batch<'_>| {
            summary.accept(batch);
            sink.accept(batch);
        });
        if let Some(unknown) = trace.unknown_packets() {
            output::tell(format_args!("warning: {name}: {}", unknown.message));
        }
        let fault = match ending {
            Ending::Failed(failure) if failure.kind == FailureKind::Unavailable => {
                bail!("{name}: {} {failure}", engine.identity());
            }
            Ending::Failed(failure) => {
                Some(format!("{} {failure}\n{}", engine.identity(), failure.output))
            }
            Ending::Rejected(cause) => Some(cause),
            _ => trace.cut().filter(|_| !trace.has_possible_length()),
        };
        if let Some(fault) = &fault {
            output::tell(format_args!("error: {name}: {}", fault.trim_end()));
        } else if let Some(cut) = trace.cut() {
            output::tell(format_args!("warning: {name}: {cut}"));
        }
        Ok(Decoded { summary, is_sound: fault.is_none() })
    }
}

/// Says why PCs are missing, and returns whether the program's files are sound.
fn tell_of_program(trace: &Path, program: &Program, summary: Summary) -> bool {
    let findings = program.findings();
    for finding in &findings {
        output::tell(format_args!("{}: {}", finding.severity, finding.message));
    }
    let Summary { instructions, stitched, .. } = summary;
    if stitched < instructions {
        let (trace, missing, isa) = (shown(trace), instructions - stitched, program.describe());
        let hint =
            if program.source() == IsaSource::None { "; use --isa or --code-object" } else { "" };
        output::tell(format_args!(
            "note: {trace}: PCs are missing for {missing} of {instructions} instructions (ISA: {isa}{hint})"
        ));
    }
    findings.iter().all(|finding| finding.severity != Severity::Error)
}
