//! `decode`: the records of a trace as JSON lines, or their totals.

use std::cmp::Reverse;
use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use rocprof_oracle::discovery::{Inputs, discover};
use rocprof_oracle_files::shown;
use rocprof_oracle_findings::Severity;
use rocprof_oracle_fixture::{assemble_fixture, is_fixture};
use rocprof_oracle_records::{Batch, Sink, Summary, jsonl};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Ending, Engine, FailureKind, IsaFinder, IsaSource, Program, Trace};

use super::Outcome;
use super::decoder_args::{IsaArgs, LimitArgs, RUST};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The trace, or a fixture. With --summary, any number of traces and folders, which are decoded in parallel
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,

    /// The Rust decoder, or one of AMD's libraries
    #[arg(long, value_name = "rust|LIB", default_value = RUST)]
    decoder: PathBuf,

    /// The release that the Rust decoder imitates [default: 0.1.6, or 0.2 for gfx1250]
    #[arg(long, value_name = "VERSION")]
    profile: Option<Profile>,

    /// Decode and stitch everything, but print only the totals
    #[arg(long)]
    summary: bool,

    #[command(flatten)]
    isa: IsaArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    // What was unpacked from an archive lasts as long as `found`.
    let (mut traces, mut found) = (Vec::new(), Vec::new());
    for path in &args.traces {
        // Looking into a pipe would use up its first bytes.
        let is_stream = path.exists() && !path.is_file() && !path.is_dir();
        let inputs =
            if is_stream { Inputs::default() } else { discover(std::slice::from_ref(path))? };
        traces.extend(traces_in(path, &inputs)?);
        found.push(inputs);
    }
    let library =
        (args.decoder.as_os_str() != RUST).then(|| args.limits.engine(&args.decoder, None));
    let decoding =
        Decoding { library: library.transpose()?, profile: args.profile, isa: args.isa.finder()? };
    let mut out = output::stream();
    let results = if args.summary {
        let results = decoding.summarise(traces)?;
        let total: Summary = results.iter().map(|result| result.summary).sum();
        writeln!(out, "{}", serde_json::to_string(&total)?)?;
        results
    } else {
        let [trace] = &traces[..] else {
            bail!("that is {} traces; name one, or add --summary", traces.len());
        };
        let mut writer = jsonl::Writer::new(&mut out);
        let result = decoding.decode(trace, &mut writer)?;
        writer.finish()?;
        vec![result]
    };
    out.flush()?;
    Ok(if results.iter().all(|result| result.is_sound) {
        Outcome::Passed
    } else {
        Outcome::Findings
    })
}

/// The traces in a folder or an archive, and otherwise the path itself, however little it looks
/// like a trace.
fn traces_in(path: &Path, found: &Inputs) -> Result<Vec<PathBuf>> {
    if let Some(finding) = found.findings.iter().find(|it| it.severity == Severity::Error) {
        bail!("{}: {}", finding.path.as_deref().unwrap_or_default(), finding.message);
    }
    if !found.traces.is_empty() {
        return Ok(found.traces.clone());
    }
    ensure!(!path.is_dir() || is_fixture(path), "{} holds no .att file", path.display());
    Ok(vec![path.to_owned()])
}

struct Decoding {
    library: Option<Engine>,
    profile: Option<Profile>,
    isa: IsaFinder,
}

struct Decoded {
    summary: Summary,
    is_sound: bool,
}

impl Decoding {
    /// Uses every core, and starts with the largest traces so that they finish together.
    fn summarise(&self, mut traces: Vec<PathBuf>) -> Result<Vec<Decoded>> {
        traces.sort_by_cached_key(|path| Reverse(fs::metadata(path).map_or(0, |file| file.len())));
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        let decode = |trace: PathBuf| self.decode(&trace, &mut |_: Batch<'_>| {});
        rocprof_oracle_parallel::map(threads, traces, decode).into_iter().collect()
    }

    /// Decodes one trace, and says on standard error what is wrong with it.
    fn decode(&self, path: &Path, sink: &mut dyn Sink) -> Result<Decoded> {
        let unreadable = || format!("cannot read {}", shown(path));
        if is_fixture(path) {
            let text = assemble_fixture(path).with_context(unreadable)?;
            return self.decode_opened(path, &Trace::from_bytes(&text.bytes, &text.listing), sink);
        }
        let program = self.isa.find(path);
        let trace = match Trace::open(path, &*program) {
            Err(error) if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) => {
                output::tell(format_args!("error: {}: {error}", shown(path)));
                return Ok(Decoded { summary: Summary::default(), is_sound: false });
            }
            opened => opened.with_context(unreadable)?,
        };
        let mut decoded = self.decode_opened(path, &trace, sink)?;
        decoded.is_sound &= tell_of_program(path, &program, decoded.summary);
        Ok(decoded)
    }

    fn decode_opened(
        &self,
        path: &Path,
        trace: &Trace<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Decoded> {
        let name = shown(path);
        let profile = self.profile.or(trace.architecture().map(Profile::default_for));
        let engine =
            self.library.clone().unwrap_or_else(|| Engine::rust(profile.unwrap_or_default()));
        let mut summary = Summary::default();
        let ending = engine.decode(trace, &mut |batch: Batch<'_>| {
            summary.accept(batch);
            sink.accept(batch);
        });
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
