//! Measuring a build of the decoder: which switches it has, by what it makes of small traces.
//!
//! [`traces`] has a probe for each switch and architecture, and [`solve`] finds the switches that
//! explain a library's answers. An answer that no setting explains is a disagreement.

mod answer;
mod findings;
mod saved;
mod script;
mod solve;
#[cfg(test)]
mod tests;
mod traces;

use std::fmt;
use std::sync::LazyLock;

use rocprof_oracle_records::Sink;
use rocprof_oracle_sqtt::text::Assembled;
use rocprof_oracle_sqtt::{Architecture, Behaviours, Profile, Switch};

pub use findings::{Baseline, describe_difference, unverified_profile};
pub use saved::SavedProbe;

use crate::{Disagreement, Ending, Engine, Failure, FailureKind, Trace, compare_records};
use answer::Answer;

/// A new process for each crash is quick, but more crashes than this say nothing more.
const MAX_CRASHES: usize = 8;

/// By architecture: the plain probe, then one for each switch.
static PROBES: LazyLock<Vec<Probe>> = LazyLock::new(|| {
    let mut probes = Vec::new();
    for &architecture in Architecture::ALL {
        probes.push(Probe { switch: None, architecture, trace: traces::plain(architecture) });
        let switches = Switch::ALL.iter().filter(|it| it.architectures().contains(&architecture));
        probes.extend(switches.filter_map(|&switch| {
            let trace = traces::of(switch, architecture)?;
            Some(Probe { switch: Some(switch), architecture, trace })
        }));
    }
    probes
});

struct Probe {
    /// `None` for the plain probe, which shows whether the architecture is decoded at all.
    switch: Option<Switch>,
    architecture: Architecture,
    trace: Assembled,
}

impl Probe {
    fn trace(&self) -> Trace<'_> {
        Trace::from_bytes(&self.trace.bytes, &self.trace.listing)
    }

    fn in_rust(&self, behaviours: Behaviours) -> Answer {
        let mut answer = Answer::default();
        Engine::rust_with(behaviours).decode(&self.trace(), &mut answer);
        answer
    }

    /// How far the Rust decoder with `behaviours` is from `answer`.
    fn distance(&self, behaviours: Behaviours, answer: &Answer) -> usize {
        self.in_rust(behaviours).distance(answer)
    }

    /// `behaviours` with this probe's switch the other way.
    fn flip(&self, behaviours: Behaviours) -> Behaviours {
        let Self { switch: Some(switch), architecture, .. } = *self else { return behaviours };
        behaviours.with_for(switch, architecture, !behaviours.has(switch, architecture))
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.switch.map_or("plain", Switch::name), self.architecture)
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What the probes found out about one library.
#[derive(Debug)]
pub(crate) struct Probed {
    /// `None` if the library found no plain probe's wave, so that its answers mean nothing.
    pub(crate) behaviours: Option<Behaviours>,
    answers: Vec<(&'static Probe, Answer)>,
    failures: Vec<(&'static Probe, Failure)>,
    misfits: Vec<(&'static Probe, Disagreement)>,
}

impl Probed {
    /// Runs the probes through `decode`. The result is relative to the `claimed` release, or else to
    /// the nearest.
    pub(crate) fn of(
        decode: impl Fn(&Trace<'_>, &mut dyn Sink) -> Ending,
        claimed: Option<Profile>,
    ) -> Self {
        let (answers, failures, misfits) = Default::default();
        let mut probed = Self { behaviours: None, answers, failures, misfits };
        probed.ask(&decode, |probe| probe.switch.is_none());
        let readable = probed.answers.iter().filter(|(_, answer)| answer.has_plain_wave());
        let readable: Vec<_> = readable.map(|(probe, _)| probe.architecture).collect();
        if readable.is_empty() {
            return probed;
        }
        probed.ask(&decode, |probe| match probe.switch {
            None => false,
            Some(switch) => {
                readable.contains(&probe.architecture) || switch == Switch::KnowsGfx1250
            }
        });

        let of_switches = probed.answers.iter().filter(|(probe, _)| probe.switch.is_some());
        let answered: Vec<_> = of_switches.map(|(probe, answer)| (*probe, answer)).collect();
        let fit = solve::solve(&answered, claimed.unwrap_or_default().into());
        let behaviours = match claimed {
            Some(release) => solve::relative_to(release, fit, &answered),
            None => solve::nearest(fit, &answered),
        };
        probed.misfits = probed.misfits_under(behaviours);
        probed.behaviours = Some(behaviours);
        probed
    }

    /// Whether the Rust decoder repeats every answer.
    pub(crate) fn is_explained(&self) -> bool {
        self.behaviours.is_some() && self.failures.is_empty() && self.misfits.is_empty()
    }

    fn ask(
        &mut self,
        decode: &impl Fn(&Trace<'_>, &mut dyn Sink) -> Ending,
        is_wanted: impl Fn(&Probe) -> bool,
    ) {
        for probe in PROBES.iter().filter(|probe| is_wanted(probe)) {
            let is_slow = |(_, failure): &(_, Failure)| {
                !matches!(failure.kind, FailureKind::Crash | FailureKind::Exit)
            };
            if self.failures.len() >= MAX_CRASHES || self.failures.iter().any(is_slow) {
                return;
            }
            let mut answer = Answer::default();
            match decode(&probe.trace(), &mut answer) {
                Ending::Failed(failure) => self.failures.push((probe, failure)),
                _ => self.answers.push((probe, answer)),
            }
        }
    }

    /// A probe whose switch has no effect is left out: to such a build, its packets may be noise.
    fn misfits_under(&self, behaviours: Behaviours) -> Vec<(&'static Probe, Disagreement)> {
        let counts = |probe: &Probe| {
            probe.switch.is_none_or(|switch| behaviours.depends_on(switch, probe.architecture))
        };
        (self.answers.iter().filter(|(probe, _)| counts(probe)))
            .flat_map(|(probe, answer)| {
                let own = probe.in_rust(behaviours);
                let found = compare_records(&own.records, &answer.records, &probe.trace.listing);
                found.into_iter().map(|disagreement| (*probe, disagreement))
            })
            .collect()
    }
}
