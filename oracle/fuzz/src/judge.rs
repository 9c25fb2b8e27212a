//! Decides what, if anything, is wrong with the decodes of one trace.

use rocprof_oracle_findings::Rule;
use rocprof_oracle_records::{Batch, Records, Sink, Summary};
use rocprof_oracle_sqtt::{Architecture, Profile};
use rocprof_oracle_traces::{
    Checker, Comparison, Ending, Engine, EngineKind, FailureKind, Trace, compare, compare_observed,
    rules as trace_rules,
};

use crate::generate::{Aspect, Truth};
use crate::{Case, Error, invariants, rules};

/// The signature of two decodes by one decoder that differ.
pub(crate) const UNSTABLE: &str = "unstable";

/// One thing that is wrong with a case.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    /// What failures of one cause have in common, and what shrinking keeps.
    pub(crate) signature: String,
    pub(crate) rule: &'static Rule,
    pub(crate) message: String,
    /// The side at fault, if it is known.
    pub(crate) culprit: Option<usize>,
}

impl Failure {
    /// Whether it shows only beside the truth of a generated execution.
    pub(crate) fn needs_truth(&self) -> bool {
        [rules::UNTRUE, rules::INVARIANT].contains(self.rule)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Verdict {
    pub(crate) failures: Vec<Failure>,
    /// The totals of the first decoder.
    pub(crate) summary: Summary,
    /// Why the first decoder refused the trace, if it did.
    pub(crate) refusal: Option<String>,
    pub(crate) held_to_truth: bool,
}

/// Two decoders. The Rust decoder alone is set against itself.
#[derive(Clone, Debug)]
pub(crate) struct Judge {
    pub(crate) engines: [Engine; 2],
    /// The Rust decoder's profile, if it was asked for and does not follow the library.
    pub(crate) pinned: Option<Profile>,
}

/// Whether a decoder of `profile` reads traces of `architecture` at all.
pub(crate) fn reads(profile: Profile, architecture: Architecture) -> bool {
    architecture != Architecture::Gfx1250 || profile >= Profile::default_for(architecture)
}

impl Judge {
    pub(crate) fn new(
        checker: &Checker,
        architecture: Option<Architecture>,
    ) -> Result<Self, Error> {
        let rust = |otherwise| Engine::rust(checker.profile.unwrap_or(otherwise));
        let engines = match (&checker.libraries[..], checker.profile) {
            ([], _) => {
                [(); 2].map(|()| rust(architecture.map(Profile::default_for).unwrap_or_default()))
            }
            ([library], _) => [rust(library.profile()), library.clone()],
            ([first, second], None) => [first.clone(), second.clone()],
            ([_, _], Some(_)) => {
                return Err(Error::Decoders(
                    "two libraries leave no Rust decoder to take a profile",
                ));
            }
            _ => return Err(Error::Decoders("at most two decoders can be compared")),
        };
        Ok(Self { engines, pinned: checker.profile })
    }

    pub(crate) fn is_alone(&self) -> bool {
        let [first, second] = self.engines.each_ref().map(Engine::identity);
        first.kind == EngineKind::Rust && first == second
    }

    /// The engines that differ from each other.
    pub(crate) fn distinct_engines(&self) -> &[Engine] {
        &self.engines[..if self.is_alone() { 1 } else { 2 }]
    }

    /// `twice` repeats the decodes of a case that passes. Alone, a decoder always runs twice.
    pub(crate) fn examine(&self, case: &Case, twice: bool) -> Verdict {
        let trace = Trace::from_bytes(&case.bytes, &*case.listing);
        let mut verdict = self.examine_trace(&trace, case.truth.as_ref());
        if twice && !self.is_alone() && verdict.failures.is_empty() {
            let again = self.failures(&compare(&trace, &self.engines[0], &self.engines[1]));
            verdict.failures.extend(again.into_iter().map(unstable_if_decoded).take(1));
        }
        verdict
    }

    /// The failure of `case` that has this signature, if it has one.
    pub(crate) fn find(&self, case: &Case, signature: &str) -> Option<Failure> {
        let failures = self.examine(case, signature == UNSTABLE).failures;
        failures.into_iter().find(|failure| failure.signature == signature)
    }

    pub(crate) fn examine_trace(&self, trace: &Trace<'_>, truth: Option<&Truth>) -> Verdict {
        let [first, second] = &self.engines;
        let (mut summary, mut records) = (Summary::default(), Records::default());
        let comparison = compare_observed(trace, first, second, &mut |batch: Batch<'_>| {
            summary.accept(batch);
            if truth.is_some() {
                records.accept(batch);
            }
        });
        let mut failures = self.failures(&comparison);
        let truth =
            truth.filter(|_| comparison.endings.iter().all(|ending| ending.failure().is_none()));
        if let Some(truth) = truth {
            let agree = failures.is_empty();
            failures.extend(self.hold_to_truth(0, &records, truth));
            if !agree && !self.is_alone() {
                let mut records = Records::default();
                second.decode(trace, &mut records);
                failures.extend(self.hold_to_truth(1, &records, truth));
            }
        }
        let refusal = match &comparison.endings[0] {
            Ending::Rejected(cause) => Some(cause.clone()),
            _ => None,
        };
        let held_to_truth = truth.is_some_and(|truth| truth.binds(Aspect::Waves, first.profile()));
        Verdict { failures, summary, refusal, held_to_truth }
    }

    fn failures(&self, comparison: &Comparison) -> Vec<Failure> {
        let [first, second] = self.engines.each_ref().map(Engine::identity);
        let deaths = (comparison.endings.iter().take(self.distinct_engines().len()).enumerate())
            .filter_map(|(side, ending)| Some(self.death(side, ending.failure()?)));
        let disagreements = comparison.disagreements.iter().map(|disagreement| {
            let (signature, example) = (&disagreement.signature, disagreement.examples.first());
            let example = example.map_or("", String::as_str);
            let failure = Failure {
                signature: signature.clone(),
                rule: &trace_rules::DISAGREEMENT,
                message: format!("{first} and {second} disagree on {signature}: {example}"),
                culprit: None,
            };
            if self.is_alone() || signature == UNSTABLE {
                unstable_if_decoded(failure)
            } else {
                failure
            }
        });
        deaths.chain(disagreements).collect()
    }

    fn death(&self, side: usize, death: &rocprof_oracle_traces::Failure) -> Failure {
        let identity = self.engines[side].identity();
        let (signature, rule) = match death.kind {
            FailureKind::Crash if identity.kind == EngineKind::Rust => {
                ("panic", &trace_rules::CRASH)
            }
            FailureKind::Crash => ("crash", &trace_rules::CRASH),
            FailureKind::Hang => ("hang", &trace_rules::HANG),
            FailureKind::Exit => ("exit", &trace_rules::EXIT),
            FailureKind::Flood => ("flood", &trace_rules::FLOOD),
            _ => ("unavailable", &trace_rules::UNAVAILABLE),
        };
        let message = format!("{identity} {}", death.message);
        Failure { signature: signature.into(), rule, message, culprit: Some(side) }
    }

    fn hold_to_truth(&self, side: usize, records: &Records, truth: &Truth) -> Option<Failure> {
        let engine = &self.engines[side];
        let (family, rule, breach) = match truth.check(records, engine.profile()) {
            Err(breach) => ("truth", &rules::UNTRUE, breach),
            Ok(()) if !truth.binds(Aspect::Timing, engine.profile()) => return None,
            Ok(()) => ("invariant", &rules::INVARIANT, invariants::check(records).err()?),
        };
        Some(Failure {
            signature: format!("{family}.{}", breach.what),
            rule,
            message: format!("{}: {}", engine.identity(), breach.message),
            culprit: Some(side),
        })
    }
}

/// A disagreement that a decode of the same trace did not show. Any other failure stays what it is.
pub(crate) fn unstable_if_decoded(failure: Failure) -> Failure {
    match failure.rule.id {
        id if id != trace_rules::DISAGREEMENT.id => failure,
        _ => Failure {
            signature: UNSTABLE.into(),
            rule: &rules::UNSTABLE,
            message: format!("a second decode gave other records: {}", failure.message),
            culprit: None,
        },
    }
}

#[cfg(test)]
mod tests {
    use rocprof_oracle_records::Pc;

    use super::*;
    use crate::sample::decoded_execution;

    #[test]
    fn each_planted_defect_is_held_against_the_truth() {
        let (case, sound) = decoded_execution();
        let (judge, truth) = (Judge::new(&Checker::default(), None).unwrap(), case.truth.unwrap());
        assert!(judge.hold_to_truth(0, &sound, &truth).is_none());
        type Defect = (fn(&mut Records), &'static str);
        let defects: [Defect; 10] = [
            (|it| it.occupancy[0].time += 1, "truth.occupancy"),
            (|it| _ = it.occupancy.pop(), "truth.occupancy"),
            (|it| it.shaderdata[0].cu ^= 0x80, "truth.shaderdata"),
            (|it| _ = it.waves.pop(), "truth.waves"),
            (|it| it.waves[0].begin_time += 1, "truth.begin_time"),
            (|it| it.waves[0].end_time -= 1, "truth.end_time"),
            (|it| it.waves[0].instructions[2].pc = Pc::UNKNOWN, "truth.pc"),
            (|it| it.waves[0].instructions.truncate(1), "truth.pc"),
            (|it| it.waves[0].instructions.extend_from_within(..1), "truth.pc"),
            (|it| it.waves[0].timeline.clear(), "invariant.timeline"),
        ];
        for (plant, signature) in defects {
            let mut records = sound.clone();
            plant(&mut records);
            let failure = judge.hold_to_truth(0, &records, &truth).expect(signature);
            let rule =
                if signature.starts_with("truth") { rules::UNTRUE } else { rules::INVARIANT };
            assert_eq!((failure.signature.as_str(), *failure.rule), (signature, rule));
        }
    }
}
