//! Waves that start, end, and are saved and restored, anywhere in the shader engine.

use rocprof_oracle_records::Pc;

use super::Engine;
use crate::Cause;
use crate::packet::Kind;
use crate::profile::Switch;
use crate::waves::registers::Pipe;
use crate::waves::wave::{Launch, Place};

/// The entry point of the wave in each place of the engine.
#[derive(Default)]
pub(super) struct Running(Vec<Option<Pc>>);

impl Running {
    #[inline(always)]
    fn at(&mut self, place: Place) -> &mut Option<Pc> {
        // The slot comes first, so that the list grows only as far as a kernel fills its units.
        let unit = usize::from(place.cu >> 7 << 5 | place.cu & 31);
        let index = usize::from(place.slot) << 8 | unit << 2 | usize::from(place.simd);
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        &mut self.0[index]
    }
}

impl Engine<'_> {
    fn is_traced(&self, place: Place) -> bool {
        (place.cu, place.simd) == self.traced
    }

    #[inline(always)]
    pub(super) fn wave_start(&mut self, kind: Kind, word: u64, time: i64) -> Result<(), Cause> {
        let bits = &self.format.start;
        let (place, count) = (bits.place.of(word), bits.count.of(word));
        let (me, pipe) = (bits.me.of(word) as u8, bits.pipe.of(word) as u8);
        let mut launch = self.output.reported(|| {
            let is_ext = kind == Kind::WaveStartExt
                && bits.workgroup.max() != 0
                && word & bits.describes_lds == 0;
            let workgroup = if is_ext { bits.workgroup.of(word) as u8 } else { 0 };
            Launch { me, pipe, is_ext, workgroup, cluster: 0 }
        });
        let entry = self.registers.entry(Pipe { me, pipe });
        let codes = if self.switches.has(Switch::MoreContextCodes) { 66..90 } else { 66..76 };
        if codes.contains(&count) {
            self.switch_context(count, place, launch, time);
            return Ok(());
        }
        launch = self.output.reported(|| Launch { cluster: self.cluster.0, ..launch });
        if self.cluster.1 {
            self.cluster = (0, false);
        }

        if self.running.at(place).replace(entry).is_some()
            && self.has_unreported_loss
            && self.switches.has(Switch::LossEndsWave)
        {
            let before = time.wrapping_sub(1);
            self.output.occupancy(false, place, Launch::default(), before, Pc::UNKNOWN);
        }
        self.output.occupancy(true, place, launch, time, entry);
        if let Some(dispatches) = &mut self.dispatches {
            dispatches.wave_start(place, Pipe { me, pipe });
        }
        self.output.split_occupancy(&self.registers.code_objects);
        if self.is_traced(place) {
            let code_objects = &self.registers.code_objects;
            let is_final = self.switches.has(Switch::WavesComeLast);
            self.slots.retire(place.slot, is_final, |wave| self.output.wave(wave, code_objects))?;
            self.begin_wave(place, launch, time, entry);
        }
        Ok(())
    }

    fn begin_wave(&mut self, place: Place, launch: Launch, time: i64, entry: Pc) {
        let builder = self.slots.make_room(place.slot);
        builder.start(place, launch, time, entry);
        builder.wave.gfxip = self.architecture.gfxip();
        builder.wave.hides_barrier_wait = self.hides_barrier_wait;
    }

    /// A `wave_start` whose count is a context-switch code: it saves or restores the wave in `place`.
    #[cold]
    fn switch_context(&mut self, code: u64, place: Place, launch: Launch, time: i64) {
        let (key, is_traced) = ((place.cu, place.simd, place.slot), self.is_traced(place));
        let builder = self.slots.get(place.slot.into());
        match code {
            66 | 67 | 70 | 71 => {
                if is_traced && !builder.is_vacant() {
                    builder.save(time, self.switches);
                }
                if let Some(entry) = *self.running.at(place) {
                    self.saved.insert(key, entry);
                    self.output.occupancy(false, place, launch, time, entry);
                }
            }
            68 | 69 | 72..=75 => {
                if is_traced {
                    if builder.is_vacant() || builder.wave.has_ended {
                        self.begin_wave(place, launch, time, Pc::UNKNOWN);
                    }
                    self.slots.get(place.slot.into()).restore(time, self.switches);
                }
                let entry = self.saved.remove(&key).unwrap_or(Pc::UNKNOWN);
                *self.running.at(place) = Some(entry);
                self.output.occupancy(true, place, launch, time, entry);
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub(super) fn wave_end(&mut self, word: u64, time: i64) -> Result<(), Cause> {
        let place = self.format.end.of(word);
        if self.is_traced(place) {
            let builder = self.slots.get(place.slot.into());
            let is_kept = self.switches.has(Switch::WavesOutliveTheirEnd);
            if !builder.is_vacant() {
                builder.end(time, self.switches);
            } else if !is_kept {
                return Ok(());
            }
            if !is_kept && !self.switches.has(Switch::WavesComeLast) {
                let code_objects = &self.registers.code_objects;
                self.slots
                    .retire(place.slot, false, |wave| self.output.wave(wave, code_objects))?;
            }
        }
        let entry = self.running.at(place).take().unwrap_or_else(|| {
            self.output.unseen_start(place, Launch::default());
            Pc::UNKNOWN
        });
        let launch = match self.dispatches {
            None => Launch::default(),
            Some(_) => self.leave_dispatch(place, time),
        };
        self.output.occupancy(false, place, launch, time, entry);
        Ok(())
    }

    /// Takes an ending wave out of its dispatch, and returns what its end says about its launch.
    #[inline(never)]
    fn leave_dispatch(&mut self, place: Place, time: i64) -> Launch {
        let left = self.dispatches.as_mut().and_then(|dispatches| dispatches.wave_end(place));
        let Some((Pipe { me, pipe }, ended)) = left else { return Launch::default() };
        if let Some(number) = ended {
            self.output.dispatch_end(number, Pipe { me, pipe }, time);
        }
        match self.switches.has(Switch::EndsNameTheirPipe) {
            true => self.output.reported(|| Launch { me, pipe, ..Launch::default() }),
            false => Launch::default(),
        }
    }
}
