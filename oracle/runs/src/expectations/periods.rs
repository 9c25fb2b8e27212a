//! `[collection]`: calls start only within the periods of `--collection-period`.
//!
//! No format records when the profiler's timer began. So the calls of a process pass if there is
//! any such time that puts them all within the periods.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Name, peek};
use serde::Deserialize;

use super::passes::Execution;
use super::records::{is_call, original_files, read_most_exact};
use crate::{Run, rules};

/// Each is a place where the first call may lie, and all are tried.
const MAX_WINDOWS: u64 = 1000;
/// About 100 days, so that no sum of times overflows.
const MAX_NANOSECONDS: f64 = 1e16;
/// Start times are kept to this part of the tolerance, so that memory does not grow with the calls.
const STEPS_PER_TOLERANCE: i128 = 8;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Keys")]
pub(super) struct Collection {
    periods: Vec<Period>,
    /// In nanoseconds, as are all times here.
    tolerance: i128,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    periods: Vec<String>,
    #[serde(default)]
    unit: Unit,
    #[serde(default = "default_tolerance_ms")]
    tolerance_ms: f64,
}

/// The profiler's timer sleeps, and is late by a little more with each period.
fn default_tolerance_ms() -> f64 {
    20.0
}

/// The values of rocprofv3's `--collection-period-unit`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Hour,
    Min,
    #[default]
    Sec,
    Msec,
    Usec,
    Nsec,
}

impl Unit {
    fn nanoseconds(self, amount: f64) -> Option<i128> {
        let size = match self {
            Self::Hour => 3600e9,
            Self::Min => 60e9,
            Self::Sec => 1e9,
            Self::Msec => 1e6,
            Self::Usec => 1e3,
            Self::Nsec => 1.0,
        };
        (0.0..MAX_NANOSECONDS).contains(&(amount * size)).then_some((amount * size) as i128)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Period {
    delay: i128,
    duration: i128,
    /// 0 is without end.
    repeat: u64,
}

impl Period {
    fn parse(text: &str, unit: Unit) -> Option<Self> {
        let [delay, duration, repeat] = Vec::from_iter(text.split(':'))[..] else { return None };
        let time = |text: &str| unit.nanoseconds(text.trim().parse().ok()?);
        let duration = time(duration).filter(|duration| *duration > 0)?;
        Some(Self { delay: time(delay)?, duration, repeat: repeat.trim().parse().ok()? })
    }
}

impl TryFrom<Keys> for Collection {
    type Error = String;

    fn try_from(keys: Keys) -> Result<Self, String> {
        let parse = |text: &String| {
            Period::parse(text, keys.unit)
                .ok_or_else(|| format!("`{text}` is not DELAY:DURATION:REPEAT, such as 1:0.5:3"))
        };
        let periods: Vec<_> = keys.periods.iter().map(parse).collect::<Result<_, _>>()?;
        let windows = periods.iter().map(|it| it.repeat.max(1)).fold(0, u64::saturating_add);
        if !(1..=MAX_WINDOWS).contains(&windows) {
            return Err(format!("`periods` must repeat from 1 to {MAX_WINDOWS} times in all"));
        }
        let tolerance = Unit::Msec.nanoseconds(keys.tolerance_ms);
        Ok(Self { periods, tolerance: tolerance.ok_or("`tolerance_ms` is out of range")? })
    }
}

/// A first and a last time, counted from when the timer began.
type Span = (i128, i128);

impl Collection {
    pub(super) fn check(&self, execution: &Execution<Run>) -> Vec<Finding> {
        const EXPECTED: &str = "expected calls only within the collection periods";
        let step = (self.tolerance / STEPS_PER_TOLERANCE).max(1);
        let (mut findings, mut has_calls) = (Vec::new(), false);
        for run in &execution.runs {
            let mut starts = BTreeMap::<_, BTreeSet<i128>>::new();
            has_calls |= read_most_exact(run, is_call, |event, _| {
                let process = (event.pid, event.guid.as_ref().map(Name::digest));
                let start = event.start.map(|start| i128::from(start) / step * step);
                starts.entry(process).or_default().extend(start);
            });
            let files = original_files(run).iter();
            let processes: Vec<_> =
                files.flat_map(|it| peek(&it.path, it.format).processes).collect();
            for ((pid, _), starts) in starts {
                let of_process = processes.iter().filter(|process| process.pid == pid);
                let born = of_process.filter_map(|process| process.init_time).min();
                findings.extend(self.first_misfit(&starts, born.map(i128::from)).map(|misfit| {
                    let after = (misfit - starts.first().unwrap_or(&misfit)) as f64 / 1e6;
                    let process = pid.map_or("the process".into(), |pid| format!("process {pid}"));
                    let message = format!(
                        "{EXPECTED}, but {process} has one outside them, {after:.1} ms after its first"
                    );
                    rules::EXPECTED_PERIOD.finding(message).in_file(run.name())
                }));
            }
        }
        if !has_calls {
            let message = format!("{EXPECTED}, but {} has no call", execution.scope());
            findings.push(rules::EXPECTED_PERIOD.finding(message));
        }
        findings
    }

    /// The first of `starts` that no beginning of the timer explains together with those before it.
    /// The timer did not begin before the process was `born`.
    fn first_misfit(&self, starts: &BTreeSet<i128>, born: Option<i128>) -> Option<i128> {
        let first = *starts.first()?;
        let once_through = |it: &Period| (it.delay + it.duration) * i128::from(it.repeat.max(1));
        let whole: i128 = self.periods.iter().map(once_through).sum();
        let latest = born.map_or(whole, |born| whole.min(first - born + self.tolerance));
        let mut places_of_first = vec![(-self.tolerance, latest)];
        starts.iter().copied().find(|start| {
            let offset = start - first;
            let mut narrowed = Vec::<Span>::new();
            for (from, to) in &places_of_first {
                for (from, to) in self.collecting_within((from + offset, to + offset)) {
                    match narrowed.last_mut().filter(|last| last.1 >= from - offset) {
                        Some(last) => last.1 = last.1.max(to - offset),
                        None => narrowed.push((from - offset, to - offset)),
                    }
                }
            }
            places_of_first = narrowed;
            places_of_first.is_empty()
        })
    }

    /// The parts of a span in which the profiler collects, give or take the tolerance.
    fn collecting_within(&self, (from, to): Span) -> Vec<Span> {
        let (mut parts, mut begin) = (Vec::new(), 0);
        for Period { delay, duration, repeat } in &self.periods {
            let cycle = delay + duration;
            // A pause that the tolerance covers is none, however often it comes.
            let (stride, repeats) = match i128::from(*repeat) {
                0 if *delay <= 2 * self.tolerance => (i128::from(u64::MAX), 1),
                0 => (cycle, i128::MAX),
                repeats => (cycle, repeats),
            };
            let first = ((from - self.tolerance - begin) / stride - 1).max(0);
            let last = ((to + self.tolerance - begin) / stride).min(repeats - 1);
            for start in (first..=last).map(|index| begin + index * stride) {
                let (open, close) =
                    (start + delay - self.tolerance, start + stride + self.tolerance);
                parts.extend(Some((open.max(from), close.min(to))).filter(|part| part.0 <= part.1));
            }
            if *repeat == 0 {
                break;
            }
            begin += cycle * repeats;
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn misfit(periods: &[&str], starts: &[i128], born: Option<i128>) -> Option<i128> {
        let periods = periods.iter().map(|text| Period::parse(text, Unit::Nsec).unwrap()).collect();
        Collection { periods, tolerance: 2 }.first_misfit(&starts.iter().copied().collect(), born)
    }

    #[test]
    fn calls_fit_if_any_beginning_of_the_timer_explains_them() {
        let periods = ["0:100:1", "100:100:2"];
        assert_eq!(misfit(&periods, &[5000, 5100, 5200, 5300, 5499], None), None);
        assert_eq!(misfit(&periods, &[5000, 5050, 5100, 5150], None), Some(5150));
        assert_eq!(misfit(&periods, &[5000, 5100, 5600], None), Some(5600));
        // The workload was idle until late in the second period.
        assert_eq!(misfit(&periods, &[5000, 5110, 5200], None), None);
    }

    #[test]
    fn a_period_without_end_keeps_its_rhythm() {
        assert_eq!(misfit(&["100:100:0"], &[0, 50, 100, 200_050], None), None);
        assert_eq!(misfit(&["100:100:0"], &[0, 50, 100, 200_150], None), Some(200_150));
        assert_eq!(misfit(&["0:1:0"], &[0, 7, 1 << 60], None), None);
    }

    #[test]
    fn the_first_delay_counts_from_no_earlier_than_the_process() {
        assert_eq!(misfit(&["100:100:1"], &[5000], Some(4900)), None);
        assert_eq!(misfit(&["100:100:1"], &[5000], Some(4950)), Some(5000));
    }
}
