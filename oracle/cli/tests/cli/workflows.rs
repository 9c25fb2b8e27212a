//! Runs the commands of the manual's workflow pages.
//!
//! In a `console` block, a line that starts with `$ ` is a command. It must exit 0, or as its
//! comment `# exits N` says. The lines after it must be in its output, in order, where `...` stands
//! for any text. A block marked `file=NAME` is written to that file.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use rocprof_oracle_testkit::{native_library, repository};

use crate::support::{Printed, copy_folder, shell};

#[derive(Debug)]
enum Step {
    Write { name: String, text: String },
    Run { command: String, expected: Vec<String> },
}

fn steps(page: &str) -> Vec<Step> {
    let (mut steps, mut lines) = (Vec::new(), page.lines());
    while let Some(info) = lines.find_map(|line| line.strip_prefix("```")) {
        let block = lines.by_ref().take_while(|&line| line != "```");
        let text: String = block.map(|line| format!("{line}\n")).collect();
        if let Some((_, name)) = info.split_once("file=") {
            steps.push(Step::Write { name: name.to_owned(), text });
        } else if info == "console" {
            for exchange in format!("\n{}", text.replace("\\\n", "")).split("\n$ ").skip(1) {
                let mut lines = exchange.lines().map(String::from);
                steps.push(Step::Run { command: lines.next().unwrap(), expected: lines.collect() });
            }
        }
    }
    steps
}

fn run(command: &str, expected: &[String], folder: &Path) {
    let status = command.split_once("# exits ").map_or(0, |(_, status)| status.parse().unwrap());
    let output =
        shell(&format!("exec 2>&1; {command}")).current_dir(folder).assert().code(status).out();
    let mut rest = output.as_str();
    for part in expected.iter().flat_map(|line| line.split("...")).map(str::trim) {
        let found = rest.split_once(part);
        rest = found.unwrap_or_else(|| panic!("`{command}` did not print `{part}`:\n{output}")).1;
    }
}

/// Follows a page: to its end with AMD's libraries, and without them up to their first use.
fn follow(page: &str, has_libraries: bool) {
    let folder = tempfile::tempdir().unwrap();
    for name in ["fixtures", "golden"] {
        copy_folder(&repository().join(name), &folder.path().join(name));
    }
    if has_libraries {
        symlink(
            native_library("0.1.6").ancestors().nth(2).unwrap(),
            folder.path().join("decoders"),
        )
        .unwrap();
    }
    let mut commands = 0;
    for step in steps(&fs::read_to_string(repository().join("docs").join(page)).unwrap()) {
        match step {
            Step::Write { name, text } => fs::write(folder.path().join(name), text).unwrap(),
            Step::Run { command, .. } if !has_libraries && command.contains("decoders/") => break,
            Step::Run { command, expected } => {
                run(&command, &expected, folder.path());
                commands += 1;
            }
        }
    }
    assert!(commands >= 3, "only {commands} commands of {page} were run");
}

#[test]
fn gating_a_release_without_a_decoder() {
    follow("gating.md", false);
}

#[test]
fn replacing_a_validator() {
    follow("validators.md", false);
}

#[test]
fn adopting_a_baseline() {
    follow("policy.md", false);
}

#[test]
fn looking_at_a_thread_trace() {
    follow("viewing.md", false);
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_gating_a_release() {
    follow("gating.md", true);
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_comparing_decoder_versions() {
    follow("comparing-decoders.md", true);
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_reproducing_a_bug() {
    follow("reproducing.md", true);
}
