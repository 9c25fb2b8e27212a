//! The examples that end each command's `--help`.

/// A command line without the program's name, and what it does.
const EXAMPLES: &[(&str, &str)] = &[
    ("check out/ --strict --report-html report.html", "Gate a profiler's output"),
    ("check traces/ --decoder /opt/rocm --require native", "Compare ROCm's decoder with ours"),
    ("decode trace.att --summary", "Count a trace's waves and instructions"),
    ("diff --old rust@0.1.4 --new rust@0.1.5 traces/", "Explain what a release changed"),
    ("diff --decoder a.so --decoder b.so --decoder c.so traces/", "Find the build that did it"),
    ("diff yesterday/ today/", "Compare two runs"),
    ("probe build/ --save nightly.jsonl.gz", "Measure a build that no release matches"),
    ("golden update out/ --dir golden", "Accept today's results"),
    ("golden check out/ --dir golden", "Hold a later release to them"),
    ("record traces/ --decoder /opt/rocm", "Store ROCm's results beside the traces"),
    ("isa traces/", "List the code that the traces enter"),
    ("merge shard-1.json shard-2.json --report-junit all.xml", "Join two shards"),
    ("packets trace.att", "List every packet, with its offset and time"),
    ("assemble case.sqtt -o case.att", "Make a trace of edited packet text"),
    ("fuzz --decoder /opt/rocm --arch gfx12 --seconds 60", "Fuzz a library for a minute"),
    ("reduce trace.att --decoder /opt/rocm -o bug/", "Shrink a disagreement to a fixture"),
    ("info out/1234_results.db", "Show what a run holds"),
    ("query out/1234_results.db 'SELECT * FROM top_kernels'", "List the longest kernels"),
    ("convert out/1234_results.db --to perfetto,csv -o converted/", "Open a database elsewhere"),
    ("convert traces/ --to viewer -o look/", "Open thread traces in AMD's viewer"),
    ("addresses traces/ --summary", "Sum up the addresses of each instruction"),
    ("avail list-avail.txt --format json", "Turn a saved counter listing into JSON"),
    ("explain formats/count", "Look up the rule of a finding"),
    ("completions bash", "Print the script to load in .bashrc"),
];

/// `command` with the examples of each subcommand in its help.
pub(crate) fn add_to(command: clap::Command) -> clap::Command {
    command.mut_subcommands(|subcommand| {
        let lines: String = examples_of(subcommand.get_name())
            .map(|(line, purpose)| format!("\n  # {purpose}\n  rocprof-oracle {line}"))
            .collect();
        subcommand.after_help(format!("Examples:{lines}"))
    })
}

fn examples_of(name: &str) -> impl Iterator<Item = &(&str, &str)> {
    EXAMPLES.iter().filter(move |(line, _)| line.split(' ').next() == Some(name))
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::Cli;

    #[test]
    fn every_command_has_an_example_and_its_flags_exist() {
        for command in Cli::command().get_subcommands().filter(|it| !it.is_hide_set()) {
            let name = command.get_name();
            assert!(examples_of(name).next().is_some(), "`{name}` has no example");
        }
        for (line, _) in EXAMPLES {
            let words = shlex::split(&format!("rocprof-oracle {line}")).unwrap();
            if let Err(error) = Cli::try_parse_from(words) {
                panic!("{line}: {error}");
            }
        }
    }
}
