//! Checking each piece of work with the crate that knows its kind.

use std::cmp::Reverse;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use rocprof_oracle_catalog::{Catalog, CounterCheck};
use rocprof_oracle_derived::health::{self, TraceHealth};
use rocprof_oracle_derived::markers::{self, FuncmapFinder};
use rocprof_oracle_files::shown;
use rocprof_oracle_runs::{Options, Run};
use rocprof_oracle_traces::{Capture, Checker, check_capture};

use super::progress::Progress;
use super::systems;
use super::work::{self, ThreadTrace, Work};
use crate::policy::Policy;
use crate::report::Report;
use crate::rules::{REQUIRED, UNFINISHED};

/// From this size on, a run is checked alone, with every thread and the whole memory budget.
const LARGE_RUN_BYTES: u64 = 32 << 20;

/// What a check may use.
#[derive(Clone, Copy)]
pub(super) struct Resources {
    pub(super) threads: usize,
    pub(super) memory: u64,
}

struct Context<'a> {
    checker: &'a Checker,
    funcmaps: FuncmapFinder,
    policy: &'a Policy,
    progress: &'a (dyn Fn(Progress) + Sync),
}

pub(super) fn perform(
    work: &[Work],
    checker: &Checker,
    policy: &Policy,
    resources: Resources,
    progress: &(dyn Fn(Progress) + Sync),
) -> Report {
    progress(Progress::Started { bytes: work.iter().map(Work::bytes).sum() });
    let context = Context { checker, funcmaps: FuncmapFinder::default(), policy, progress };
    let mut report = context.captures(work, resources.threads);

    let is_large =
        |work: &&Work| matches!(work, Work::Run { run, .. } if run.bytes() >= LARGE_RUN_BYTES);
    let (large, small): (Vec<_>, Vec<_>) = work.iter().partition(is_large);
    for (work, at_once) in [(small, resources.threads), (large, 1)] {
        let at_once = at_once.min(work.len()).max(1);
        let share = Resources {
            threads: resources.threads / at_once,
            memory: resources.memory / at_once as u64,
        };
        let check =
            |work: &&Work| guarded(work.path(), |report| context.piece(work, share, report));
        map_largest_first(&work, at_once, |work| work.bytes(), check)
            .into_iter()
            .for_each(|it| report.absorb(it));
    }
    report
}

/// The result of each of `tasks`, in their order. The largest start first, so that no thread is left
/// with a long one at the end.
fn map_largest_first<T: Sync, R: Send>(
    tasks: &[T],
    threads: usize,
    size: impl Fn(&T) -> u64,
    perform: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut queue: Vec<_> = tasks.iter().enumerate().collect();
    queue.sort_by_cached_key(|&(_, task)| Reverse(size(task)));
    let mut results =
        rocprof_oracle_parallel::map(threads, queue, |(at, task)| (at, perform(task)));
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// What `check` adds to an empty report. If it fails, that is reported and the job goes on.
fn guarded(path: &Path, check: impl FnOnce(&mut Report) -> io::Result<()>) -> Report {
    let mut report = Report::new();
    let cause = match catch_unwind(AssertUnwindSafe(|| check(&mut report))) {
        Ok(Ok(())) => return report,
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            format!("a defect in rocprof-oracle: {text}")
        }
    };
    report.error = Some(format!("cannot check {}: {cause}", shown(path)));
    report.findings.push(UNFINISHED.finding(cause).in_file(path));
    report
}

impl Context<'_> {
    /// Checks the traces of all captures in parallel, and then each capture as a whole.
    fn captures(&self, work: &[Work], threads: usize) -> Report {
        let captures = work.iter().filter_map(|work| match work {
            Work::Capture { capture, .. } => Some(capture),
            _ => None,
        });
        let traces: Vec<_> = captures.clone().flat_map(|capture| &capture.traces).collect();
        let checked = map_largest_first(&traces, threads, |it| work::size(it), |it| self.trace(it));

        let (mut checked, mut report) = (checked.into_iter(), Report::new());
        for capture in captures {
            report.absorb(guarded(&capture.traces[0], |report| {
                let mut healths = Vec::new();
                for (part, health) in checked.by_ref().take(capture.traces.len()) {
                    report.absorb(part);
                    healths.extend(health);
                }
                self.capture(capture, &healths, report);
                Ok(())
            }));
        }
        report
    }

    fn trace(&self, trace: &Path) -> (Report, Option<TraceHealth>) {
        let mut health = None;
        let report = guarded(trace, |report| {
            let mut observer = health::Observer::default();
            let checked = self.checker.check(trace, &mut observer);
            let program = self.checker.isa.find(trace);
            health = (!checked.is_garbled)
                .then(|| observer.finish(trace, self.checker.profile_for(trace), &program));
            report.traces.push(checked.report);
            report.findings = checked.findings;
            Ok(())
        });
        (self.progress)(Progress::Checked { bytes: work::size(trace) });
        (report, health)
    }

    fn capture(&self, capture: &Capture, healths: &[TraceHealth], report: &mut Report) {
        let traces: Vec<_> = report.traces.iter().collect();
        report.findings.extend(check_capture(capture, &traces));
        report.findings.extend(health::check(healths));

        // Without any library, one finding about the whole job says it all.
        let lone: Vec<_> = traces.iter().filter(|trace| !trace.has_live_native()).collect();
        if self.policy.requires_native() && !self.checker.libraries.is_empty() && !lone.is_empty() {
            let finding =
                REQUIRED.finding("required: native, but none of AMD's libraries decoded this");
            report.findings.push(finding.in_file(&lone[0].path).with_count(lone.len() as u64));
        }
    }

    fn piece(&self, work: &Work, resources: Resources, report: &mut Report) -> io::Result<()> {
        match work {
            Work::Capture { capture, is_viewed } => {
                if !is_viewed {
                    let profile = self.checker.profile_for(work.path());
                    report.findings =
                        markers::check_traces_with(&capture.traces, profile, &self.funcmaps);
                }
                return Ok(());
            }
            Work::Fixture(fixture) => {
                let checked = rocprof_oracle_fixture::replay(fixture, self.checker);
                report.traces.push(checked.report);
                report.findings = checked.findings;
            }
            Work::Viewer(output) => {
                let (viewer, findings) = output.check_with(&self.checker.isa, &self.funcmaps);
                report.viewer.push(viewer);
                report.findings = findings;
            }
            Work::Catalog(files) => {
                let checked = rocprof_oracle_catalog::check_listing(files);
                report.catalogs.push(checked.report);
                report.findings = checked.findings;
            }
            Work::SystemsFile(run) => {
                self.run(run, ThreadTrace::Absent, &[], resources, report)?;
                systems::keep_findings_on_one_file(run, &mut report.findings);
            }
            Work::Run { run, thread_trace, listing } => {
                self.run(run, *thread_trace, listing, resources, report)?;
            }
        }
        (self.progress)(Progress::Checked { bytes: work.bytes() });
        Ok(())
    }

    fn run(
        &self,
        run: &Run,
        thread_trace: ThreadTrace,
        listing: &[PathBuf],
        resources: Resources,
        report: &mut Report,
    ) -> io::Result<()> {
        let progress = |records| (self.progress)(Progress::Read { records });
        let mut options = Options::default();
        (options.threads, options.memory) = (resources.threads, resources.memory);
        options.required = self.policy.required_formats();
        options.may_be_empty = thread_trace == ThreadTrace::Beside;
        options.is_near_thread_trace_output = thread_trace == ThreadTrace::Near;
        options.time_window = self.policy.has_time_window();
        options.progress = Some(&progress);

        // A listing that cannot be read is reported as a piece of work of its own.
        let catalog = if listing.is_empty() { None } else { Catalog::read(listing).ok() };
        let mut counters = CounterCheck::new(catalog.as_ref());
        let checked = rocprof_oracle_runs::check_observed(run, &options, &mut counters)?;
        report.runs.push(checked.report);
        report.findings = checked.findings;
        report.findings.extend(counters.finish(run.name()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_finding_and_an_error() {
        let report = guarded(Path::new("a.att"), |_| panic!("index {} of 3", 4 + 1));
        assert_eq!(report.findings[0].rule, "check/unfinished");
        assert_eq!(
            report.error.unwrap(),
            "cannot check a.att: a defect in rocprof-oracle: index 5 of 3"
        );
        assert!(guarded(Path::new("a.att"), |_| Ok(())).error.is_none());
    }
}
