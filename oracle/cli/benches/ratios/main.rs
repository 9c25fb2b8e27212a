//! Speed and memory of the command, each as a ratio to a peer that is measured in the same run.
//!
//! Arguments choose cases by name; with none, all run. It needs the reference corpus, AMD's
//! decoder 0.1.6, LLVM, Python, `taskset`, and 6 GB under `TMPDIR`.

mod captures;
mod formats;
mod measure;
mod traces;

use std::env;
use std::process::ExitCode;

use measure::Table;

/// A name, and what measures it.
type Case = (&'static str, fn(&mut Table));

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [flag, trace] = &arguments[..]
        && flag == traces::SPLIT_FLAG
    {
        traces::split_packets(trace.as_ref());
        return ExitCode::SUCCESS;
    }
    // `cargo test --all-targets` runs this too, without the flag and without optimisation.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let cases = [traces::CASES, captures::CASES, formats::CASES].concat();
    let chosen: Vec<_> = arguments.iter().filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = chosen.iter().find(|name| cases.iter().all(|(known, _)| known != *name))
    {
        let known: Vec<_> = cases.iter().map(|(name, _)| *name).collect();
        eprintln!("no case {unknown}; there are: {}", known.join(", "));
        return ExitCode::from(2);
    }
    let mut table = Table::new();
    for (name, case) in cases {
        if chosen.is_empty() || chosen.iter().any(|wanted| *wanted == name) {
            case(&mut table);
        }
    }
    if table.all_hold() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
