//! The `rocprof-oracle` command.

mod commands;

use std::process::ExitCode;

use clap::Parser;

use commands::{Command, Outcome};

/// A test oracle for AMD's ROCm profilers.
#[derive(Parser)]
#[command(name = "rocprof-oracle", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
