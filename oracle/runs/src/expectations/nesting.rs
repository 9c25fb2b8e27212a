//! `[[nesting]]`: ranges and calls that must lie within a range of their thread.

use std::path::Path;

use rocprof_oracle_findings::{Examples, Finding};
use rocprof_oracle_formats::{Event, Name};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::names::NamePattern;
use super::passes::Execution;
use super::records::{is_call, place, read_most_exact};
use crate::text::quoted;
use crate::{Run, rules};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Nesting {
    inner: NamePattern,
    outer: NamePattern,
}

/// The digest of a guid, a process id and a thread id.
type Thread = [Option<u64>; 3];

struct Check<'a> {
    expected: &'a Nesting,
    /// The starts and ends of the outer ranges in the current run.
    ranges: FxHashMap<Thread, Vec<(u64, u64)>>,
    compared: u64,
    outside: Examples,
}

pub(super) fn check(expected: &[Nesting], execution: &Execution<Run>) -> Vec<Finding> {
    let new = |expected| Check {
        expected,
        ranges: FxHashMap::default(),
        compared: 0,
        outside: Examples::default(),
    };
    let mut checks: Vec<_> = expected.iter().map(new).collect();
    for run in execution.runs.iter().filter(|_| !expected.is_empty()) {
        read_most_exact(run, is_call, |event, _| checks.iter_mut().for_each(|it| it.outer(event)));
        checks.iter_mut().for_each(Check::sort_ranges);
        read_most_exact(run, is_call, |event, file| {
            checks.iter_mut().for_each(|check| check.inner(event, file));
        });
        checks.iter_mut().for_each(|check| check.ranges.clear());
    }
    checks.into_iter().filter_map(|check| check.finding(execution.scope())).collect()
}

fn thread(event: &Event) -> Thread {
    [event.guid.as_ref().map(Name::digest), event.pid, event.thread]
}

fn name(event: &Event) -> &str {
    event.name.as_deref().unwrap_or_default()
}

impl Check<'_> {
    fn outer(&mut self, event: &Event) {
        if self.expected.outer.matches(name(event)) {
            self.ranges.entry(thread(event)).or_default().extend(event.start.zip(event.end));
        }
    }

    /// Gives each range the latest end so far, so that one search tells whether any encloses a call.
    fn sort_ranges(&mut self) {
        for ranges in self.ranges.values_mut() {
            ranges.sort_unstable();
            let mut latest = 0;
            for (_, end) in ranges {
                latest = latest.max(*end);
                *end = latest;
            }
        }
    }

    fn inner(&mut self, event: &Event, file: &Path) {
        let (Nesting { inner, outer }, name) = (self.expected, name(event));
        let Some((start, end)) = event.start.zip(event.end) else { return };
        if !inner.matches(name) || outer.matches(name) {
            return;
        }
        self.compared += 1;
        let ranges = self.ranges.get(&thread(event)).map_or(&[][..], Vec::as_slice);
        let begun = &ranges[..ranges.partition_point(|range| range.0 <= start)];
        if begun.last().is_none_or(|range| range.1 < end) {
            self.outside
                .add(|| format!("{}: {} from {start} to {end}", place(event, file), quoted(name)));
        }
    }

    fn finding(self, scope: &str) -> Option<Finding> {
        let Nesting { inner, outer } = self.expected;
        let expected = format!("expected each {inner} within {outer} on its thread");
        if self.compared == 0 {
            let message = format!("{expected}, but {scope} has no {inner}");
            return Some(rules::EXPECTED_NESTING.finding(message));
        }
        self.outside.finding(&rules::EXPECTED_NESTING, |count| {
            format!("{expected}, but {scope} has {count} of {} outside", self.compared)
        })
    }
}
