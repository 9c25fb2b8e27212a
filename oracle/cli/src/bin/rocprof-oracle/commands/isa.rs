//! `isa`: writes the code that traces enter as a listing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rocprof_oracle::discovery::discover;
use rocprof_oracle_files::{shown, shown_path, write_atomically};
use rocprof_oracle_findings::counted;
use rocprof_oracle_records::{Isa, Listing};
use rocprof_oracle_traces::IsaFinder;

use super::Outcome;
use super::decoder_args::IsaArgs;
use super::report_args::refuse_input;
use crate::output;

const LISTING: &str = "isa.txt";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Thread traces, or folders and archives that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write one listing to this file [default: a new isa.txt in each folder of traces]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    isa: IsaArgs,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let (inputs, finder) = (discover(&args.paths)?, args.isa.finder()?);
    ensure!(!inputs.traces.is_empty(), "no thread trace was found");
    if let Some(target) = &args.output {
        refuse_input(target, &args.paths, "listing")?;
    }
    let mut listings: BTreeMap<PathBuf, Listing> = BTreeMap::new();
    for trace in &inputs.traces {
        let target = args.output.clone().map_or_else(|| beside(trace), Ok)?;
        add_code_of(trace, &finder, listings.entry(target).or_default())?;
    }
    if let Some((target, _)) = listings.iter().find(|(_, listing)| listing.is_empty()) {
        bail!(
            "nothing to write to {}: the traces enter no code of a code object or a code.json",
            target.display()
        );
    }
    for (target, listing) in &listings {
        write_atomically(target, listing.to_string())
            .with_context(|| format!("cannot write {}", target.display()))?;
        let instructions = counted(listing.len() as u64, "instruction");
        output::tell(format_args!("{}: {instructions}", target.display()));
    }
    Ok(Outcome::Passed)
}

/// Where `check` looks first for the listing of `trace`.
fn beside(trace: &Path) -> Result<PathBuf> {
    ensure!(shown_path(trace) == trace, "{} is in an archive: give -o", shown(trace));
    let target = trace.with_file_name(LISTING);
    ensure!(!target.exists(), "{} exists already: remove it, or give -o", target.display());
    Ok(target)
}

/// Fails unless all the code can be read, since a listing hides the files that it was made from.
fn add_code_of(trace: &Path, finder: &IsaFinder, listing: &mut Listing) -> Result<()> {
    let program = finder.find_without_listing(trace);
    let code =
        program.entered_code(trace).with_context(|| format!("cannot read {}", shown(trace)))?;
    if let Some(finding) = program.findings().first() {
        bail!("{}", finding.message);
    }
    for (pc, size, text) in code.iter() {
        ensure!(
            listing.instruction_at(pc).is_none_or(|known| known.text == text && known.size == size),
            "{} has other code at {pc} than an earlier trace: give each process a listing of its own",
            shown(trace)
        );
        listing.insert(pc, size, text);
    }
    Ok(())
}
