//! A record's times.

use rocprof_oracle_files::file_name;
use rocprof_oracle_formats::{Category, Format, TrackSample};

use super::{Record, quoted};
use crate::role::Role;
use crate::rules::{COUNTER_VALUE, IMPOSSIBLE_TIME, NO_DURATION, OUTSIDE_LIFETIME};
use crate::violations::{Defect, Excuse, Violations};

/// How far a GPU's time may be off the host's, in nanoseconds. 209,100 was seen on a sound machine.
pub(crate) const CLOCK_SKEW: u64 = 1_000_000;
/// No skew and no slow shutdown explains this much.
const FAR_OUTSIDE: u64 = 1_000_000_000;
/// Times count from boot, so one from here on is a negative number.
const WRAPPED: u64 = 1 << 63;
/// The Perfetto writer of 2024 opens every track of copied bytes 5 µs before time 0.
const WRAPPED_TRACK_START: u64 = 5000_u64.wrapping_neg();

const ZERO: Defect = Defect::new(&IMPOSSIBLE_TIME, "a time is 0");
const NEGATIVE: Defect = Defect::new(&IMPOSSIBLE_TIME, "a time has wrapped");

pub(super) fn check(record: &mut Record) {
    let Some((start, end)) = record.event.start.zip(record.event.end) else { return };
    let defect = match (record.role, start, end) {
        (Role::Kernel, 0, 0) => Some(
            Defect::new(&IMPOSSIBLE_TIME, "both times are 0").unless(Excuse::StreamingCounters),
        ),
        // ROCm 6.2 gives counters no times.
        (Role::Counters, 0, 0) => Some(ZERO.warning().unless(Excuse::UnknownToConvert)),
        _ if start == 0 || end == 0 => Some(ZERO),
        _ if start.max(end) >= WRAPPED => Some(NEGATIVE),
        _ => against_lifetime(record, start, end),
    };
    let defect = defect.or_else(|| without_duration(record).filter(|_| start == end));
    if let Some(defect) = defect {
        let lifetime = record.tables.init_time.zip(record.tables.fini_time);
        let life = lifetime.map(|(init, fini)| format!("; its process, from {init} to {fini}"));
        record.add(defect, format_args!("runs from {start} to {end}{}", life.unwrap_or_default()));
    }
}

fn against_lifetime(record: &Record, start: u64, end: u64) -> Option<Defect> {
    let early = record.tables.init_time.map_or(0, |init| init.saturating_sub(start));
    let late = record.tables.fini_time.map_or(0, |fini| end.saturating_sub(fini));
    let is_gpu_time =
        matches!(record.role, Role::Kernel | Role::Counters | Role::Copy | Role::Sample);
    let (distance, what) = (early.max(late), "a time is outside the life of the process");
    match distance {
        // Nothing shows that every release maps the times of samples to the host's clock.
        FAR_OUTSIDE.. if record.role != Role::Sample => Some(Defect::new(&IMPOSSIBLE_TIME, what)),
        1.. if !is_gpu_time || distance > CLOCK_SKEW => Some(Defect::new(&OUTSIDE_LIFETIME, what)),
        _ => None,
    }
}

/// What it would be for this record to take no time.
fn without_duration(record: &Record) -> Option<Defect> {
    let defect = Defect::new(&NO_DURATION, "the end is the start");
    match record.role {
        // Perfetto's writers shorten kernels that overlap.
        Role::Kernel if record.format != Format::Perfetto => Some(defect),
        Role::Kernel | Role::Counters | Role::Copy | Role::Allocation | Role::Scratch => {
            Some(defect.warning())
        }
        _ => None,
    }
}

pub(crate) fn check_track_sample(sample: &TrackSample, violations: &mut Violations) {
    let is_bytes = sample.category != Some(Category::CounterCollection);
    let defect = match sample.time {
        0 => ZERO,
        WRAPPED_TRACK_START if sample.value == 0.0 => {
            Defect::new(&IMPOSSIBLE_TIME, "a track's opening 0 has a wrapped time").warning()
        }
        WRAPPED.. => NEGATIVE,
        _ if is_bytes && sample.value < 0.0 => {
            Defect::new(&COUNTER_VALUE, "a number of bytes is negative").warning()
        }
        _ => return,
    };
    let file = violations.file.clone();
    violations.add(defect, Role::Track, || {
        let file = file.as_deref().map(file_name).unwrap_or_default();
        let TrackSample { position, track, value, time, .. } = sample;
        format!("{file}, {position}: {} is {value} at {time}", quoted(track))
    });
}
