//! What holds for the records of any orderly trace, whatever program made it.

use rocprof_oracle_records::{Occupancy, Records, Wave};

/// The most by which a wave's end may follow its occupancy record: one step of gfx9's clock.
const END_SLACK: i64 = 4;

/// A way in which one decoder's records are wrong in themselves.
#[derive(Clone, Debug)]
pub(crate) struct Breach {
    /// The part of the signature that tells it from others.
    pub(crate) what: &'static str,
    pub(crate) message: String,
}

impl Breach {
    /// `place` is the wave's `cu`, `simd` and `wave_id`.
    pub(crate) fn of_wave(
        what: &'static str,
        place: (u8, u8, u8),
        begin: i64,
        problem: &str,
    ) -> Self {
        let (cu, simd, slot) = place;
        Self {
            what,
            message: format!(
                "the wave of cu {cu} simd {simd} slot {slot}, begun at {begin}, {problem}"
            ),
        }
    }
}

pub(crate) fn check(records: &Records) -> Result<(), Breach> {
    waves_match_occupancy(records)?;
    timelines_add_up(records)?;
    time_runs_forwards(records)
}

/// Each wave begins and ends where its slot's occupancy records say.
fn waves_match_occupancy(records: &Records) -> Result<(), Breach> {
    records.waves.iter().try_for_each(|wave| {
        let in_slot = |record: &&Occupancy| {
            (record.cu, record.simd, record.wave_id) == (wave.cu, wave.simd, wave.wave_id)
        };
        let has = |start, times: std::ops::RangeInclusive<i64>| {
            let mut candidates = records.occupancy.iter().filter(in_slot);
            candidates.any(|record| record.start == start && times.contains(&(record.time as i64)))
        };
        if !has(true, wave.begin_time..=wave.begin_time) {
            return Err(breach("occupancy", wave, "has no occupancy record of its start".into()));
        }
        if !has(false, wave.end_time.saturating_sub(END_SLACK)..=wave.end_time) {
            return Err(breach(
                "occupancy",
                wave,
                format!("has no occupancy record of its end at {}", wave.end_time),
            ));
        }
        Ok(())
    })
}

/// A wave's states fill its life. One that ran no instruction may have none.
fn timelines_add_up(records: &Records) -> Result<(), Breach> {
    records.waves.iter().filter(|wave| !wave.instructions.is_empty()).try_for_each(|wave| {
        let sum: i64 = wave.timeline.iter().map(|entry| i64::from(entry.duration)).sum();
        match wave.end_time.saturating_sub(wave.begin_time) {
            life if life == sum => Ok(()),
            life => Err(breach(
                "timeline",
                wave,
                format!("lasts {life} cycles, but its states add up to {sum}"),
            )),
        }
    })
}

/// Nothing lasts less than no time, and instructions come in order within their wave's life.
fn time_runs_forwards(records: &Records) -> Result<(), Breach> {
    for wave in &records.waves {
        let backwards = |problem| Err(breach("time", wave, problem));
        if let Some(entry) = wave.timeline.iter().find(|entry| entry.duration < 0) {
            return backwards(format!("is in {} for {} cycles", entry.state, entry.duration));
        }
        let mut earliest = wave.begin_time;
        for (index, instruction) in wave.instructions.iter().enumerate() {
            if instruction.duration < 0 || !(earliest..=wave.end_time).contains(&instruction.time) {
                return backwards(format!(
                    "has instruction {index} outside {earliest} to {}: {instruction:?}",
                    wave.end_time
                ));
            }
            earliest = instruction.time;
        }
    }
    Ok(())
}

fn breach(what: &'static str, wave: &Wave, problem: String) -> Breach {
    Breach::of_wave(what, (wave.cu, wave.simd, wave.wave_id), wave.begin_time, &problem)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::decoded_execution;

    #[test]
    fn each_planted_defect_breaks_its_invariant() {
        let (_, sound) = decoded_execution();
        assert!(check(&sound).is_ok());
        type Defect = (fn(&mut Wave), &'static str);
        let defects: [Defect; 6] = [
            (|wave| wave.begin_time -= 1, "occupancy"),
            (|wave| wave.end_time += 1000, "occupancy"),
            (|wave| wave.timeline[0].duration += 1, "timeline"),
            (|wave| wave.instructions.reverse(), "time"),
            (|wave| wave.instructions[0].duration = -1, "time"),
            (
                |wave| {
                    wave.timeline[1].duration += wave.timeline[0].duration + 1;
                    wave.timeline[0].duration = -1;
                },
                "time",
            ),
        ];
        for (plant, expected) in defects {
            let mut records = sound.clone();
            plant(&mut records.waves[0]);
            assert_eq!(check(&records).unwrap_err().what, expected);
        }
    }
}
