//! `decode`: the records of a trace as JSON lines, or their totals.

use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, panic, thread};

use anyhow::{Context, Result, bail, ensure};
use rocprof_oracle_findings::Severity;
use rocprof_oracle_fuzz::{assemble_fixture, is_fixture};
use rocprof_oracle_records::{Batch, Sink, Summary, jsonl};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{
    Ending, Engine, FailureKind, IsaFinder, IsaSource, Program, Trace, is_trace,
};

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
    let traces =
        args.traces.iter().map(|path| traces_in(path)).collect::<Result<Vec<_>>>()?.concat();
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

/// The path itself, or the traces under it. Links to folders are not followed.
fn traces_in(path: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |path: &Path| format!("cannot read {}", path.display());
    if !fs::metadata(path).with_context(|| unreadable(path))?.is_dir() || is_fixture(path) {
        return Ok(vec![path.to_owned()]);
    }
    let (mut traces, mut folders) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder).with_context(|| unreadable(&folder))? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            } else if is_trace(&entry.path()) {
                traces.push(entry.path());
            }
        }
    }
    ensure!(!traces.is_empty(), "{} holds no .att file", path.display());
    Ok(traces)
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
        traces.sort_by_cached_key(|path| fs::metadata(path).map_or(0, |file| file.len()));
        let threads = traces.len().min(thread::available_parallelism().map_or(1, NonZero::get));
        let queue = Mutex::new(traces);
        let work = || -> Result<Vec<Decoded>> {
            std::iter::from_fn(|| queue.lock().ok()?.pop())
                .map(|trace| self.decode(&trace, &mut |_: Batch<'_>| {}))
                .collect()
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut results = work()?;
            for other in others {
                results.extend(other.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?);
            }
            Ok(results)
        })
    }

    /// Decodes one trace, and says on standard error what is wrong with it.
    fn decode(&self, path: &Path, sink: &mut dyn Sink) -> Result<Decoded> {
        let unreadable = || format!("cannot read {}", path.display());
        if is_fixture(path) {
            let text = assemble_fixture(path).with_context(unreadable)?;
            return self.decode_opened(path, &Trace::from_bytes(&text.bytes, &text.listing), sink);
        }
        let program = self.isa.find(path);
        let trace = match Trace::open(path, &*program) {
            Err(error) if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) => {
                output::tell(format_args!("error: {}: {error}", path.display()));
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
        let name = path.display();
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
        let (trace, missing, isa) = (trace.display(), instructions - stitched, program.describe());
        let hint =
            if program.source() == IsaSource::None { "; use --isa or --code-object" } else { "" };
        output::tell(format_args!(
            "note: {trace}: PCs are missing for {missing} of {instructions} instructions (ISA: {isa}{hint})"
        ));
    }
    findings.iter().all(|finding| finding.severity != Severity::Error)
}
