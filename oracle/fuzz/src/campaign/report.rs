//! What a campaign did and found.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use rocprof_oracle_findings::{Finding, Rule, Severity};
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_traces::Identity;
use serde::{Serialize, Serializer};

use super::source::Source;
use super::tally::{Counts, Tally};
use super::{Campaign, Reach};
use crate::{Level, rules};

/// The result of a [`Campaign`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The seed, with which the same number of cases gives the same result.
    pub seed: u64,
    /// How many cases ran.
    pub cases: u64,
    /// How many of them yielded a wave.
    pub cases_with_waves: u64,
    /// How long they took, without shrinking.
    pub seconds: f64,
    /// The one over the other.
    pub cases_per_second: f64,
    /// How many ran at once.
    pub threads: usize,
    /// Each architecture's part.
    pub architectures: Vec<ArchitectureReport>,
    /// What failed, by architecture and signature, the most frequent first.
    pub failures: Vec<FailureReport>,
    /// A finding for each of those, and then for what else there is to say.
    pub findings: Vec<Finding>,
}

/// The cases of one architecture.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ArchitectureReport {
    /// Its name.
    pub architecture: String,
    /// The two that were compared, or the one that ran alone.
    pub decoders: Vec<Identity>,
    /// How many cases ran.
    pub cases: u64,
    /// The same, by generator.
    pub levels: BTreeMap<Level, u64>,
    /// How many failed, known defects aside.
    pub failed: u64,
    /// How many yielded a wave.
    pub cases_with_waves: u64,
    /// How many were held to the truth of their execution.
    pub held_to_truth: u64,
    /// The waves of all cases.
    pub waves: u64,
    /// Their instructions.
    pub instructions: u64,
    /// Those that got a PC.
    pub stitched: u64,
    /// The packet types in the cases that yielded a wave.
    pub packet_types: Reach<&'static str>,
    /// The opcodes in those cases, out of all that a packet can hold.
    pub opcodes: Reach<u64>,
}

/// The cases of one architecture that failed in one way.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FailureReport {
    /// The architecture.
    pub architecture: String,
    /// What they have in common, such as `wave.instruction.stall`, `truth.pc` or `crash`.
    pub signature: String,
    /// The rule that they break.
    #[serde(serialize_with = "rule_id")]
    pub rule: &'static Rule,
    /// How many there were.
    pub cases: u64,
    /// What is wrong with the first fixture.
    pub message: String,
    /// The length of its trace.
    pub bytes: u64,
    /// Their fixture folders, the smallest first.
    pub fixtures: Vec<PathBuf>,
}

fn rule_id<S: Serializer>(rule: &&Rule, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(rule.id)
}

impl Report {
    pub(super) fn new(
        campaign: &Campaign,
        sources: &[Source],
        tally: &Tally,
        time: Duration,
        failures: Vec<FailureReport>,
    ) -> Self {
        let by_architecture: BTreeMap<_, _> =
            sources.iter().map(|it| (it.architecture, it)).collect();
        let none = Counts::default();
        let architectures: Vec<_> = (by_architecture.into_iter())
            .map(|(it, source)| {
                ArchitectureReport::new(it, source, tally.architectures.get(&it).unwrap_or(&none))
            })
            .collect();
        let cases = architectures.iter().map(|it| it.cases).sum();
        let mut report = Self {
            seed: campaign.seed,
            cases,
            cases_with_waves: architectures.iter().map(|it| it.cases_with_waves).sum(),
            seconds: time.as_secs_f64(),
            cases_per_second: cases as f64 / time.as_secs_f64().max(f64::EPSILON),
            threads: campaign.threads,
            architectures,
            findings: failures.iter().map(FailureReport::finding).collect(),
            failures,
        };
        // An architecture that a small budget never got to shows as such, and proves nothing false.
        for empty in report
            .architectures
            .iter()
            .filter(|it| it.cases_with_waves == 0 && (it.cases > 0 || cases == 0))
        {
            let message =
                format!("{}: none of {} cases yielded a wave", empty.architecture, empty.cases);
            report.findings.push(rules::NO_WAVES.finding(message));
        }
        for (&(name, description), &cases) in &tally.known_defects {
            report.findings.push(
                rules::KNOWN_DEFECT.finding(format!("{name}: {description}")).with_count(cases),
            );
        }
        report
    }

    /// Whether no finding is an error.
    pub fn passed(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity < Severity::Error)
    }
}

impl ArchitectureReport {
    fn new(architecture: Architecture, source: &Source, counts: &Counts) -> Self {
        Self {
            architecture: architecture.to_string(),
            decoders: source
                .judge
                .distinct_engines()
                .iter()
                .map(|it| it.identity().clone())
                .collect(),
            cases: counts.cases.values().sum(),
            levels: counts.cases.clone(),
            failed: counts.failed,
            cases_with_waves: counts.with_waves,
            held_to_truth: counts.held_to_truth,
            waves: counts.waves,
            instructions: counts.instructions,
            stitched: counts.stitched,
            packet_types: counts.coverage.packet_types(architecture),
            opcodes: counts.coverage.opcodes(architecture),
        }
    }
}

impl FailureReport {
    fn finding(&self) -> Finding {
        let Self { cases, message, bytes, fixtures, .. } = self;
        let plural = if *cases == 1 { "" } else { "s" };
        let folder = fixtures[0].display().to_string();
        (self.rule.finding(format!("{cases} case{plural}, shrunk to {bytes} bytes: {message}")))
            .with_count(self.cases)
            .in_file(&folder)
            .with_command(["check", &folder])
    }
}
