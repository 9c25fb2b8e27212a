//! `reduce`: from a failing trace or run to a fixture.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rocprof_oracle::discovery::{self, Inputs};
use rocprof_oracle::{Finding, rules, whole_files};
use rocprof_oracle_catalog::CounterCheck;
use rocprof_oracle_files::shown_path;
use rocprof_oracle_fuzz::{Error, Reducer, Reduction};
use rocprof_oracle_runs::reduce::{ReduceError, reduce_keeping};
use rocprof_oracle_runs::{Options, Run, check_observed};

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

    /// The rule whose finding to keep, whatever its severity [default: the errors]
    #[arg(long, value_name = "ID")]
    rule: Option<String>,

    /// The failure of a trace to keep, such as wave.instruction.stall [default: the first]
    #[arg(long)]
    signature: Option<String>,

    /// Take the smallest trace so far after this long [default: 300]
    #[arg(long, value_name = "N", value_parser = super::decoder_args::seconds)]
    seconds: Option<Duration>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let rule = args.rule.as_deref().map(rules::find).transpose()?;
    let inputs = discovery::discover(std::slice::from_ref(&args.path))?;
    let text = match (reduce_contents(&args, &inputs)?, rule) {
        (Ok(text), _) => text,
        (Err(_), Some(rule)) if args.signature.is_none() => {
            let check = |path: &Path| Ok(args.pair.check(path)?.run()?.findings);
            let time = args.seconds.unwrap_or(Reducer::default().time);
            whole_files::reduce(&args.path, &inputs, rule, &check, time, &args.out)?
        }
        (Err(why), _) => anyhow::bail!(why),
    };
    output::print(&format!("{}\n", output::escape_lines(text.trim_end())))?;
    Ok(Outcome::Passed)
}

/// What was made of the packets of a trace or the records of a run, or why none show the failure.
type Attempt = Result<String, String>;

fn reduce_contents(args: &Args, inputs: &Inputs) -> anyhow::Result<Attempt> {
    let attempt = reduce_trace(args, inputs)?;
    let has_traces = !(inputs.traces.is_empty() && inputs.fixtures.is_empty());
    match &attempt {
        Err(why) if !inputs.run_files.is_empty() && (args.signature.is_none() || !has_traces) => {
            if has_traces && args.rule.is_none() {
                output::tell(format_args!("{why}; turning to the run"));
            }
            reduce_run(args, inputs)
        }
        _ => Ok(attempt),
    }
}

fn reduce_run(args: &Args, inputs: &Inputs) -> anyhow::Result<Attempt> {
    match reduce_keeping(&inputs.run_files, &args.out, args.rule.as_deref(), &check_run) {
        Err(error @ ReduceError::Write { .. }) => Err(error.into()),
        result => Ok(result.map(|it| it.to_string()).map_err(|why| why.to_string())),
    }
}

/// The findings of `check` on one run, with no catalog beside it.
fn check_run(run: &Run) -> io::Result<Vec<Finding>> {
    let mut counters = CounterCheck::new(None);
    let findings = check_observed(run, &Options::default(), &mut counters)?.findings;
    Ok([findings, counters.finish(run.name())].concat())
}

fn reduce_trace(args: &Args, inputs: &Inputs) -> anyhow::Result<Attempt> {
    let traces = [&inputs.traces[..], &inputs.fixtures].concat();
    if traces.is_empty() {
        return Ok(Err(format!("no thread trace or rocprofv3 output in {}", args.path.display())));
    }
    let mut reducer = Reducer::default();
    reducer.signature.clone_from(&args.signature);
    reducer.rule.clone_from(&args.rule);
    reducer.time = args.seconds.unwrap_or(reducer.time);
    let checker = args.pair.checker()?;
    let followed = checker.libraries.first().map(|library| library.behaviours());
    checker.pinned().or(followed).into_iter().for_each(super::decoder_args::tell_if_unverified);
    match reducer.reduce(&traces, &checker, &args.out) {
        Ok(reduction) => Ok(Ok(describe(&reduction, &shown_path(&reduction.trace), &args.out))),
        Err(Error::NoFailure(why)) => Ok(Err(why)),
        Err(error) => Err(error.into()),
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
