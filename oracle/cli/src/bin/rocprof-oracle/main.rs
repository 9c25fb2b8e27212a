//! The `rocprof-oracle` command: it parses flags, calls the libraries, and prints.

mod commands;
mod examples;
mod output;
mod progress;
mod rows;
mod signals;
mod size;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use rocprof_oracle_files::ScratchWatch;

use commands::{Command, Outcome};

/// A test oracle for AMD's ROCm profilers.
#[derive(Parser)]
#[command(
    name = "rocprof-oracle",
    version,
    max_term_width = 100,
    after_help = "Exit status: 0 passed, 1 findings, 2 could not do the job."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let matches = examples::add_to(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match run(cli.command) {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) => {
            output::tell(format_args!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    // A worker must die of a signal just as the library that it has loaded would.
    if !matches!(command, Command::DecoderWorker(_) | Command::AvailWorker(_)) {
        signals::clean_up_on_interrupt()?;
    }
    let scratch = ScratchWatch::start();
    let outcome = command.run();
    scratch.check()?;
    outcome
}
