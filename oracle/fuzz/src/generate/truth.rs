//! What really happened in a generated execution, and how records are held against it.

use rocprof_oracle_records::{Category, Instruction, Occupancy, Pc, Records, ShaderData, Wave};
use rocprof_oracle_sqtt::Profile;
use serde::{Deserialize, Serialize};

use super::blind_spot::{Aspect, BlindSpot};
use crate::invariants::Breach;

/// What a decoder must find in a generated execution.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Truth {
    pub(super) waves: Vec<TrueWave>,
    pub(super) occupancy: Vec<Occupancy>,
    pub(super) shaderdata: Vec<ShaderData>,
    pub(super) blind_spots: Vec<BlindSpot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TrueWave {
    /// `cu`, `simd` and `wave_id`.
    pub(super) place: (u8, u8, u8),
    pub(super) begin_time: i64,
    pub(super) end_time: i64,
    pub(super) path: Vec<Step>,
}

/// An instruction that a wave ran.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub(super) pc: Pc,
    /// It has no packet of its own, so a decoder need not give it a record.
    pub(super) optional: bool,
}

impl Truth {
    /// Whether a decoder of this profile can be expected to get `aspect` right. Releases before
    /// 0.1.6 have faults of time and place that touch almost every trace.
    pub(crate) fn binds(&self, aspect: Aspect, profile: Profile) -> bool {
        profile >= Profile::V0_1_6
            && !self.blind_spots.iter().any(|spot| spot.hides(aspect, profile))
    }

    /// The first thing in `records` that is not true.
    pub(crate) fn check(&self, records: &Records, profile: Profile) -> Result<(), Breach> {
        if !self.binds(Aspect::Waves, profile) {
            return Ok(());
        }
        let common_fields = |record: &Occupancy| {
            let Occupancy { time, cu, simd, wave_id, start, pc, .. } = *record;
            Occupancy { time, cu, simd, wave_id, start, pc, ..Occupancy::default() }
        };
        same_records("occupancy", &self.occupancy, records.occupancy.iter().map(common_fields))?;
        same_records("shaderdata", &self.shaderdata, records.shaderdata.iter().copied())?;
        if records.waves.len() != self.waves.len() {
            let (ran, found) = (self.waves.len(), records.waves.len());
            return Err(Breach {
                what: "waves",
                message: format!("{ran} waves ran, but {found} are reported"),
            });
        }
        self.waves.iter().try_for_each(|truth| self.check_wave(truth, records, profile))
    }

    fn check_wave(
        &self,
        truth: &TrueWave,
        records: &Records,
        profile: Profile,
    ) -> Result<(), Breach> {
        let TrueWave { place, begin_time, end_time, .. } = *truth;
        let breach = |what, problem: String| Breach::of_wave(what, place, begin_time, &problem);
        let is_it = |wave: &&Wave| {
            (wave.cu, wave.simd, wave.wave_id) == place && wave.begin_time == begin_time
        };
        let Some(wave) = records.waves.iter().find(is_it) else {
            return Err(breach("begin_time", "is not reported".into()));
        };
        // From 0.1.7 a gfx9 wave ends with the four cycles of its last packet.
        let end_time =
            end_time + if records.gfxip == [9] && profile >= Profile::V0_1_7 { 4 } else { 0 };
        if wave.end_time != end_time {
            return Err(breach("end_time", format!("ended at {end_time}, not {}", wave.end_time)));
        }
        if !self.binds(Aspect::Pcs, profile) {
            return Ok(());
        }
        follow(&truth.path, &wave.instructions).map_err(|problem| breach("pc", problem))
    }
}

fn follow(path: &[Step], instructions: &[Instruction]) -> Result<(), String> {
    let mut records = (instructions.iter().enumerate())
        .filter(|(_, record)| record.category() != Category::CONTEXT)
        .peekable();
    for step in path {
        if records.next_if(|(_, record)| record.pc == step.pc).is_none() && !step.optional {
            return Err(match records.peek() {
                Some((index, record)) => {
                    format!("ran {}, but instruction {index} is {record:?}", step.pc)
                }
                None => format!("ran {}, which has no record", step.pc),
            });
        }
    }
    match records.next() {
        Some((index, record)) => Err(format!("never ran instruction {index}: {record:?}")),
        None => Ok(()),
    }
}

fn same_records<T: Copy + Ord + std::fmt::Debug>(
    what: &'static str,
    expected: &[T],
    found: impl Iterator<Item = T>,
) -> Result<(), Breach> {
    let (mut expected, mut found) = (expected.to_vec(), found.collect::<Vec<_>>());
    expected.sort_unstable();
    found.sort_unstable();
    let same = expected.iter().zip(&found).take_while(|(a, b)| a == b).count();
    let problem = match (expected.get(same), found.get(same)) {
        (None, None) => return Ok(()),
        (Some(expected), None) => format!("{expected:?} is not reported"),
        (None, Some(found)) => format!("{found:?} never happened"),
        (Some(expected), Some(found)) => format!("expected {expected:?}, found {found:?}"),
    };
    Err(Breach { what, message: problem })
}
