//! Faults of AMD's releases that the Rust decoder cannot repeat, such as a crash.
//!
//! An entry excuses a failure only for the very binaries that it names, with one of its
//! signatures, on a case that holds its trigger. Each has a fixture in `fixtures/defects/`.

use rocprof_oracle_fixture::{Failure, Judge, UNSTABLE};
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::{Field, Kind, Packet};
use rocprof_oracle_traces::{Engine, ReleaseFault};

use crate::{Case, splice};

pub(crate) struct KnownDefect {
    pub(crate) fault: ReleaseFault,
    /// Signatures, or their starts.
    signatures: &'static [&'static str],
    is_triggered_by: fn(&[u8]) -> bool,
}

static KNOWN_DEFECTS: &[KnownDefect] = &[
    KnownDefect {
        fault: ReleaseFault::SHORT_HEADER,
        signatures: &["crash", "hang"],
        is_triggered_by: is_shorter_than_a_header,
    },
    KnownDefect {
        fault: ReleaseFault::RESET_WITHOUT_TIMESTAMP,
        signatures: &[
            "wave.",
            "occupancy.",
            "perf_event.",
            "shaderdata.",
            "realtime.",
            "info.",
            "gfxip.",
            "rt_frequency.",
            "status.",
            UNSTABLE,
        ],
        is_triggered_by: ends_after_a_reset,
    },
    KnownDefect {
        fault: ReleaseFault::FIRST_FP64_RATE,
        signatures: &["wave.instruction.", "wave.timeline.", "wave.end_time", "info.", UNSTABLE],
        is_triggered_by: has_gfx12_fp64,
    },
];

fn is_shorter_than_a_header(trace: &[u8]) -> bool {
    (1..8).contains(&trace.len())
}

fn ends_after_a_reset(trace: &[u8]) -> bool {
    let is_reset =
        |packet: &Packet| packet.kind() == Kind::Misc && packet.get(Field::Type) == Some(1);
    let whole = splice::packets(trace).filter(|it| it.bits_present == it.packet.layout().bits);
    let clock = whole.map(|it| it.packet).filter(|it| is_reset(it) || it.kind() == Kind::Timestamp);
    Architecture::detect(trace) == Some(Architecture::Gfx9)
        && clock.last().is_some_and(|it| is_reset(&it))
}

fn has_gfx12_fp64(trace: &[u8]) -> bool {
    splice::packets(trace).any(|it| matches!(it.packet.get(Field::Op), Some(146 | 147)))
}

/// The known defect that accounts for `failure` of `case`, if one does.
pub(crate) fn explain(
    judge: &Judge,
    case: &Case,
    failure: &Failure,
) -> Option<&'static KnownDefect> {
    let suspects = match failure.culprit {
        Some(side) => &judge.engines[side..=side],
        None => &judge.engines[..],
    };
    KNOWN_DEFECTS.iter().find(|defect| {
        defect.signatures.iter().any(|start| failure.signature.starts_with(start))
            && suspects.iter().any(|engine| defect.afflicts(engine))
            && (defect.is_triggered_by)(&case.bytes)
    })
}

impl KnownDefect {
    fn afflicts(&self, engine: &Engine) -> bool {
        engine.is_live_native()
            && engine.identity().detected_by == "hash"
            && self.fault.releases.contains(&engine.profile())
    }
}

#[cfg(test)]
mod tests {
    use rocprof_oracle_sqtt::text::assemble;
    use rocprof_oracle_testkit::repository;

    use super::*;

    #[test]
    fn each_is_documented_and_triggered_by_its_fixture_but_not_by_a_plain_trace() {
        let read = |path: String| std::fs::read_to_string(repository().join(path)).unwrap();
        let trace = |name: &str| assemble(&read(format!("fixtures/{name}.sqtt"))).unwrap().bytes;
        for KnownDefect { fault: ReleaseFault { name, .. }, is_triggered_by, .. } in KNOWN_DEFECTS {
            assert!(read("docs/fuzzing.md".into()).contains(&format!("| `{name}` |")), "{name}");
            assert!(is_triggered_by(&trace(&format!("defects/{name}"))), "{name}");
            assert!(!is_triggered_by(&trace("traces/gfx9-clock-reset")), "{name}");
            assert!(!is_triggered_by(&trace("traces/gfx12-loop")), "{name}");
        }
    }
}
