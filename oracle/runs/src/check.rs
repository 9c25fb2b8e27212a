//! Checking one run.

use std::cmp::Reverse;
use std::io;

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Category, Format, Sink};

use crate::arguments::check_arguments;
use crate::compare::{Agreed, compare};
use crate::coverage::check_coverage;
use crate::differences::DifferenceCounts;
use crate::differences::absences::cannot_hold;
use crate::evidence::{Evidence, Source};
use crate::files::check_files;
use crate::flows::check_flows;
use crate::invariants::check_invariants;
use crate::launches::check_launches;
use crate::perfetto_overlap::restore_kernel_times;
use crate::provenance::{check_columns, describe_run};
use crate::replay::restore_replay_passes;
use crate::side_tables::check_side_tables;
use crate::statistics::{check_statistics, check_summaries};
use crate::tracks::check_tracks;
use crate::{ProcessReport, Run, RunReport, rules};

/// How to check a run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The bytes of memory to stay under. Records beyond that go to a file in `TMPDIR`.
    pub memory: u64,
    /// How many threads to use.
    pub threads: usize,
    /// The formats that the run must have.
    pub required: Vec<Format>,
    /// Whether a run with no event passes, as one beside thread traces does.
    pub may_be_empty: bool,
    /// Whether viewer files or thread traces lie near the run, though no trace lies in its folder.
    /// A run with no event then gets a warning.
    pub is_near_thread_trace_output: bool,
    /// Whether converted files were cut to a time window on purpose.
    pub time_window: bool,
    /// Called now and then with the number of records read since the last call.
    pub progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            memory: 1 << 30,
            threads,
            required: Vec::new(),
            may_be_empty: false,
            is_near_thread_trace_output: false,
            time_window: false,
            progress: None,
        }
    }
}

/// The outcome of checking a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// What the run holds.
    pub report: RunReport,
    /// What is wrong with the run.
    pub findings: Vec<Finding>,
}

/// What the checks of one run add to.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) report: RunReport,
    pub(crate) findings: Vec<Finding>,
    pub(crate) differences: DifferenceCounts,
}

/// Reads every file of `run` and applies the rules.
///
/// Whatever is wrong with the files is a finding. The only error is a failure of the file that
/// records spill to.
pub fn check(run: &Run, options: &Options) -> io::Result<Checked> {
    judge(run, options, Evidence::read(run, options, None))
}

/// Like [`check`], and shows `observer` the most exact format as it is read: JSON, else rocpd, else
/// CSV with its table of agents first.
pub fn check_observed(
    run: &Run,
    options: &Options,
    observer: &mut (dyn Sink + Send),
) -> io::Result<Checked> {
    judge(run, options, Evidence::read(run, options, Some(observer)))
}

fn judge(run: &Run, options: &Options, mut evidence: Evidence) -> io::Result<Checked> {
    let mut outcome = Outcome {
        report: inventory(run, &evidence),
        findings: check_files(&evidence),
        ..Outcome::default()
    };
    restore_kernel_times(&mut evidence, &mut outcome);
    restore_replay_passes(&mut evidence, &mut outcome);
    let agreed = compare(&evidence, options, &mut outcome);
    let checks: Vec<fn(&Evidence, &Agreed, &mut Outcome)> =
        vec![check_tracks, check_launches, check_arguments];
    let parts = rocprof_oracle_parallel::map(options.threads, checks, |check| {
        let mut part = Outcome::default();
        check(&evidence, &agreed, &mut part);
        part
    });
    for part in parts {
        outcome.report.compared_samples += part.report.compared_samples;
        outcome.report.clock_skew_ns.extend(part.report.clock_skew_ns);
        outcome.findings.extend(part.findings);
        outcome.differences.absorb(part.differences);
    }
    check_statistics(&evidence, &agreed, &mut outcome);
    check_summaries(run, &evidence, options.memory, &mut outcome);
    outcome.findings.extend(check_side_tables(&evidence));
    outcome.findings.extend(check_columns(&evidence));
    outcome.findings.extend(check_flows(&evidence));
    evidence.store.check()?;
    let Outcome { mut report, mut findings, differences } = outcome;
    report.cross_checked =
        report.compared_records > 0 || (report.compared_samples > 0 && evidence.sources.len() > 1);
    findings.extend(check_invariants(&evidence, options));
    findings.extend(differences.report(&evidence, &mut report));
    findings.extend(check_coverage(run, &evidence, &report, options));
    findings.sort_by_key(|finding| (Reverse(finding.severity), rules::stage(&finding.rule)));
    Ok(Checked { report, findings })
}

/// The part of the report that needs no comparison.
fn inventory(run: &Run, evidence: &Evidence) -> RunReport {
    let sources = evidence.listed_sources();
    let counts = |category: &Category| {
        let count = |source: &&Source| {
            (source.label.clone(), source.counts.get(category).copied().unwrap_or(0))
        };
        (category.to_string(), sources.iter().map(count).collect())
    };
    let with_instances = sources.iter().filter(|source| source.counter_instances > 0);
    let not_held = |category: &Category| {
        let unable = sources.iter().filter(|source| cannot_hold(source, category));
        let labels: Vec<_> = unable.map(|source| source.label.clone()).collect();
        (!labels.is_empty()).then(|| (category.to_string(), labels))
    };
    let mut report = RunReport {
        path: shown(run.name()),
        files: run.files().iter().map(shown).collect(),
        formats: sources.iter().map(|source| source.label.clone()).collect(),
        converted: sources.iter().any(|source| source.is_origin || source.is_converted()),
        repeats_others: run.repeats_others,
        counts: evidence.categories().into_iter().map(counts).collect(),
        counter_instances: with_instances
            .map(|source| (source.label.clone(), source.counter_instances))
            .collect(),
        cannot_hold: evidence.categories().into_iter().filter_map(not_held).collect(),
        processes: process_reports(evidence),
        ..RunReport::default()
    };
    describe_run(evidence, &mut report);
    report
}

fn process_reports(evidence: &Evidence) -> Vec<ProcessReport> {
    let blank = |pid| ProcessReport { pid, ..ProcessReport::default() };
    let mut reports: Vec<_> =
        evidence.processes.all.iter().map(|process| blank(process.owner.pid)).collect();
    for category in evidence.categories() {
        for tally in evidence
            .best_source(category)
            .into_iter()
            .flat_map(|source| source.tallies_of(category))
        {
            let operations = &mut reports[evidence.processes.index(tally.owner)].operations;
            let names = operations.entry(category.to_string()).or_default();
            *names.entry(tally.shown.to_string()).or_default() += tally.durations.count;
        }
    }
    if evidence.best_source(&Category::KernelDispatch).is_none() {
        let source = evidence.best_source(&Category::CounterCollection);
        for (owner, name, count) in source.iter().flat_map(|it| it.counted_kernels.iter()) {
            let kernels = &mut reports[evidence.processes.index(owner)].counted_kernels;
            *kernels.entry(name.to_string()).or_default() += count;
        }
    }
    reports
}
