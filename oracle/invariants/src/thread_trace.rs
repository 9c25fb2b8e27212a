//! The clock samples and counter samples of one thread trace.

use std::collections::BTreeSet;
use std::path::Path;

use rocprof_oracle_findings::{Examples, Finding, Severity, counted};
use rocprof_oracle_records::{Batch, Realtime, Sink};

use crate::rules::{COUNTER_UNIT, REALTIME};

/// The rate of the realtime clock of every GPU so far, for traces that do not state it.
const USUAL_HERTZ: u64 = 100_000_000;
const MAX_SHADER_HERTZ: f64 = 1e10;
/// Samples are stamped late by up to some hundred cycles, so a shorter span shows no rate.
const MIN_CYCLES: i64 = 10_000;

/// A sink that keeps what the invariants of a thread trace need, and no records.
#[derive(Clone, Debug, Default)]
pub struct TraceChecker {
    hertz: Option<u64>,
    /// The first and the latest clock sample.
    span: Option<(Realtime, Realtime)>,
    backwards: Examples,
    traced_units: BTreeSet<u8>,
    counted_units: BTreeSet<u8>,
}

impl TraceChecker {
    /// The findings about the trace at `path`.
    pub fn findings(&self, path: &Path) -> Vec<Finding> {
        let mut backwards = self.backwards.clone().finding(&REALTIME, |count| {
            format!("the realtime clock runs backwards at {}", counted(count, "sample"))
        });
        // Sound samples do that too: in joined buffers, and when gfx11's 36 bits wrap.
        backwards.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
        let findings = [backwards.or_else(|| self.rate()), self.counters()];
        findings.into_iter().flatten().map(|finding| finding.in_file(path)).collect()
    }

    fn add_clock(&mut self, sample: Realtime) {
        let (first, latest) = self.span.unwrap_or((sample, sample));
        let cycles = sample.shader_clock.cmp(&latest.shader_clock);
        if cycles.is_ne() && sample.realtime_clock.cmp(&latest.realtime_clock) == cycles.reverse() {
            self.backwards.add(|| {
                let show =
                    |it: Realtime| format!("{} at cycle {}", it.realtime_clock, it.shader_clock);
                format!("{}, then {}", show(latest), show(sample))
            });
        }
        self.span = Some((first, sample));
    }

    fn rate(&self) -> Option<Finding> {
        let (first, last) = self.span?;
        let cycles = last.shader_clock.saturating_sub(first.shader_clock);
        let ticks = last.realtime_clock.saturating_sub(first.realtime_clock);
        let hertz = self.hertz.unwrap_or(USUAL_HERTZ);
        let is_too_fast = cycles as f64 * hertz as f64 >= MAX_SHADER_HERTZ * ticks as f64;
        (cycles >= MIN_CYCLES && is_too_fast).then(|| {
            let ticks = counted(ticks, "tick");
            REALTIME.finding(format!(
                "the shader clock is at 10 GHz or more: {cycles} cycles take {ticks} of {hertz} Hz"
            ))
        })
    }

    /// Other units send counters too, unless `--att-perfcounter-target-only` is given.
    fn counters(&self) -> Option<Finding> {
        let (target, other) = self.traced_units.first().zip(self.counted_units.first())?;
        self.traced_units.is_disjoint(&self.counted_units).then(|| {
            COUNTER_UNIT.finding(format!(
                "compute unit {other} sends counters, and the traced unit {target} sends none"
            ))
        })
    }
}

impl Sink for TraceChecker {
    fn accept(&mut self, batch: Batch<'_>) {
        match batch {
            Batch::Realtime(samples) => samples.iter().for_each(|sample| self.add_clock(*sample)),
            Batch::RealtimeFrequency(hertz @ 1..) => self.hertz = Some(hertz),
            Batch::Wave(wave) => _ = self.traced_units.insert(wave.cu),
            Batch::PerfEvents(events) => self.counted_units.extend(events.iter().map(|it| it.cu)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use rocprof_oracle_records::{PerfEvent, Wave};

    use super::*;

    fn messages(checker: &TraceChecker, rule: &str) -> String {
        let findings = checker.findings(Path::new("a.att"));
        assert!(findings.iter().all(|finding| finding.rule == rule));
        findings.iter().map(|it| format!("{}: {}", it.severity, it.message)).collect()
    }

    /// What is said of clock samples that are a million cycles apart.
    fn clock(ticks: &[u64]) -> String {
        let cycles = (0..).step_by(1_000_000).zip(ticks);
        let samples =
            cycles.map(|(shader_clock, &realtime_clock)| Realtime { shader_clock, realtime_clock });
        let mut checker = TraceChecker::default();
        checker.accept(Batch::Realtime(&Vec::from_iter(samples)));
        messages(&checker, REALTIME.id)
    }

    #[test]
    fn realtime_rises_and_gives_a_shader_clock_under_10_ghz() {
        assert_eq!(clock(&[0, 50_000, 100_000]), "");
        assert!(clock(&[0, 50_000, 40_000]).starts_with("warning: the realtime clock runs back"));
        assert!(clock(&[0, 10_000]).starts_with("error: the shader clock is at 10 GHz"));
        assert!(clock(&[7, 7]).contains("take 0 ticks"));
    }

    #[test]
    fn the_traced_unit_sends_counters_if_any_does() {
        let from = |units: &[u8]| {
            let events = units.iter().map(|&cu| PerfEvent { cu, ..PerfEvent::default() });
            let mut checker = TraceChecker::default();
            checker.accept(Batch::Wave(&Wave { cu: 1, ..Wave::default() }));
            checker.accept(Batch::PerfEvents(&Vec::from_iter(events)));
            messages(&checker, COUNTER_UNIT.id)
        };
        assert_eq!([from(&[]), from(&[0, 1])], ["", ""]);
        assert!(from(&[0]).contains("the traced unit 1 sends none"));
    }
}
