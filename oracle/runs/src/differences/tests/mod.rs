//! Every entry of the table has a scenario, which must pass as it is and fail by a near miss.

mod absences;
mod predicted;
mod values;

use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_formats::{Category, Event, Format, Name, Writer};

use super::Difference;
use crate::arguments::check_arguments;
use crate::check::Outcome;
use crate::compare::compare;
use crate::evidence::Evidence;
use crate::evidence::made_up::{MadeUp, sample};
use crate::perfetto_overlap::restore_kernel_times;
use crate::provenance::{Release, Releases};
use crate::replay::restore_replay_passes;
use crate::tracks::check_tracks;
use crate::{Options, RunReport, rules};

const KERNEL: Category = Category::KernelDispatch;
const COUNTERS: Category = Category::CounterCollection;
const ALLOCATION: Category = Category::MemoryAllocation;
const SCRATCH: Category = Category::ScratchMemory;

/// A difference's name, and sources that have it. With `miss`, they must differ a little more.
type Scenario = (&'static str, fn(miss: bool) -> Vec<MadeUp>);

fn scenario_of(difference: &Difference) -> fn(bool) -> Vec<MadeUp> {
    let mut all =
        [absences::SCENARIOS, values::SCENARIOS, predicted::SCENARIOS].into_iter().flatten();
    let found = all.find(|(name, _)| *name == difference.name);
    found.unwrap_or_else(|| panic!("{} has no scenario", difference.name)).1
}

/// Compares `sources` as files of `release`.
fn compared(sources: &[MadeUp], release: Release) -> (RunReport, Vec<Finding>) {
    let (mut evidence, mut outcome) = (Evidence::made_up(sources), Outcome::default());
    evidence.sources.iter_mut().for_each(|it| it.releases = Releases::between(release, release));
    restore_kernel_times(&mut evidence, &mut outcome);
    restore_replay_passes(&mut evidence, &mut outcome);
    let options = Options { threads: 1, time_window: true, ..Options::default() };
    let agreed = compare(&evidence, &options, &mut outcome);
    check_arguments(&evidence, &agreed, &mut outcome);
    if sources.iter().any(|source| source.is_written) {
        check_tracks(&evidence, &agreed, &mut outcome);
    }
    let Outcome { mut report, mut findings, differences } = outcome;
    findings.extend(differences.report(&evidence, &mut report));
    (report, findings)
}

fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

#[test]
fn every_difference_passes_in_its_releases_and_fails_outside_them_or_by_a_near_miss() {
    let mut failures = Vec::new();
    for difference in Difference::all() {
        let (scenario, Releases { first, last }) = (scenario_of(difference), difference.releases);
        let mut require = |holds: bool, what: &str, findings: &[Finding]| {
            if !holds {
                failures.push(format!("{} {what}: {findings:#?}", difference.name));
            }
        };
        // Most scenarios have a database or streams.
        let release = Release::V7_0.clamp(first, last);
        let (report, findings) = compared(&scenario(false), release);
        require(report.differences.contains_key(difference.name), "does not occur", &findings);
        require(!has_error(&findings), "fails", &findings);
        let is_reported = |id| findings.iter().any(|finding| finding.rule == id);
        require(difference.defect.is_none_or(|it| is_reported(it.id)), "is silent", &findings);

        let (_, findings) = compared(&scenario(true), release);
        require(has_error(&findings), "excuses its near miss", &findings);

        for other in
            [Release::V6_2, Release::V10_2].into_iter().filter(|it| !(first..=last).contains(it))
        {
            let (_, findings) = compared(&scenario(false), other);
            require(has_error(&findings), &format!("passes in {other}"), &findings);
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_difference_that_loses_data_is_a_defect() {
    for (name, rule) in [
        ("wrapped-size", rules::UPSTREAM_WRAPPED_SIZE.id),
        ("sample-name", rules::UPSTREAM_LOST_NAME.id),
        ("marker-by-operation", rules::UPSTREAM_LOST_NAME.id),
        ("allocation-level-lost", rules::UPSTREAM_LOST_NAME.id),
    ] {
        let difference = Difference::all().find(|difference| difference.name == name).unwrap();
        let (_, findings) = compared(&scenario_of(difference)(false), Release::V7_0);
        let found = Vec::from_iter(findings.iter().map(|it| (it.rule.as_str(), it.severity)));
        assert_eq!(found, [(rule, Severity::Warning)], "{name}");
    }
}

/// A source that rocprofv3 wrote.
fn direct(format: Format, events: &[Event]) -> MadeUp {
    MadeUp {
        format,
        writer: Writer::Direct,
        events: events.to_vec(),
        is_origin: false,
        has_agent_table: format == Format::Csv,
        is_written: false,
    }
}

/// A source that the others were made from.
fn origin(format: Format, events: &[Event]) -> MadeUp {
    MadeUp { is_origin: true, ..direct(format, events) }
}

fn by(writer: Writer, format: Format, events: &[Event]) -> MadeUp {
    MadeUp { writer, ..direct(format, events) }
}

/// The first `N` made-up records of `category`.
fn records<const N: usize>(category: Category) -> [Event; N] {
    let mut events = sample().events().filter(|event| event.category == category);
    std::array::from_fn(|_| events.next().unwrap())
}

/// The first made-up record with this name.
fn named(name: &str) -> Event {
    sample().events().find(|event| event.name.as_deref() == Some(name)).unwrap()
}

/// A copy of `event` after `edit`.
fn with(event: &Event, edit: impl FnOnce(&mut Event)) -> Event {
    let mut event = event.clone();
    edit(&mut event);
    event
}

fn renamed(event: &Event, name: &str) -> Event {
    with(event, |event| event.name = Some(Name::from(name)))
}

/// As in the formats that have no table of symbols.
fn without_symbol(event: &Event) -> Event {
    with(event, |event| (event.symbol, event.rename) = (None, None))
}
