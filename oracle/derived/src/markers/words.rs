//! The shaderdata of one capture, sorted by slot, and the launches that say which kernel wrote it.

use std::io;
use std::path::{Path, PathBuf};

use rocprof_oracle_findings::Finding;
use rocprof_oracle_records::{Batch, ShaderData, Sink};
use rustc_hash::FxHashMap;

use super::block::{AddressTrace, Slot};
use super::code_objects::{Funcmaps, Kernel};
use super::faults::Faults;
use super::funcmap::Funcmap;
use super::parser::{Parser, Word};
use super::spool::{Bucket, Spool};

/// A time and a word.
const PIECE_BYTES: usize = 12;

/// All shaderdata of one capture. It is kept in a scratch file once there is much of it.
#[derive(Debug, Default)]
pub struct Words {
    path: PathBuf,
    records: u64,
    spool: Spool<Slot, SlotTimes>,
    /// The time and the kernel number of each launch.
    launches: FxHashMap<Slot, Vec<(i64, u64)>>,
    pub(super) kernels: FxHashMap<u64, Kernel>,
}

#[derive(Debug, Default)]
struct SlotTimes {
    /// Time and number of the slot's earliest record.
    earliest: Option<(i64, u64)>,
    latest: i64,
    out_of_order: bool,
}

impl Words {
    /// No words yet. Findings will name `path`.
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// A sink for the decode of one shader engine's trace.
    pub(super) fn sink(&mut self, shader_engine: u32) -> impl Sink + '_ {
        let slot = move |cu, simd, wave| Slot { shader_engine, cu, simd, wave };
        move |batch: Batch<'_>| match batch {
            Batch::ShaderData(records) => {
                for r in records {
                    self.add(slot(r.cu, r.simd, r.wave_id), r.time, r.value as u32, r.flags);
                }
            }
            Batch::Occupancy(records) => {
                for r in records.iter().filter(|record| record.start) {
                    let id = r.pc.code_object;
                    self.add_launch(slot(r.cu, r.simd, r.wave_id), r.time.cast_signed(), id);
                    self.kernels.insert(id, Kernel::InCodeObject(id));
                }
            }
            _ => {}
        }
    }

    /// How many shaderdata records were added.
    pub fn records(&self) -> u64 {
        self.records
    }

    pub(super) fn add(&mut self, slot: Slot, time: i64, value: u32, flags: u8) {
        self.records += 1;
        if flags & ShaderData::PRIVILEGED != 0 {
            return;
        }
        let arrival = (time, self.records);
        self.spool.append(slot, |times, bytes| {
            times.out_of_order |= times.earliest.is_some() && time < times.latest;
            times.earliest = Some(times.earliest.map_or(arrival, |first| first.min(arrival)));
            times.latest = time;
            bytes.extend(time.to_le_bytes());
            bytes.extend(value.to_le_bytes());
        });
    }

    pub(super) fn add_launch(&mut self, slot: Slot, time: i64, kernel: u64) {
        self.launches.entry(slot).or_default().push((time, kernel));
    }

    /// Gives `emit` every address trace: slot by slot, in the order of their first words, and by
    /// time within a slot. Returns what was wrong with the markers.
    pub fn extract(
        &self,
        funcmaps: &Funcmaps,
        emit: &mut dyn FnMut(&AddressTrace<'_>) -> io::Result<()>,
    ) -> io::Result<Vec<Finding>> {
        let mut slots = self.spool.buckets()?;
        slots.sort_by_key(|(_, times, _)| times.earliest);
        let mut faults = Faults::default();
        for (&slot, times, bucket) in slots {
            let launches = self.launches_in(slot, funcmaps);
            let mut parser = Parser::new(slot, funcmaps, &mut faults);
            let mut launch = 0;
            self.by_time(bucket, times, |(time, value)| {
                while launches.get(launch + 1).is_some_and(|next| next.0 <= time) {
                    launch += 1;
                }
                parser.push(Word { time, value, launch, map: launches[launch].1 }, emit)
            })?;
            parser.finish(emit)?;
        }
        Ok(faults.findings(&self.path))
    }

    /// The time and the funcmap of each wave of `slot`; at least one.
    fn launches_in<'a>(&self, slot: Slot, funcmaps: &'a Funcmaps) -> Vec<(i64, &'a Funcmap)> {
        let Some(launches) = self.launches.get(&slot) else { return vec![(0, funcmaps.of(None))] };
        let mut launches: Vec<_> = (launches.iter())
            .map(|(time, kernel)| (*time, funcmaps.of(self.kernels.get(kernel))))
            .collect();
        launches.sort_by_key(|&(time, _)| time);
        launches
    }

    fn by_time(
        &self,
        bucket: &Bucket,
        times: &SlotTimes,
        mut take: impl FnMut((i64, u32)) -> io::Result<()>,
    ) -> io::Result<()> {
        if !times.out_of_order {
            return self.spool.read(bucket, |part| pieces(part).try_for_each(&mut take));
        }
        let mut words = Vec::new();
        self.spool.read(bucket, |part| {
            words.extend(pieces(part));
            Ok(())
        })?;
        words.sort_by_key(|&(time, _)| time);
        words.into_iter().try_for_each(take)
    }
}

fn pieces(part: &[u8]) -> impl Iterator<Item = (i64, u32)> {
    (part.as_chunks::<PIECE_BYTES>().0.iter()).map(|&[time @ .., a, b, c, d]| {
        (i64::from_le_bytes(time), u32::from_le_bytes([a, b, c, d]))
    })
}
