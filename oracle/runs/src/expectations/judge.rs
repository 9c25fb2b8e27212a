//! Holding a job's reports against the expectations.

use std::collections::BTreeMap;
use std::path::Path;

use rocprof_oracle_findings::{Finding, Severity, counted};
use rocprof_oracle_formats::Category;

use super::names::{NamePattern, category};
use super::passes::{Execution, PassNumber};
use super::{Amount, Amounts, Expectations};
use crate::evidence::OVERFLOW_NAME;
use crate::report::{ProcessReport, RunReport};
use crate::rules;
use crate::text::{listed, quoted};

impl Expectations {
    /// Checks the reports of all runs of a job. Each counter pass is an execution of its own, and
    /// must meet the expectations alone.
    ///
    /// [`check_records`](Self::check_records) and [`check_traces`](Self::check_traces) judge what
    /// these reports do not tell.
    pub fn check(&self, reports: &[RunReport]) -> Vec<Finding> {
        let (repeats, runs): (Vec<_>, Vec<_>) = reports.iter().partition(|run| run.repeats_others);
        let executions = Execution::all(runs.into_iter().map(|run| (Path::new(&run.path), run)));
        let mut findings: Vec<_> = repeats.iter().flat_map(|run| self.check_run(run)).collect();
        for execution in &executions {
            findings
                .extend(execution.subject_to(self).flat_map(|it| it.check_execution(execution)));
        }
        let passes: Vec<_> = executions.iter().filter_map(|it| PassNumber::of(it.pass?)).collect();
        findings.extend(self.passes.and_then(|expected| {
            expected.check(
                &rules::EXPECTED_PASSES,
                "counter passes",
                "the job",
                passes.len() as u64,
            )
        }));
        for PassNumber(number) in self.of_passes.keys().filter(|pass| !passes.contains(pass)) {
            findings.push(rules::EXPECTED_PASSES.finding(format!(
                "expected pass {number}, but the job has no run in pass_{number} or pmc_{number}"
            )));
        }
        findings
    }

    /// A name that is given as a category, but is neither known nor in any of these runs. No count
    /// of it can be trusted, least of all 0.
    pub fn unknown_category(&self, reports: &[RunReport]) -> Option<&str> {
        let held = || reports.iter().flat_map(|run| run.counts.keys());
        let is_known = |name: &str| {
            let category = category(name);
            !matches!(category, Category::Other(_)) || held().any(|it| it == category.as_str())
        };
        std::iter::once(self)
            .chain(self.of_passes.values())
            .flat_map(|it| {
                [(&it.categories, &it.counts), (&it.per_rank.categories, &it.per_rank.counts)]
            })
            .flat_map(|(present, counts)| present.iter().chain(counts.keys()))
            .map(String::as_str)
            .find(|name| !is_known(name))
    }

    fn check_run(&self, run: &RunReport) -> Vec<Finding> {
        let mut findings = Vec::new();
        if !run.repeats_others {
            findings.extend(self.formats.iter().filter(|format| !run.has(**format)).map(
                |format| {
                    rules::EXPECTED_FORMAT
                        .finding(format!("expected {format}, which the run lacks"))
                },
            ));
        }
        findings.extend(self.absent_formats.iter().filter(|format| run.has(**format)).map(
            |format| {
                rules::EXPECTED_FORMAT.finding(format!("expected no {format}, but it is there"))
            },
        ));
        for (agent, skew) in &run.clock_skew_ns {
            if let Some(limit) = self.max_clock_skew_ns.filter(|limit| skew > limit) {
                findings.push(rules::EXPECTED_SKEW.finding(format!(
                    "work on {agent} starts up to {skew} ns before its call; the limit is {limit} ns"
                )));
            }
        }
        findings.into_iter().map(|finding| finding.in_file(&run.path)).collect()
    }

    fn check_execution(&self, execution: &Execution<RunReport>) -> Vec<Finding> {
        let (scope, runs) = (execution.scope(), &execution.runs);
        let mut findings: Vec<_> = runs.iter().flat_map(|run| self.check_run(run)).collect();
        if runs.is_empty() {
            findings.extend(self.formats.iter().map(|format| {
                rules::EXPECTED_FORMAT.finding(format!("expected {format}, but there is no run"))
            }));
        }
        let processes: Vec<_> = runs.iter().flat_map(|run| &run.processes).collect();
        let totals = Amounts {
            categories: self.categories.clone(),
            counts: self.counts.clone(),
            kernels: self.kernels.clone(),
            operations: self.operations.clone(),
        };
        findings.extend(totals.check(scope, &processes));
        findings.extend(self.check_names(scope, &processes));
        findings.extend(self.ranks.and_then(|expected| {
            expected.check(&rules::EXPECTED_RANKS, "ranks", scope, processes.len() as u64)
        }));
        for run in runs {
            for process in &run.processes {
                let name = process.pid.map_or("the process".into(), |pid| format!("process {pid}"));
                let found = self.per_rank.check(&name, &[process]);
                findings.extend(found.into_iter().map(|finding| finding.in_file(&run.path)));
            }
        }
        findings
    }

    /// `only_kernels` and `only_counters`.
    fn check_names(&self, scope: &str, processes: &[&ProcessReport]) -> Vec<Finding> {
        let kernels = self.only_kernels.as_deref().and_then(|allowed| {
            let found = processes.iter().flat_map(|process| kernels(process));
            only(allowed, NamePattern::matches_kernel, "kernel", scope, found)
        });
        let counters = self.only_counters.as_deref().and_then(|allowed| {
            let found = processes.iter().flat_map(|it| names(it, &Category::CounterCollection));
            only(allowed, NamePattern::matches, "counter", scope, found)
        });
        kernels.into_iter().chain(counters).collect()
    }
}

impl Amounts {
    fn check(&self, scope: &str, processes: &[&ProcessReport]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut expect = |what: String, amount: &Amount, found, unnamed: u64| {
            let mut finding = amount.check(&rules::EXPECTED_COUNT, &what, scope, found);
            if finding.is_none() && !amount.allows(found.saturating_add(unnamed)) {
                let message =
                    format!("cannot tell whether {scope} has {amount} {what}: it has {found}");
                finding.insert(rules::EXPECTED_COUNT.finding(message)).severity = Severity::Warning;
            }
            if let Some(Finding { message, .. }) = finding.as_mut().filter(|_| unnamed > 0) {
                *message += &format!(", and {unnamed} whose names are past the limit of --memory");
            }
            findings.extend(finding);
        };
        let present = self.categories.iter().map(|name| (name, &Amount::SOME));
        for (name, amount) in present.chain(&self.counts) {
            let category = category(name);
            let found = processes.iter().flat_map(|process| names(process, &category));
            expect(format!("{category} records"), amount, total(found), 0);
        }
        for (pattern, amount) in &self.kernels {
            let all = processes.iter().flat_map(|process| kernels(process));
            let (found, unnamed) = matching(all, pattern, NamePattern::matches_kernel);
            expect(format!("dispatches of {pattern}"), amount, found, unnamed);
        }
        for (pattern, amount) in &self.operations {
            let all = processes.iter().flat_map(|it| it.operations.values().flatten());
            let (found, unnamed) = matching(all, pattern, NamePattern::matches);
            // A name that was kept has all its records. A kernel's bare name may stand for many.
            let unnamed = if found > 0 && pattern.is_one_name() { 0 } else { unnamed };
            expect(format!("records of {pattern}"), amount, found, unnamed);
        }
        findings
    }
}

/// A name, and its number of records.
type Named<'a> = (&'a String, &'a u64);

fn names<'a>(
    process: &'a ProcessReport,
    category: &Category,
) -> impl Iterator<Item = Named<'a>> + use<'a> {
    process.operations.get(category.as_str()).into_iter().flatten()
}

/// A report has `counted_kernels` only if it has no kernel trace.
fn kernels(process: &ProcessReport) -> impl Iterator<Item = Named<'_>> {
    names(process, &Category::KernelDispatch).chain(&process.counted_kernels)
}

fn total<'a>(names: impl Iterator<Item = Named<'a>>) -> u64 {
    names.map(|(_, count)| *count).fold(0, u64::saturating_add)
}

/// The records that `pattern` matches, and those whose names were not kept and which it may match.
fn matching<'a>(
    names: impl Iterator<Item = Named<'a>>,
    pattern: &NamePattern,
    matches: fn(&NamePattern, &str) -> bool,
) -> (u64, u64) {
    let (unnamed, named): (Vec<_>, Vec<_>) = names.partition(|(name, _)| *name == OVERFLOW_NAME);
    let found = total(named.into_iter().filter(|(name, _)| matches(pattern, name)));
    let unnamed = total(unnamed.into_iter());
    if pattern.matches_all() { (found.saturating_add(unnamed), 0) } else { (found, unnamed) }
}

/// One finding for all the names in `found` that no pattern allows, or for there being no name.
fn only<'a>(
    allowed: &[NamePattern],
    matches: fn(&NamePattern, &str) -> bool,
    noun: &str,
    scope: &str,
    found: impl Iterator<Item = Named<'a>>,
) -> Option<Finding> {
    let mut found = found.peekable();
    let expected = match allowed {
        [] => format!("expected no {noun}"),
        _ => format!("expected only the {noun}s {}", listed(allowed)),
    };
    if found.peek().is_none() && !allowed.is_empty() {
        return Some(
            rules::EXPECTED_NAMES.finding(format!("{expected}, but {scope} has no {noun}")),
        );
    }
    let mut others = BTreeMap::<_, u64>::new();
    for (name, count) in found.filter(|(name, _)| !allowed.iter().any(|it| matches(it, name))) {
        *others.entry(name).or_default() += count;
    }
    let number = counted(others.len() as u64, format_args!("other {noun}"));
    let examples = others
        .iter()
        .map(|(name, count)| format!("{}: {}", quoted(name), counted(*count, "record")));
    let finding = rules::EXPECTED_NAMES.finding(format!("{expected}, but {scope} has {number}"));
    (!others.is_empty()).then(|| {
        finding
            .with_count(total(others.iter().map(|(name, count)| (*name, count))))
            .with_examples(examples)
    })
}
