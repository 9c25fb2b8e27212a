//! Cuts a failing run down to the records at fault, for a public report.
//!
//! The records that the findings mention are gathered from every format, with a few others as
//! context, and written out again; then more and more are left out, as long as the copy still fails
//! in the same way. Only records are carried over, so nothing else about the machine can be.

mod copy;
mod excerpt;
mod failure;
mod scrub;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use rocprof_oracle_files::{Scratch, shown};
use rocprof_oracle_findings::{Finding, Severity, counted};

use crate::text::listed;
use crate::{Options, Run, check, group};
use copy::Selection;
use excerpt::Excerpt;
use failure::Failure;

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
    /// No copy of the records fails as the run does.
    #[error(
        "{} cannot be reduced: it fails {}, and a copy of its records does not. The fault is in \
         the file itself or needs the whole run, so attach the output of `check` instead",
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

/// Writes the smallest copy that it finds of the first failing run among `files` as the folder
/// `output`, which must be empty or absent.
pub fn reduce(files: &[PathBuf], output: &Path) -> Result<Reduction, ReduceError> {
    let failed = |cause| ReduceError::Write { path: output.to_owned(), cause };
    if output.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(failed(io::ErrorKind::DirectoryNotEmpty.into()));
    }
    let mut failing = Vec::new();
    for run in group(files).runs {
        let findings = errors(&run).map_err(failed)?;
        failing.extend((!findings.is_empty()).then_some((run, findings)));
    }
    for (run, findings) in &failing {
        let search = Search::start(run, findings).map_err(failed)?;
        if !search.kept.is_empty() {
            return search.finish(output, failing.len() - 1).map_err(failed);
        }
    }
    let (run, findings) = failing.first().ok_or(ReduceError::NothingFails)?;
    let rules = rules_of(findings).into_iter().collect();
    Err(ReduceError::NotReproducible { run: run.name().to_owned(), rules })
}

fn errors(run: &Run) -> io::Result<Vec<Finding>> {
    let findings = check(run, &Options::default())?.findings.into_iter();
    Ok(findings.filter(|finding| finding.severity == Severity::Error).collect())
}

fn rules_of(findings: &[Finding]) -> BTreeSet<String> {
    findings.iter().map(|finding| finding.rule.clone()).collect()
}

struct Search {
    excerpt: Excerpt,
    original: BTreeSet<String>,
    /// The failures that every accepted copy shows.
    kept: Vec<Failure>,
    best: Selection,
    /// The errors of the best copy.
    findings: Vec<Finding>,
}

impl Search {
    fn start(run: &Run, original: &[Finding]) -> io::Result<Self> {
        let excerpt = Excerpt::gather(run, original)?;
        let best = Selection::all(&excerpt);
        let findings = errors_of_copy(&excerpt, &best)?;
        let failures = original.iter().map(|finding| Failure::new(finding, &excerpt));
        let kept = failures.filter(|failure| failure.is_among(&findings)).collect();
        Ok(Self { excerpt, original: rules_of(original), kept, best, findings })
    }

    /// How many of a copy's errors are not among the kept ones.
    fn strays(&self, findings: &[Finding]) -> usize {
        findings.iter().filter(|it| !self.kept.iter().any(|failure| failure.is(it))).count()
    }

    /// Takes `selection` if its copy keeps the failures and has at most this many other errors.
    fn accept(&mut self, selection: Selection, strays: usize) -> io::Result<bool> {
        let findings = errors_of_copy(&self.excerpt, &selection)?;
        let is_better = self.kept.iter().all(|failure| failure.is_among(&findings))
            && self.strays(&findings) <= strays;
        if is_better {
            (self.best, self.findings) = (selection, findings);
        }
        Ok(is_better)
    }

    /// Leaves out halves of the records, then quarters, and so on.
    fn drop_records(&mut self) -> io::Result<()> {
        let mut length = self.best.groups.len();
        while length > 0 {
            let mut start = 0;
            while start < self.best.groups.len() {
                let mut fewer = self.best.clone();
                fewer.groups.drain(start..(start + length).min(self.best.groups.len()));
                if !self.accept(fewer, self.strays(&self.findings))? {
                    start += length;
                }
            }
            length /= 2;
        }
        Ok(())
    }

    /// Leaves out the files whose copies bring in errors of their own. The others are witnesses.
    fn drop_stray_files(&mut self) -> io::Result<()> {
        for file in self.best.files.clone().into_iter().rev() {
            let Some(strays) = self.strays(&self.findings).checked_sub(1) else { break };
            let mut fewer = self.best.clone();
            fewer.files.remove(&file);
            self.accept(fewer, strays)?;
        }
        // A fault of one file can also make it disagree with every other.
        for file in self.best.files.clone() {
            let Some(strays) = self.strays(&self.findings).checked_sub(1) else { break };
            self.accept(Selection { files: [file].into(), ..self.best.clone() }, strays)?;
        }
        Ok(())
    }

    /// Leaves out the CSV files of which only the header is left.
    fn drop_empty_tables(&mut self) -> io::Result<()> {
        for file in self.best.files.clone() {
            let is_table = !self.excerpt.files[file].contents.categories.is_empty();
            if is_table && self.best.records_of(&self.excerpt, file).is_empty() {
                let mut fewer = self.best.clone();
                fewer.files.remove(&file);
                self.accept(fewer, self.strays(&self.findings))?;
            }
        }
        Ok(())
    }

    fn finish(mut self, output: &Path, other_failing_runs: usize) -> io::Result<Reduction> {
        self.drop_records()?;
        self.drop_empty_tables()?;
        self.drop_stray_files()?;
        let kept: BTreeSet<_> = self.kept.iter().map(|failure| failure.rule.clone()).collect();
        let reduction = Reduction {
            records: self.best.groups.len(),
            reenacted: kept.iter().filter(|rule| copy::is_reenacted(rule)).cloned().collect(),
            lost: &self.original - &kept,
            added: &rules_of(&self.findings) - &self.original,
            kept,
            other_failing_runs,
        };
        fs::create_dir_all(output)?;
        let scratch = Scratch::inside(output)?;
        copy::write(&self.excerpt, &self.best, scratch.path())?;
        fs::write(scratch.path().join("README.txt"), reduction.to_string())?;
        for entry in scratch.path().read_dir()?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), output.join(entry.file_name()))?;
        }
        Ok(reduction)
    }
}

fn errors_of_copy(excerpt: &Excerpt, selection: &Selection) -> io::Result<Vec<Finding>> {
    let scratch = Scratch::new()?;
    let runs = group(&copy::write(excerpt, selection, scratch.path())?).runs;
    Ok(runs.iter().map(errors).collect::<io::Result<Vec<_>>>()?.concat())
}

impl fmt::Display for Reduction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            formatter,
            "A rocprofv3 run, reduced to {}.",
            counted(self.records as u64, "record")
        )?;
        for (rules, meaning) in [
            (&self.kept, "`rocprof-oracle check` on this folder fails as on the run"),
            (&self.reenacted, "Done again to the copy, since the damage is outside the records"),
            (&self.lost, "Not kept, since a copy of the records does not show it"),
            (&self.added, "Caused by the copying, and not a fault of the run"),
        ] {
            if !rules.is_empty() {
                writeln!(formatter, "{meaning}: {}.", listed(rules))?;
            }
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
