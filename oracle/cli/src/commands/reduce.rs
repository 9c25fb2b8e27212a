use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use rocprof_oracle_fuzz::{Reducer, Reduction};

use super::Outcome;
use super::pair_args::PairArgs;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A trace, a capture's folder, or the output of a rocprofv3 run
    path: PathBuf,

    /// A new or empty folder for the fixture
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    pair: PairArgs,

    /// The failure of a trace to keep, such as wave.instruction.stall [default: the first]
    #[arg(long)]
    signature: Option<String>,

    /// Take the smallest trace so far after this long [default: 300]
    #[arg(long, value_name = "N", value_parser = super::decoder_args::seconds)]
    seconds: Option<Duration>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let inputs = crate::discovery::discover(std::slice::from_ref(&args.path))?;
    anyhow::ensure!(!inputs.traces.is_empty(), "no thread trace in {}", args.path.display());
    let mut reducer = Reducer::default();
    reducer.signature = args.signature;
    reducer.time = args.seconds.unwrap_or(reducer.time);
    let mut reduction = reducer.reduce(&inputs.traces, &args.pair.checker()?, &args.out)?;
    reduction.trace = inputs.shown(&reduction.trace);
    output::print(&output::escape_lines(&text(&reduction, &args.out)))?;
    Ok(Outcome::Passed)
}

fn text(reduction: &Reduction, folder: &std::path::Path) -> String {
    let Reduction { trace, signature, message, bytes_before, bytes, instructions, .. } = reduction;
    let mut text = format!("{message}\n");
    if !reduction.other_signatures.is_empty() {
        _ = writeln!(
            text,
            "--signature keeps one of the others: {}",
            reduction.other_signatures.join(", ")
        );
    }
    if reduction.timed_out {
        _ = writeln!(text, "the time ran out; a higher --seconds may give a smaller fixture");
    }
    _ = writeln!(
        text,
        "{}: {bytes_before} bytes reduced to {bytes} bytes and {instructions} instructions, keeping {signature}, in {}",
        trace.display(),
        folder.display()
    );
    text
}
