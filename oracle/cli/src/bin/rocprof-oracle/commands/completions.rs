//! `completions`: the script that teaches a shell the commands and flags.

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::Outcome;
use crate::{Cli, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    shell: Shell,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    // The generator would offer the hidden workers too.
    let all = Cli::command();
    let visible = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command =
        Command::new("rocprof-oracle").version(env!("CARGO_PKG_VERSION")).subcommands(visible);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, all.get_name(), &mut script);
    // The generator for Bash spells a hyphen in the program's name in two ways, which never match.
    let script = String::from_utf8(script)?.replace("rocprof__subcmd__oracle", "rocprof__oracle");
    output::print(&script)?;
    Ok(Outcome::Passed)
}
