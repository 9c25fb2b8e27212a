//! `reduce`: from a failing trace or run to a fixture.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rocprof_oracle::discovery::{self, Inputs};
use rocprof_oracle_files::shown_path;
use rocprof_oracle_fuzz::{Error, Reducer, Reduction};

use super::Outcome;
use super::pair_args::PairArgs;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A thread trace, a fixture, or a folder or archive of rocprofv3 output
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
    let inputs = discovery::discover(std::slice::from_ref(&args.path))?;
    let text = match reduce_trace(&args, &inputs)? {
        Some(reduction) => describe(&reduction, &shown_path(&reduction.trace), &args.out),
        None if inputs.run_files.is_empty() => {
            anyhow::bail!("no thread trace or rocprofv3 output in {}", args.path.display())
        }
        None => rocprof_oracle_runs::reduce::reduce(&inputs.run_files, &args.out)?.to_string(),
    };
    output::print(&format!("{}\n", output::escape_lines(text.trim_end())))?;
    Ok(Outcome::Passed)
}

/// Nothing, if it is the run beside the traces that is left to reduce.
fn reduce_trace(args: &Args, inputs: &Inputs) -> anyhow::Result<Option<Reduction>> {
    let traces = [&inputs.traces[..], &inputs.fixtures].concat();
    if traces.is_empty() {
        return Ok(None);
    }
    let mut reducer = Reducer::default();
    reducer.signature.clone_from(&args.signature);
    reducer.time = args.seconds.unwrap_or(reducer.time);
    match reducer.reduce(&traces, &args.pair.checker()?, &args.out) {
        Err(Error::NoFailure(why)) if !inputs.run_files.is_empty() && args.signature.is_none() => {
            output::tell(format_args!("{why}; turning to the run"));
            Ok(None)
        }
        result => Ok(Some(result?)),
    }
}

fn describe(reduction: &Reduction, trace: &Path, folder: &Path) -> String {
    let Reduction { signature, message, bytes_before, bytes, instructions, .. } = reduction;
    let mut text = format!("{message}\n");
    if !reduction.other_signatures.is_empty() {
        let others = reduction.other_signatures.join(", ");
        _ = writeln!(text, "--signature keeps one of the others: {others}");
    }
    if reduction.timed_out {
        _ = writeln!(text, "the time ran out; a higher --seconds may give a smaller fixture");
    }
    let (trace, folder) = (trace.display(), folder.display());
    text + &format!(
        "{trace}: reduced from {bytes_before} bytes to {bytes} bytes and {instructions} \
         instructions in {folder}, keeping {signature}"
    )
}
