//! `record`: stores a library's full results, which `check` then uses in its place.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rocprof_oracle::discovery::{Inputs, discover};
use rocprof_oracle::{Finding, Severity, Verdict, render};
use rocprof_oracle_files::{common_folder, shown, shown_path};
use rocprof_oracle_records::Summary;
use rocprof_oracle_traces::{Engine, Trace, find_library, recording_name, write_recording};
use serde_json::json;

use super::Outcome;
use super::decoder_args::{IsaArgs, LimitArgs};
use crate::output::{self, OutputFormat};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Thread traces, or folders and archives that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The library to record [default: the one that `check` would find]
    #[arg(long, value_name = "LIB")]
    decoder: Option<PathBuf>,
    /// Write into this folder, in the same subfolders as the traces, for `check --recordings` [default: beside each trace]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    isa: IsaArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let inputs = discover(&args.paths)?;
    ensure!(!inputs.traces.is_empty(), "no thread trace was found");
    let name = args.decoder.clone().or_else(find_library);
    let library =
        args.limits.engine(name.context("no library was found: give --decoder")?, None)?;
    let identity = library.identity();
    ensure!(library.is_live_native(), "only AMD's libraries are recorded, and not {identity}");
    let (finder, targets) = (args.isa.finder()?, targets(&inputs, &library, &args)?);

    let (mut findings, mut written) = (inputs.findings.clone(), Vec::new());
    for (target, path) in targets {
        if let Some(folder) = target.parent() {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
        }
        let program = finder.find(path);
        let trace = Trace::open(path, &*program);
        let trace = trace.with_context(|| format!("cannot read {}", shown(path)))?;
        match write_recording(&library, &trace, &target) {
            Ok(()) => written.push(target.display().to_string()),
            Err(error) => findings.push(library_failure(path, &trace, &library).ok_or(error)?),
        }
    }
    inputs.reproduce_from_archives(&mut findings, std::slice::from_ref(&library), None, &finder);

    let (outcome, verdict, word) = match findings.iter().any(|it| it.severity == Severity::Error) {
        true => (Outcome::Findings, Verdict::Fail, "FAIL"),
        false => (Outcome::Passed, Verdict::Pass, "PASS"),
    };
    match args.format {
        OutputFormat::Text => {
            let gap = if findings.is_empty() { "" } else { "\n" };
            let (done, all) = (written.len(), inputs.traces.len());
            let summary = format!("{done} of {all} traces recorded with {identity}");
            let (findings, summary) = (render::findings(&findings), output::escape(&summary));
            output::print(&format!("{findings}{gap}{word}: {summary}\n"))?;
        }
        OutputFormat::Json => output::print_json(&json!({
            "schema": 1, "verdict": verdict, "findings": findings,
            "decoder": identity, "recordings": written,
        }))?,
    }
    Ok(outcome)
}

/// The trace of each file to write.
fn targets<'a>(
    inputs: &'a Inputs,
    library: &Engine,
    args: &Args,
) -> anyhow::Result<BTreeMap<PathBuf, &'a Path>> {
    let roots = args.paths.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    let (root, folder) = (common_folder(roots.iter().map(PathBuf::as_path)), &args.output);
    let mut targets = BTreeMap::new();
    for trace in &inputs.traces {
        let (name, shown) = (recording_name(trace, library), shown_path(trace));
        ensure!(
            folder.is_some() || shown == *trace,
            "{} is in an archive: give -o",
            shown.display()
        );
        let target = match folder {
            Some(folder) => folder.join(folders_between(&root, &shown)?).join(&name),
            None => trace.with_file_name(&name),
        };
        if let Some(other) = targets.insert(target, trace.as_path()) {
            let (first, second) = (shown_path(other), shown.display());
            bail!("{} and {second} would share {name}: record them apart", first.display());
        }
    }
    Ok(targets)
}

/// The folders below `root` that lead to `file`. No `..` is among them.
fn folders_between(root: &Path, file: &Path) -> std::io::Result<PathBuf> {
    let file = std::path::absolute(file)?;
    let below = file.parent().and_then(|folder| folder.strip_prefix(root).ok());
    let parts = below.into_iter().flat_map(Path::components);
    Ok(parts.filter(|part| matches!(part, Component::Normal(_))).collect())
}

/// A library that dies is a finding. Any other failure to record stops the job.
fn library_failure(path: &Path, trace: &Trace<'_>, library: &Engine) -> Option<Finding> {
    library.decode(trace, &mut Summary::default()).finding(path, library)
}
