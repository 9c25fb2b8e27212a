//! One module for each subcommand: its arguments, and the calls that do its work.

mod addresses;
mod assemble;
mod avail;
mod avail_worker;
mod captures;
mod check;
mod completions;
mod convert;
mod decode;
mod decoder_args;
mod decoder_worker;
mod decoding;
mod diff;
mod explain;
mod fuzz;
mod golden;
mod info;
mod isa;
mod merge;
mod packets;
mod pair_args;
mod policy_args;
mod probe;
mod query;
mod record;
mod reduce;
mod report_args;
mod run_inputs;

/// How a command that could do its job ended. One that could not returns an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Passed,
    Findings,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Find traces, runs and catalogs under each PATH and apply every rule that fits
    Check(check::Args),
    /// Print the records of a thread trace as JSON lines
    Decode(decode::Args),
    /// Explain what changed between two decoders, two runs or two counter catalogs
    Diff(diff::Args),
    /// Measure a decoder library: its nearest release, and each behaviour in which it differs
    Probe(probe::Args),
    /// Keep snapshots of results, and check against them
    Golden(golden::Args),
    /// Store a library's results, to check against on machines without it
    Record(record::Args),
    /// Write the code that traces enter as an isa.txt, for machines without LLVM
    Isa(isa::Args),
    /// Join the JSON reports of shards into one
    Merge(merge::Args),
    /// Print the packets of a thread trace as text
    Packets(packets::Args),
    /// Turn packet text back into a thread trace
    Assemble(assemble::Args),
    /// Compare decoders on generated packet streams
    Fuzz(fuzz::Args),
    /// Shrink a failing trace or run to a fixture that `check` replays
    Reduce(reduce::Args),
    /// List the agents and processes of a run, or the waves and stalls of a thread trace
    Info(info::Args),
    /// Run read-only SQL on a run or a thread trace
    Query(query::Args),
    /// Write a run in other formats, or a thread trace as viewer files or a timeline
    Convert(convert::Args),
    /// Print the per-lane address traces of instrumented kernels
    Addresses(addresses::Args),
    /// List the counters and PC-sampling configurations of each agent
    Avail(avail::Args),
    /// Say what a rule means and what is likely to trip it
    Explain(explain::Args),
    /// Print completions for a shell
    Completions(completions::Args),
    #[command(hide = true)]
    DecoderWorker(decoder_worker::Args),
    #[command(hide = true)]
    AvailWorker(avail_worker::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Check(args) => check::run(args),
            Self::Decode(args) => decode::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Probe(args) => probe::run(args),
            Self::Golden(args) => golden::run(args),
            Self::Record(args) => record::run(args),
            Self::Isa(args) => isa::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Packets(args) => packets::run(args),
            Self::Assemble(args) => assemble::run(args),
            Self::Fuzz(args) => fuzz::run(args),
            Self::Reduce(args) => reduce::run(args),
            Self::Info(args) => info::run(args),
            Self::Query(args) => query::run(args),
            Self::Convert(args) => convert::run(args),
            Self::Addresses(args) => addresses::run(args),
            Self::Avail(args) => avail::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Completions(args) => completions::run(args),
            Self::DecoderWorker(args) => decoder_worker::run(args),
            Self::AvailWorker(args) => avail_worker::run(args),
        }
    }
}
