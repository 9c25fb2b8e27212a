//! `assemble`: packet text back into a trace.

use std::fs;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rocprof_oracle_files::{AtomicFile, utf8_reader, write_atomically};
use rocprof_oracle_sqtt::text;

use super::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The text, as `packets` prints it
    text: PathBuf,

    /// The trace to write
    #[arg(short, long, value_name = "TRACE")]
    output: PathBuf,

    /// Also write the text's `code` lines, as an ISA listing
    #[arg(long, value_name = "FILE")]
    isa_output: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let name = args.text.display();
    let input =
        rocprof_oracle_files::open(&args.text).with_context(|| format!("cannot read {name}"))?;
    let source = fs::canonicalize(&args.text).ok();
    for target in [Some(&args.output), args.isa_output.as_ref()].into_iter().flatten() {
        let is_input = source.is_some() && fs::canonicalize(target).ok() == source;
        ensure!(!is_input, "{} is the input, and would be overwritten", target.display());
    }
    let unwritable = |path: &PathBuf| format!("cannot write {}", path.display());
    let mut trace = AtomicFile::create(&args.output).with_context(|| unwritable(&args.output))?;
    let listing = text::assemble_into(BufReader::new(utf8_reader(input)), &mut trace)
        .with_context(|| format!("cannot assemble {name} into {}", args.output.display()))?;
    if let Some(path) = &args.isa_output {
        write_atomically(path, listing.to_string()).with_context(|| unwritable(path))?;
    }
    trace.commit().with_context(|| unwritable(&args.output))?;
    Ok(Outcome::Passed)
}
