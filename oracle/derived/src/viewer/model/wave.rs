//! A wave's file, `se<n>_sm<simd>_sl<slot>_wv<number>.json`.

use std::{fmt, vec};

use rocprof_oracle_records::{Pc, Wave};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::waits::Wait;

/// Names a wave by its slot, and by how many waves with a file came before it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WaveName {
    pub(crate) shader_engine: u32,
    pub(crate) simd: u32,
    pub(crate) slot: u32,
    pub(crate) number: u32,
}

impl WaveName {
    /// The keys that lead to the wave in `filenames.json`.
    pub(crate) fn keys(self) -> [u32; 4] {
        [self.shader_engine, self.simd, self.slot, self.number]
    }
}

impl fmt::Display for WaveName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { shader_engine, simd, slot, number } = self;
        write!(f, "se{shader_engine}_sm{simd}_sl{slot}_wv{number}.json")
    }
}

/// How many waves of each slot have a file so far.
#[derive(Debug, Default)]
pub(crate) struct WaveNames(FxHashMap<(u32, u8, u8), u32>);

impl WaveNames {
    /// The name of the next wave, unless the wave did too little to get a file.
    pub(crate) fn next(&mut self, shader_engine: u32, wave: &Wave) -> Option<WaveName> {
        if wave.instructions.is_empty() && wave.timeline.len() < 3 {
            return None;
        }
        let count = self.0.entry((shader_engine, wave.simd, wave.wave_id)).or_default();
        *count += 1;
        let (simd, slot) = (wave.simd.into(), wave.wave_id.into());
        Some(WaveName { shader_engine, simd, slot, number: *count - 1 })
    }
}

/// Time, category, stall, duration, and line of `code.json`.
pub(crate) type InstructionRow = [i64; 5];
/// State and duration.
pub(crate) type TimelineRow = [i64; 2];

/// A wave file that was read.
pub(crate) type StoredWave = WaveFile<vec::IntoIter<InstructionRow>, vec::IntoIter<TimelineRow>>;

/// The lists are iterators, so that a decoded wave is not copied. rocprofv3 writes every key.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(serialize = "WaveBody<I, T>: Serialize"))]
#[serde(bound(deserialize = "WaveBody<I, T>: Deserialize<'de>"))]
pub(crate) struct WaveFile<I, T> {
    pub(crate) duration: Option<i64>,
    pub(crate) name: Option<String>,
    pub(crate) num_insts: Option<i64>,
    pub(crate) num_stitched: Option<i64>,
    pub(crate) wave: WaveBody<I, T>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(bound(serialize = "List<I>: Serialize, List<T>: Serialize"))]
#[serde(bound(deserialize = "List<I>: Deserialize<'de>, List<T>: Deserialize<'de>"))]
pub(crate) struct WaveBody<I, T> {
    pub(crate) begin: i64,
    pub(crate) cu: i64,
    pub(crate) end: i64,
    pub(crate) id: Option<i64>,
    pub(crate) instructions: List<I>,
    pub(crate) simd: i64,
    pub(crate) slot: i64,
    pub(crate) timeline: List<T>,
    pub(crate) waitcnt: Option<Vec<Wait>>,
}

/// The file of `wave`, without its waits. `line` numbers the instructions.
pub(crate) fn wave_file(
    name: WaveName,
    wave: &Wave,
    line: impl Fn(Pc) -> i64 + Clone,
) -> WaveFile<impl Iterator<Item = InstructionRow> + Clone, impl Iterator<Item = TimelineRow> + Clone>
{
    let instructions = wave.instructions.iter().map(move |r| {
        [r.time, r.category().0.into(), r.stall().into(), r.duration.into(), line(r.pc)]
    });
    let timeline = wave.timeline.iter().map(|entry| [entry.state.0.into(), entry.duration.into()]);
    // `num_stitched` counts the instructions without a PC too.
    let count = Some(wave.instructions.len() as i64);
    WaveFile {
        duration: Some(wave.end_time.wrapping_sub(wave.begin_time)),
        name: Some(format!("SE{}", name.shader_engine)),
        num_insts: count,
        num_stitched: count,
        wave: WaveBody {
            begin: wave.begin_time,
            cu: wave.cu.into(),
            end: wave.end_time,
            id: Some(name.number.into()),
            instructions: List(instructions),
            simd: wave.simd.into(),
            slot: wave.wave_id.into(),
            timeline: List(timeline),
            waitcnt: None,
        },
    }
}

/// rocprofv3 writes an empty list as `null`.
#[derive(Debug)]
pub(crate) struct List<I>(pub(crate) I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.clone().next() {
            Some(_) => serializer.collect_seq(self.0.clone()),
            None => serializer.serialize_none(),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<vec::IntoIter<T>> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<Vec<T>>::deserialize(deserializer)?.unwrap_or_default().into_iter()))
    }
}
