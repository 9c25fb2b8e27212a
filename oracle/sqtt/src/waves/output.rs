//! Records on their way out, gathered into batches.

use rocprof_oracle_records::{
    Batch, Dispatch, Event, EventKind, Info, Occupancy, OtherSimd, Pc, PerfEvent, Realtime,
    ShaderData,
};

use super::code_objects::CodeObjects;
use super::registers::Pipe;
use super::wave::{Launch, Place};
use super::{Batching, Receiver, UnstitchedWave};
use crate::Cause;
use crate::profile::{Switch, Switches};

/// The size at which AMD's decoder hands a batch over.
pub(super) const BATCH: usize = 65536;
/// What the waves that an early release delivers last may hold, before they go early.
const MAX_HELD_RECORDS: usize = 4 << 20;
const MAX_CODE_OBJECTS: usize = 100_000;
/// What the waves that are open at one time may hold, which is 4 GiB.
const MAX_OPEN_RECORDS: usize = 128 << 20;

pub(super) struct Output<'a> {
    receiver: &'a mut dyn Receiver,
    switches: Switches,
    batching: Batching,
    gfxip: u64,
    pub(super) is_double_buffered: bool,
    pub(super) packets_lost: bool,
    occupancy: Vec<Occupancy>,
    /// Made-up starts of waves that ran when the trace began. The last of them goes first.
    unseen_starts: Vec<Occupancy>,
    unseen_start_time: Option<i64>,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    pub(super) realtime: Vec<Realtime>,
    pub(super) perf_events: Vec<PerfEvent>,
    held_waves: Vec<UnstitchedWave>,
    held_weight: usize,
}

/// Hands over and empties one of the lists.
macro_rules! flush {
    ($output:ident . $list:ident as $variant:ident) => {
        if !$output.$list.is_empty() {
            $output.receiver.records(Batch::$variant(&$output.$list));
            $output.$list.clear();
        }
    };
}

impl<'a> Output<'a> {
    pub(super) fn new(
        gfxip: u64,
        switches: Switches,
        batching: Batching,
        receiver: &'a mut dyn Receiver,
    ) -> Self {
        if !switches.has(Switch::WavesComeLast) {
            receiver.records(Batch::GfxIp(gfxip));
        }
        Self {
            gfxip,
            receiver,
            switches,
            batching,
            is_double_buffered: false,
            packets_lost: false,
            occupancy: Vec::new(),
            unseen_starts: Vec::new(),
            unseen_start_time: (!switches.has(Switch::UnseenStartAtFirstPacket)).then_some(0),
            shader_data: Vec::new(),
            other_simd: Vec::new(),
            realtime: Vec::new(),
            perf_events: Vec::new(),
            held_waves: Vec::new(),
            held_weight: 0,
        }
    }

    /// `launch`, if this release reports it.
    #[inline(always)]
    pub(super) fn reported(&self, launch: impl FnOnce() -> Launch) -> Launch {
        if self.switches.has(Switch::LaunchReported) { launch() } else { Launch::default() }
    }

    #[inline(always)]
    pub(super) fn occupancy(
        &mut self,
        start: bool,
        place: Place,
        launch: Launch,
        time: i64,
        pc: Pc,
    ) {
        self.occupancy.push(occupancy(start, place, launch, time, pc));
    }

    #[inline(always)]
    pub(super) fn note_packet_time(&mut self, time: i64) {
        self.unseen_start_time.get_or_insert(time);
    }

    /// Makes up the start of a wave that has ended, and returns its time.
    pub(super) fn unseen_start(&mut self, place: Place, launch: Launch) -> i64 {
        let time = self.unseen_start_time.unwrap_or(0);
        self.unseen_starts.push(occupancy(true, place, launch, time, Pc::UNKNOWN));
        time
    }

    /// At the places where AMD's decoder does so, hands over a full batch of occupancy.
    #[inline(always)]
    pub(super) fn split_occupancy(&mut self, code_objects: &CodeObjects) {
        if self.is_double_buffered && self.occupancy.len() + self.unseen_starts.len() >= BATCH {
            self.flush_occupancy(code_objects);
        }
    }

    fn flush_occupancy(&mut self, code_objects: &CodeObjects) {
        self.occupancy.splice(..0, self.unseen_starts.drain(..).rev());
        if code_objects.has_preloaded() {
            for record in &mut self.occupancy {
                let placed = code_objects.place_late(record.pc);
                if placed.code_object != 0 {
                    record.pc = placed;
                }
            }
        }
        flush!(self.occupancy as Occupancy);
    }

    #[inline(always)]
    pub(super) fn shader_data(&mut self, record: ShaderData) {
        if !self.switches.has(Switch::NoShaderDataOrRealtime) {
            self.shader_data.push(record);
        }
        if self.shader_data.len() >= BATCH {
            flush!(self.shader_data as ShaderData);
        }
    }

    #[inline(always)]
    pub(super) fn other_simd<T>(&mut self, mut items: &[T], record: impl Fn(&T) -> OtherSimd) {
        while !items.is_empty() {
            let fitting;
            (fitting, items) = items.split_at(items.len().min(BATCH - self.other_simd.len()));
            self.other_simd.extend(fitting.iter().map(&record));
            if self.other_simd.len() == BATCH {
                flush!(self.other_simd as OtherSimd);
            }
        }
    }

    pub(super) fn flush_realtime(&mut self) {
        if self.switches.has(Switch::NoShaderDataOrRealtime) {
            self.realtime.clear();
        }
        flush!(self.realtime as Realtime);
    }

    pub(super) fn event(&mut self, event: Event) {
        if self.switches.has(Switch::EventsAndDispatches) {
            let me =
                if self.switches.has(Switch::EventMeIsOneBit) { event.me & 1 } else { event.me };
            self.receiver.records(Batch::Events(&[Event { me, ..event }]));
        }
    }

    #[cold]
    pub(super) fn unknown_packet(&mut self) {
        self.receiver.unknown_packet();
    }

    /// An event of the whole shader engine.
    pub(super) fn engine_event(&mut self, kind: EventKind, time: i64) {
        self.event(Event { time, kind, ..Event::default() });
    }

    pub(super) fn code_object_event(
        &mut self,
        kind: EventKind,
        id: u64,
        pipe: Pipe,
        flags: u16,
        time: i64,
    ) {
        let (Pipe { me, pipe }, payload) = (pipe, u64::from(id as u32));
        self.event(Event { time, kind, me, pipe, flags, payload, ..Event::default() });
    }

    pub(super) fn dispatch_end(&mut self, payload: u64, Pipe { me, pipe }: Pipe, time: i64) {
        if self.switches.has(Switch::DispatchEndEvents) {
            let (kind, flags) = (EventKind::DISPATCH_END, Event::PER_PIPE);
            self.event(Event { time, kind, me, pipe, flags, payload, ..Event::default() });
        }
    }

    pub(super) fn dispatch(&mut self, dispatch: impl FnOnce() -> Dispatch) {
        if self.switches.has(Switch::EventsAndDispatches) {
            self.receiver.records(Batch::Dispatches(&[dispatch()]));
        }
    }

    pub(super) fn wave(
        &mut self,
        wave: &mut UnstitchedWave,
        code_objects: &CodeObjects,
    ) -> Result<(), Cause> {
        if !self.switches.has(Switch::WavesComeLast) {
            if !wave.has_ended || !self.switches.has(Switch::LateMarkersMissEndedWaves) {
                wave.apply_late_markers(code_objects, self.switches);
            }
            return self.receiver.wave(wave);
        }
        if !wave.wave.instructions.is_empty() {
            self.held_weight += wave.weight();
            self.held_waves.push(wave.clone());
        }
        Ok(())
    }

    fn flush_waves(&mut self, code_objects: &CodeObjects) -> Result<(), Cause> {
        self.held_weight = 0;
        self.held_waves.sort_by_key(|UnstitchedWave { wave, gfxip, .. }| match gfxip {
            9 => (wave.simd, wave.wave_id, 0),
            _ => (0, wave.wave_id, wave.begin_time),
        });
        self.held_waves.drain(..).try_for_each(|mut wave| {
            wave.apply_late_markers(code_objects, self.switches);
            self.receiver.wave(&mut wave)
        })
    }

    /// Keeps memory bounded. To be called every few thousand packets.
    pub(super) fn limit_memory(
        &mut self,
        code_objects: &CodeObjects,
        open_records: usize,
    ) -> Result<(), Cause> {
        if self.batching == Batching::Bounded {
            if self.occupancy.len() + self.unseen_starts.len() >= 2 * BATCH {
                self.flush_occupancy(code_objects);
            }
            if self.held_weight >= MAX_HELD_RECORDS {
                self.flush_waves(code_objects)?;
            }
            if self.perf_events.len() >= 2 * BATCH {
                flush!(self.perf_events as PerfEvents);
            }
            if self.realtime.len() >= 2 * BATCH {
                // The last sample may still be averaged with the next.
                let last = self.realtime.pop();
                self.flush_realtime();
                self.realtime.extend(last);
            }
        }
        if code_objects.len() > MAX_CODE_OBJECTS {
            return Err(Cause::Limit { limit: MAX_CODE_OBJECTS, what: "loaded code objects" });
        }
        if open_records > MAX_OPEN_RECORDS {
            return Err(Cause::Limit { limit: MAX_OPEN_RECORDS, what: "records in open waves" });
        }
        Ok(())
    }

    fn report_frequency(&mut self, hertz: Option<u64>) {
        if let Some(hertz @ 1..) = hertz
            && !self.switches.has(Switch::NoShaderDataOrRealtime)
        {
            self.receiver.records(Batch::RealtimeFrequency(hertz));
        }
    }

    fn report_loss(&mut self) {
        if std::mem::take(&mut self.packets_lost) {
            self.receiver.records(Batch::Info(Info::DATA_LOST));
        }
    }

    /// Hands over all that is left, in the order of AMD's decoder.
    pub(super) fn finish<'w>(
        mut self,
        registers: &super::registers::Registers,
        open_waves: impl Iterator<Item = &'w mut UnstitchedWave>,
    ) -> Result<(), Cause> {
        let mut frequency = Some(registers.realtime_frequency);
        if self.switches.has(Switch::WavesComeLast) {
            self.report_loss();
            self.receiver.records(Batch::GfxIp(self.gfxip));
            self.report_frequency(frequency.take());
        }
        if !self.switches.has(Switch::OccupancyComesLate) {
            self.flush_occupancy(&registers.code_objects);
        }
        if self.switches.has(Switch::WavesComeLast) {
            flush!(self.perf_events as PerfEvents);
        }
        self.flush_realtime();
        flush!(self.shader_data as ShaderData);
        flush!(self.other_simd as OtherSimd);
        for wave in open_waves {
            self.wave(wave, &registers.code_objects)?;
        }
        self.flush_waves(&registers.code_objects)?;
        self.report_loss();
        self.report_frequency(frequency);
        self.flush_occupancy(&registers.code_objects);
        flush!(self.perf_events as PerfEvents);
        Ok(())
    }
}

#[inline(always)]
fn occupancy(start: bool, place: Place, launch: Launch, time: i64, pc: Pc) -> Occupancy {
    let Place { cu, simd, slot: wave_id } = place;
    let Launch { me, pipe, is_ext, workgroup, cluster } = launch;
    Occupancy {
        time: time as u64,
        cu,
        simd,
        wave_id,
        start,
        pc,
        me,
        pipe,
        is_ext,
        workgroup,
        cluster,
    }
}
