//! `decode`: the records of a trace as JSON lines, or their totals.

use std::cmp::Reverse;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use anyhow::{Result, bail, ensure};
use rocprof_oracle::discovery::{Inputs, discover};
use rocprof_oracle_findings::Severity;
use rocprof_oracle_fixture::is_fixture;
use rocprof_oracle_records::{Sink, Summary, jsonl};

use super::Outcome;
use super::decoding::{Decoded, Decoding, DecodingArgs};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The trace, or a fixture. With --summary, any number of traces and folders, which are decoded in parallel
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,

    /// Decode and stitch everything, but print only the totals
    #[arg(long)]
    summary: bool,

    #[command(flatten)]
    decoding: DecodingArgs,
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
    let decoding = Decoding::new(&args.decoding)?;
    let mut out = output::stream();
    let results = if args.summary {
        let results = summarise(&decoding, traces)?;
        let total: Summary = results.iter().map(|result| result.summary).sum();
        writeln!(out, "{}", serde_json::to_string(&total)?)?;
        results
    } else {
        let [trace] = &traces[..] else {
            bail!("that is {} traces; name one, or add --summary", traces.len());
        };
        let mut writer = jsonl::Writer::new(&mut out);
        let result = decoding.decode(trace, &mut |_, batch| writer.accept(batch))?;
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

/// Uses every core, and starts with the largest traces so that they finish together.
fn summarise(decoding: &Decoding, mut traces: Vec<PathBuf>) -> Result<Vec<Decoded>> {
    traces.sort_by_cached_key(|path| Reverse(fs::metadata(path).map_or(0, |file| file.len())));
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let decode = |trace: PathBuf| decoding.decode(&trace, &mut |_, _| {});
    rocprof_oracle_parallel::map(threads, traces, decode).into_iter().collect()
}
