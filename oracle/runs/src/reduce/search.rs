//! Leaves out records and files for as long as the copy fails as the run does.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use rocprof_oracle_files::Scratch;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::Format;

use super::copy::{self, Selection};
use super::excerpt::Excerpt;
use super::failure::Failure;
use super::{Goal, Reduction, rules_of};
use crate::Run;

pub(super) struct Search<'a> {
    goal: Goal<'a>,
    excerpt: Excerpt,
    original: &'a [Finding],
    /// The failures that every accepted copy shows.
    kept: Vec<Failure>,
    /// The CSV files at fault. Each keeps a row, so that a lost row does not become a lost table.
    blamed_tables: Vec<usize>,
    best: Selection,
    /// The findings on the best copy.
    findings: Vec<Finding>,
}

impl<'a> Search<'a> {
    /// The finished search, or nothing if no copy shows a wanted one of the `original` findings.
    pub(super) fn run(
        run: &Run,
        original: &'a [Finding],
        goal: Goal<'a>,
    ) -> io::Result<Option<Self>> {
        let wanted: Vec<_> = original.iter().filter(|it| goal.is_wanted(it)).cloned().collect();
        let excerpt = Excerpt::gather(run, &wanted)?;
        let best = Selection::all(&excerpt);
        let findings = findings_on_copy(&excerpt, &best, goal)?;
        let failures = wanted.iter().map(|finding| Failure::new(finding, &excerpt));
        let kept: Vec<_> = failures.filter(|failure| failure.is_among(&findings)).collect();
        if kept.is_empty() {
            return Ok(None);
        }
        let has_rows = |&file: &usize| {
            excerpt.files[file].format == Format::Csv && !best.records_of(&excerpt, file).is_empty()
        };
        let blamed_tables =
            kept.iter().filter_map(|failure| failure.file).filter(has_rows).collect();
        let mut search = Self { goal, excerpt, original, kept, blamed_tables, best, findings };
        search.drop_records()?;
        search.drop_empty_tables()?;
        search.drop_stray_files()?;
        Ok(Some(search))
    }

    /// How many of a copy's errors are not among the kept ones.
    fn strays(&self, findings: &[Finding]) -> usize {
        findings.iter().filter(|it| !self.is_kept(it)).count()
    }

    /// Takes `selection` if its copy keeps the failures and has at most this many other errors.
    fn accept(&mut self, selection: Selection, strays: usize) -> io::Result<bool> {
        if !self.holds_the_cause(&selection) {
            return Ok(false);
        }
        let findings = findings_on_copy(&self.excerpt, &selection, self.goal)?;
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
            let mut alone = self.best.clone();
            alone.files.retain(|&other| other == file || self.excerpt.files[other].is_origin);
            self.accept(alone, strays)?;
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

    pub(super) fn reduction(&self, other_failing_runs: usize) -> Reduction {
        let kept: BTreeSet<_> = self.kept.iter().map(|failure| failure.rule.clone()).collect();
        let wanted = rules_of(self.original.iter().filter(|it| self.goal.is_wanted(it)));
        let shown = self.findings.iter().filter(|it| self.is_kept(it));
        Reduction {
            reenacted: kept.iter().filter(|rule| copy::is_reenacted(rule)).cloned().collect(),
            lost: &wanted - &kept,
            added: &rules_of(&self.findings) - &rules_of(self.original),
            messages: shown.map(|finding| finding.message.clone()).collect(),
            has_origin: self.best.files.iter().any(|&file| self.excerpt.files[file].is_origin),
            kept,
            records: self.best.groups.len(),
            other_failing_runs,
        }
    }

    pub(super) fn write(&self, folder: &Path) -> io::Result<()> {
        copy::write(&self.excerpt, &self.best, folder).map(drop)
    }

    fn is_kept(&self, finding: &Finding) -> bool {
        self.kept.iter().any(|failure| failure.is(finding))
    }

    /// Whether `selection` has a row of each table at fault, and all that the run was made from.
    fn holds_the_cause(&self, selection: &Selection) -> bool {
        let has_rows = |&file: &usize| !selection.records_of(&self.excerpt, file).is_empty();
        let mut left_out = self.best.files.difference(&selection.files);
        self.blamed_tables.iter().all(has_rows)
            && !left_out.any(|&file| self.excerpt.files[file].is_origin)
    }
}

/// Their messages name files as they lie in the copy's folder.
fn findings_on_copy(
    excerpt: &Excerpt,
    selection: &Selection,
    goal: Goal<'_>,
) -> io::Result<Vec<Finding>> {
    let scratch = Scratch::new()?;
    let mut findings = goal.findings(&copy::write(excerpt, selection, scratch.path())?)?;
    let folder = format!("{}/", scratch.path().display());
    for finding in &mut findings {
        finding.message = finding.message.replace(&folder, "");
    }
    Ok(findings)
}
