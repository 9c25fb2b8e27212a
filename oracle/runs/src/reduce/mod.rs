//! Cuts a failing run down to the records at fault, for a public report.
//!
//! The records that the findings mention are gathered from every format, with a few others as
//! context, and written out again; then more and more are left out, as long as the copy still fails
//! in the same way. Only records are carried over, so nothing else about the machine can be.

mod copy;
mod excerpt;
mod failure;
mod scrub;
mod search;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use rocprof_oracle_files::{fill_folder, shown};
use rocprof_oracle_findings::{Finding, Severity, counted};

use crate::text::listed;
use crate::{Options, Run, check, group};
use search::Search;

/// What [`reduce`] made. It displays as a few lines for people, which name no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// How many records are left, counting one that is in several formats once.
    records: usize,
    /// The rules that the run and the copy both fail.
    kept: BTreeSet<String>,
    /// Those of them whose damage was done again to the copy, since it lies outside the records.
    reenacted: BTreeSet<String>,
    /// The rules that only the run fails.
    lost: BTreeSet<String>,
    /// The rules that only the copy fails.
    added: BTreeSet<String>,
    /// What `check` says of the kept failures in the copy.
    messages: Vec<String>,
    /// Whether the copy has the files that the others were converted from.
    has_origin: bool,
    /// How many more runs of the input fail.
    other_failing_runs: usize,
}

/// Why nothing was written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReduceError {
    /// No run has a finding that is an error.
    #[error("no run fails, so there is nothing to reduce")]
    NothingFails,
    /// No run has a finding of the rule that was asked for.
    #[error("no run has a finding of {0}")]
    NotFound(String),
    /// No copy of the records fails as the run does.
    #[error(
        "{} cannot be reduced: it fails {}, and a copy of its records does not. The fault is in \
         the file itself or needs the whole run; with --rule, the files that show it are kept whole",
        shown(run),
        listed(rules)
    )]
    NotReproducible {
        /// The run.
        run: PathBuf,
        /// The rules that it fails.
        rules: Vec<String>,
    },
    /// The output or a scratch file could not be written.
    #[error("cannot write {}: {cause}", shown(path))]
    Write {
        /// The output folder.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
}

/// Gives the findings on a run.
pub type Checker<'a> = &'a dyn Fn(&Run) -> io::Result<Vec<Finding>>;

/// The findings to keep: those of one rule, or else every error.
#[derive(Clone, Copy)]
struct Goal<'a> {
    rule: Option<&'a str>,
    checker: Checker<'a>,
}

impl Goal<'_> {
    fn is_wanted(&self, finding: &Finding) -> bool {
        self.rule.map_or(finding.severity == Severity::Error, |rule| finding.rule == rule)
    }

    /// The wanted findings on the runs among `files`, and the errors.
    fn findings(&self, files: &[PathBuf]) -> io::Result<Vec<Finding>> {
        let findings = group(files).runs.iter().map(|run| self.findings_on(run)).collect();
        io::Result::map(findings, |findings: Vec<_>| findings.concat())
    }

    fn findings_on(&self, run: &Run) -> io::Result<Vec<Finding>> {
        let mut findings = (self.checker)(run)?;
        findings.retain(|finding| finding.severity == Severity::Error || self.is_wanted(finding));
        Ok(findings)
    }
}

/// Writes the smallest copy that it finds of the first failing run among `files` as the folder
/// `output`, which must be empty or absent.
pub fn reduce(files: &[PathBuf], output: &Path) -> Result<Reduction, ReduceError> {
    reduce_keeping(files, output, None, &|run| Ok(check(run, &Options::default())?.findings))
}

/// As [`reduce`], for the findings that `checker` gives. With a `rule`, those of that rule are kept
/// whatever their severity.
pub fn reduce_keeping(
    files: &[PathBuf],
    output: &Path,
    rule: Option<&str>,
    checker: Checker<'_>,
) -> Result<Reduction, ReduceError> {
    let failed = |cause| ReduceError::Write { path: output.to_owned(), cause };
    if output.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(failed(io::ErrorKind::DirectoryNotEmpty.into()));
    }
    let (goal, mut failing) = (Goal { rule, checker }, Vec::new());
    for run in group(files).runs {
        let findings = goal.findings_on(&run).map_err(failed)?;
        failing.extend(findings.iter().any(|it| goal.is_wanted(it)).then_some((run, findings)));
    }
    let Some((first, findings)) = failing.first() else {
        return Err(rule.map_or(ReduceError::NothingFails, |it| ReduceError::NotFound(it.into())));
    };
    let other_failing_runs = failing.len() - 1;
    for (run, findings) in &failing {
        if let Some(search) = Search::run(run, findings, goal).map_err(failed)? {
            let reduction = search.reduction(other_failing_runs);
            let write = |folder: &Path| {
                search.write(folder)?;
                fs::write(folder.join("README.txt"), reduction.to_string())
            };
            return fill_folder(output, write).map(|()| reduction).map_err(failed);
        }
    }
    let rules = rules_of(findings.iter().filter(|it| goal.is_wanted(it))).into_iter().collect();
    Err(ReduceError::NotReproducible { run: first.name().to_owned(), rules })
}

fn rules_of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> BTreeSet<String> {
    findings.into_iter().map(|finding| finding.rule.clone()).collect()
}

impl fmt::Display for Reduction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let records = counted(self.records as u64, "record");
        writeln!(formatter, "A rocprofv3 run, reduced to {records}.")?;
        for (rules, meaning) in [
            (&self.kept, "`rocprof-oracle check` on this folder finds what it finds on the run"),
            (&self.reenacted, "Done again to the copy, since the damage is outside the records"),
            (&self.lost, "Not kept, since a copy of the records does not show it"),
            (&self.added, "Caused by the copying, and not a fault of the run"),
        ] {
            if !rules.is_empty() {
                writeln!(formatter, "{meaning}: {}.", listed(rules))?;
            }
        }
        for message in &self.messages {
            writeln!(formatter, "  {}", message.replace(char::is_control, " "))?;
        }
        if self.has_origin {
            writeln!(formatter, "`source` holds the records that the others were converted from.")?;
        }
        if self.other_failing_runs > 0 {
            let runs = counted(self.other_failing_runs as u64, "other failing run");
            writeln!(formatter, "Left out: {runs}.")?;
        }
        writeln!(
            formatter,
            "CSV rows are the run's own; the other formats were written again from its records.\n\
             Host names, paths, arguments and the environment are gone. Kernel names and marker \
             texts remain."
        )
    }
}
