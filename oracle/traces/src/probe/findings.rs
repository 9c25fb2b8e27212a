//! The wording of what the probes found.

use std::collections::BTreeMap;

use rocprof_oracle_findings::{Finding, Severity, counted};
use rocprof_oracle_sqtt::{Behaviours, Profile, Setting, Switch, text};

use super::{Probe, Probed};
use crate::{FailureKind, rules};

/// What a decoder's behaviours are held against.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Baseline {
    /// The release that it is nearest to, or says that it is. A defect that has come back is an error.
    Release,
    /// What the user asked for. Any difference is an error.
    Stated(Behaviours),
}

impl Baseline {
    /// One finding for each switch in which `subject`, which has `behaviours`, differs.
    pub fn findings(self, subject: &str, behaviours: &Behaviours) -> Vec<Finding> {
        let release = behaviours.release();
        let (differences, other) = match self {
            Self::Release => (behaviours.changes(), release.to_string()),
            Self::Stated(stated) => (behaviours.differences(stated), "the stated profile".into()),
        };
        let finding = |difference: &Setting| {
            let is_back = matches!(self, Self::Release) && has_come_back(difference, release);
            let lead = if is_back { "a known defect is back: " } else { "" };
            let words = describe_difference(difference, &other);
            let mut finding = rules::BEHAVIOUR.finding(format!("{lead}{subject} {words}"));
            if is_back || matches!(self, Self::Stated(_)) {
                finding.severity = Severity::Error;
            }
            finding
        };
        // The one switch without a probe is never measured.
        let is_measured = |it: &&Setting| it.switch != Switch::OccupancyComesLate;
        differences.iter().filter(is_measured).map(finding).collect()
    }
}

/// Whether `change` is a defect that was mended by `release`.
fn has_come_back(change: &Setting, release: Profile) -> bool {
    let had_it = |&earlier: &Profile| earlier < release && change.switch.is_on_in(earlier);
    change.is_on && change.switch.is_defect() && Profile::ALL.iter().any(had_it)
}

/// Such as "has global-is-flat on gfx11, which 0.1.6 lacks: ...", where `other` is `0.1.6`.
pub fn describe_difference(difference: &Setting, other: &str) -> String {
    let Setting { switch, is_on, architectures, .. } = difference;
    let (own, others) = if *is_on { ("has", "lacks") } else { ("lacks", "has") };
    let names: Vec<_> = architectures.iter().map(|architecture| architecture.name()).collect();
    let (names, sentence) = (names.join(", "), switch.sentence());
    format!("{own} {switch} on {names}, which {other} {others}: {sentence}")
}

/// The note that results under `behaviours` rest on no library, if that is so.
pub fn unverified_profile(behaviours: &Behaviours) -> Option<Finding> {
    let message = format!(
        "profile {behaviours} was never run against a library: it rests on upstream's source alone"
    );
    (!behaviours.was_run()).then(|| rules::UNVERIFIED_PROFILE.finding(message))
}

impl Probe {
    /// The probe as a fixture, for the finding's reader to run again.
    fn packet_text(&self) -> String {
        const MAX_BYTES: usize = 1 << 10;
        if self.trace.bytes.len() > MAX_BYTES {
            return String::new();
        }
        let packets = text::to_string(&self.trace.bytes, &self.trace.listing);
        format!("\n# The probe. Saved as a .sqtt file, `check` and `decode` take it.\n{packets}")
    }
}

impl Probed {
    /// The answers of `subject` that fit no setting: one finding for each field, and one for deaths.
    pub(crate) fn findings(&self, subject: &str) -> Vec<Finding> {
        let mut by_signature = BTreeMap::<_, Vec<_>>::new();
        for (probe, misfit) in &self.misfits {
            by_signature.entry(&misfit.signature).or_default().push((probe, misfit));
        }
        let misfits = by_signature.into_iter().map(|(signature, group)| {
            let mut examples = group.iter().map(|(probe, misfit)| {
                format!("{probe}, {}", misfit.examples.first().map_or("", String::as_str))
            });
            let (count, first) = (group.len() as u64, examples.next().unwrap_or_default());
            let mut finding = rules::DISAGREEMENT.finding(format!(
                "on {}, the Rust decoder and {subject} disagree on {signature} under either \
                 setting; first at {first}",
                counted(count, "probe")
            ));
            let (probe, misfit) = group[0];
            finding.detail = Some(misfit.detail.clone().unwrap_or_default() + &probe.packet_text());
            finding.with_examples(examples).with_count(count)
        });
        let deaths = self.failures.first().map(|(probe, failure)| {
            let is_ours = failure.kind == FailureKind::Unavailable;
            let rule = if is_ours { rules::UNAVAILABLE } else { rules::DISAGREEMENT };
            let others = self.failures[1..].iter().map(|(probe, it)| format!("{probe}: {it}"));
            (rule.finding(format!("on the probe {probe}, {subject} {failure}")))
                .with_examples(others)
                .with_count(self.failures.len() as u64)
        });
        misfits.chain(deaths).collect()
    }
}
