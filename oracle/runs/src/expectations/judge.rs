//! Holding a job's reports against the expectations.

use std::collections::BTreeMap;
use std::path::Path;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::Category;

use super::{Amount, Amounts, Expectations};
use crate::job::counter_pass;
use crate::report::{ProcessReport, RunReport};
use crate::rules;
use crate::text::{bare_kernel_name, full_category_name, quoted, without_descriptor_suffix};

impl Expectations {
    /// Checks the reports of all runs of a job. Each counter pass is an execution of its own, and
    /// must meet the expectations alone.
    pub fn check(&self, reports: &[RunReport]) -> Vec<Finding> {
        let mut findings: Vec<_> = reports.iter().flat_map(|run| self.check_run(run)).collect();
        let mut passes = BTreeMap::<_, Vec<&RunReport>>::new();
        for report in reports.iter().filter(|report| !report.repeats_others) {
            passes.entry(counter_pass(Path::new(&report.path))).or_default().push(report);
        }
        if passes.is_empty() {
            passes.insert(None, Vec::new());
            findings.extend(self.formats.iter().map(|format| {
                rules::EXPECTED_FORMAT.finding(format!("expected {format}, but there is no run"))
            }));
        }
        for (pass, runs) in passes {
            findings.extend(self.check_execution(pass.unwrap_or("the job"), &runs));
        }
        findings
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

    fn check_execution(&self, scope: &str, runs: &[&RunReport]) -> Vec<Finding> {
        let processes: Vec<_> = runs.iter().flat_map(|run| &run.processes).collect();
        let totals = Amounts {
            categories: self.categories.clone(),
            counts: self.counts.clone(),
            kernels: self.kernels.clone(),
            operations: self.operations.clone(),
        };
        let mut findings = totals.check(scope, &processes);
        let ranks = processes.len() as u64;
        if let Some(expected) = self.ranks.filter(|expected| !expected.allows(ranks)) {
            let message = format!("expected {expected} ranks, but {scope} has {ranks}");
            findings.push(rules::EXPECTED_RANKS.finding(message));
        }
        for run in runs {
            for process in &run.processes {
                let name = process.pid.map_or("the process".into(), |pid| format!("process {pid}"));
                let found = self.per_rank.check(&name, &[process]);
                findings.extend(found.into_iter().map(|finding| finding.in_file(&run.path)));
            }
        }
        findings
    }
}

impl Amounts {
    fn check(&self, scope: &str, processes: &[&ProcessReport]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut expect = |what: String, amount: Amount, selects: &dyn Fn(&str, &str) -> bool| {
            let found = count(processes, selects);
            if !amount.allows(found) {
                let message = format!("expected {amount} {what}, but {scope} has {found}");
                findings.push(rules::EXPECTED_COUNT.finding(message));
            }
        };
        let present = self.categories.iter().map(|name| (name, &Amount::SOME));
        for (name, amount) in present.chain(&self.counts) {
            let wanted = full_category_name(name);
            expect(format!("{wanted} records"), *amount, &|category, _| category == wanted);
        }
        for (pattern, amount) in &self.kernels {
            expect(format!("dispatches of {}", quoted(pattern)), *amount, &|category, name| {
                let name = without_descriptor_suffix(name);
                category == Category::KernelDispatch.as_str()
                    && (matches(pattern, name) || matches(pattern, bare_kernel_name(name)))
            });
        }
        for (pattern, amount) in &self.operations {
            let what = format!("records of {}", quoted(pattern));
            expect(what, *amount, &|_, name| matches(pattern, name));
        }
        findings
    }
}

fn count(processes: &[&ProcessReport], selects: &dyn Fn(&str, &str) -> bool) -> u64 {
    let categories = processes.iter().flat_map(|process| &process.operations);
    let counts = categories.flat_map(|(category, names)| {
        names.iter().filter(|(name, _)| selects(category, name)).map(|(_, count)| *count)
    });
    counts.fold(0, u64::saturating_add)
}

/// Whether `name` fits `pattern`, in which `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    // Brackets are a part of C++ names, and `**` would be a wildcard for folders.
    let mut escaped: Vec<char> =
        glob::Pattern::escape(pattern).replace("[*]", "*").chars().collect();
    escaped.dedup_by(|next, previous| *next == '*' && *previous == '*');
    glob::Pattern::new(&String::from_iter(escaped)).is_ok_and(|pattern| pattern.matches(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(matches("gemm*", "gemm_64") && matches("*a*b*", "xaybz") && matches("*", ""));
        assert!(matches("add(float*)", "add(float*)"));
        assert!(matches("f(int**, a[*])", "f(int**, a[2])") && !matches("a[bc]?", "abc"));
        assert!(!matches("gemm", "gemm_64") && !matches("ab*ba", "aba") && !matches("*b*a*", "ab"));
    }
}
