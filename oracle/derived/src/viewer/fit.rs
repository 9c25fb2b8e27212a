//! Finds the decoder whose records come closest to the files: a release, and then any of its
//! switches set otherwise.

use std::collections::BTreeSet;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_sqtt::{Architecture, Behaviours, Profile, Switch};
use rocprof_oracle_traces::{Baseline, describe_difference};

use super::table::{Part, Table};
use crate::output::name_profiles;
use crate::rules;

/// Decodes the traces with these behaviours, and compares.
pub(super) type Measure<'a> = dyn FnMut(Behaviours) -> Differences + 'a;

/// How one decode differs from the files.
#[derive(Debug, Default)]
pub(super) struct Differences {
    pub(super) parts: BTreeSet<Part>,
    /// All tables that the decode gives.
    pub(super) tables: BTreeSet<Table>,
    /// Of all the rows that it gives, to tell whether a switch changed any.
    pub(super) checksum: u64,
}

impl Differences {
    /// A difference in a confirmed table counts for more than any number in the others.
    fn distance(&self) -> (usize, usize) {
        let confirmed = self.parts.iter().filter(|(table, _)| table.is_confirmed()).count();
        (confirmed, self.parts.len() - confirmed)
    }
}

pub(super) struct Fit {
    /// The closest decoder.
    pub(super) behaviours: Behaviours,
    /// The releases whose records differ from the files in just the same parts.
    pub(super) profiles: Vec<Profile>,
    pub(super) differences: Differences,
}

impl Fit {
    pub(super) fn of(behaviours: Behaviours, measure: &mut Measure<'_>) -> Self {
        Self { behaviours, profiles: vec![behaviours.release()], differences: measure(behaviours) }
    }

    pub(super) fn closest_release(measure: &mut Measure<'_>) -> Self {
        let fits = Profile::ALL.iter().map(|&profile| Self::of(profile.into(), measure));
        let closer = |mut best: Self, next: Self| {
            if next.differences.parts == best.differences.parts {
                best.profiles.extend(&next.profiles);
            }
            if next.differences.distance() < best.differences.distance() { next } else { best }
        };
        fits.reduce(closer).expect("there is a profile")
    }

    /// Looks for switches that explain more of the files: from the closest release, and first from
    /// the newest if the files have its layout.
    pub(super) fn with_switches(
        self,
        on: Architecture,
        has_newest_layout: bool,
        measure: &mut Measure<'_>,
    ) -> Self {
        let closest = self.profiles.iter().copied().max_by_key(|&it| (it.was_run(), it));
        let newest =
            Profile::ALL.last().copied().filter(|&it| has_newest_layout && Some(it) != closest);
        let mut best = self;
        for release in newest.into_iter().chain(closest) {
            if best.differences.parts.is_empty() {
                break;
            }
            let mut fit = Self::of(release.into(), measure);
            while !fit.differences.parts.is_empty()
                && let Some(closer) = fit.closer_neighbour(on, measure)
            {
                fit = closer;
            }
            if fit.differences.distance() < best.differences.distance() {
                best = fit.on_newest_release(measure);
            }
        }
        best
    }

    /// The same with one switch changed, or else two.
    fn closer_neighbour(&self, on: Architecture, measure: &mut Measure<'_>) -> Option<Self> {
        let flip = |from: Behaviours, switch| from.with(switch, !from.has(switch, on));
        // Of switches that fit alike, the later in the table is the narrower.
        let switches = Switch::ALL.iter().rev().filter(|&&it| self.behaviours.depends_on(it, on));
        let singles: Vec<_> = switches
            .map(|&switch| (switch, Self::of(flip(self.behaviours, switch), measure)))
            .filter(|(_, fit)| fit.differences.checksum != self.differences.checksum)
            .collect();
        let effective: Vec<_> = singles.iter().map(|(switch, _)| *switch).collect();
        let singles = singles.into_iter().map(|(_, fit)| fit).filter(|it| it.improves_on(self));
        // Two switches that change the same part explain it only together.
        singles.min_by_key(|fit| fit.differences.distance()).or_else(|| {
            let pairs = (effective.iter().enumerate())
                .flat_map(|(at, &one)| effective[..at].iter().map(move |&other| (one, other)));
            (pairs.map(|(one, other)| Self::of(flip(flip(self.behaviours, one), other), measure)))
                .find(|fit| fit.improves_on(self))
        })
    }

    /// Lost records look like a decoder that gives none, so no switch may explain that.
    fn improves_on(&self, other: &Self) -> bool {
        let mut lost = other.differences.tables.difference(&self.differences.tables);
        self.differences.distance() < other.differences.distance()
            && !lost.any(|table| matches!(table, Table::Series(..)))
    }

    /// The same records, as changes to the newest release that one of the changes came with. A
    /// defect that was mended by then is thus a change too.
    fn on_newest_release(self, measure: &mut Measure<'_>) -> Self {
        let base = self.behaviours.release();
        let later = Profile::ALL.iter().copied().filter(|it| *it > base && it.was_run());
        let changes = self.behaviours.changes().into_iter();
        let firsts = changes.filter_map(|change| {
            later.clone().find(|&release| change.switch.is_on_in(release) == change.is_on)
        });
        let Some(release) = firsts.max() else { return self };
        let mut behaviours = self.behaviours.rebased(release);
        for change in behaviours.changes() {
            let without = behaviours.with(change.switch, !change.is_on);
            if measure(without).checksum == self.differences.checksum {
                behaviours = without;
            }
        }
        Self { behaviours, profiles: vec![release], ..self }
    }

    /// As `--profile` takes them.
    pub(super) fn names(&self) -> Vec<String> {
        match self.behaviours.changes().is_empty() {
            true => self.profiles.iter().map(ToString::to_string).collect(),
            false => vec![self.behaviours.to_string()],
        }
    }

    pub(super) fn describe(&self) -> String {
        name_profiles(&self.names())
    }

    /// One finding for each switch that its release has the other way.
    pub(super) fn findings(&self) -> impl Iterator<Item = Finding> {
        const SUBJECT: &str = "the decoder that wrote the files";
        let findings = Baseline::Release.findings(SUBJECT, &self.behaviours);
        self.behaviours.changes().into_iter().zip(findings).map(|(change, finding)| {
            if change.switch.was_run(true) && change.switch.was_run(false) {
                return finding;
            }
            let words = describe_difference(&change, self.behaviours.release().name());
            rules::UNCONFIRMED.finding(format!("{SUBJECT} {words} This was only read in source."))
        })
    }
}
