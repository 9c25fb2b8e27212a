//! How records leave a decoder.

use serde::{Deserialize, Serialize};

use crate::{
    Dispatch, Event, Info, Occupancy, OtherSimd, PerfEvent, Realtime, ShaderData, Status,
    UnknownBatch, Wave,
};

/// Records of one type, lent to a [`Sink`] for the length of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Batch<'a> {
    /// The architecture's major version: 9, 10, 11 or 12.
    GfxIp(u64),
    /// Wave starts and ends.
    Occupancy(&'a [Occupancy]),
    /// Counter samples.
    PerfEvents(&'a [PerfEvent]),
    /// One traced wave.
    Wave(&'a Wave),
    /// A remark on the trace.
    Info(Info),
    /// Engine and pipe events.
    Events(&'a [Event]),
    /// Words written by shaders.
    ShaderData(&'a [ShaderData]),
    /// Clock samples.
    Realtime(&'a [Realtime]),
    /// The rate of the constant-rate clock, in hertz.
    RealtimeFrequency(u64),
    /// Memory instructions of the neighbouring SIMD.
    OtherSimd(&'a [OtherSimd]),
    /// Kernel launches.
    Dispatches(&'a [Dispatch]),
    /// Records of a type that is not known here.
    Unknown(UnknownBatch),
    /// How the decode ended. It comes last, and not at all if the decoder died.
    Status(Status),
}

/// Takes records as they are decoded.
pub trait Sink {
    /// Takes one batch.
    fn accept(&mut self, batch: Batch<'_>);
}

impl<F: FnMut(Batch<'_>)> Sink for F {
    fn accept(&mut self, batch: Batch<'_>) {
        self(batch);
    }
}

/// A sink that keeps everything, each type in order of delivery. For traces that fit in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field collects the `Batch` variant of its name")]
pub struct Records {
    pub gfxip: Vec<u64>,
    pub occupancy: Vec<Occupancy>,
    pub perf_events: Vec<PerfEvent>,
    pub waves: Vec<Wave>,
    pub info: Vec<Info>,
    pub events: Vec<Event>,
    pub shaderdata: Vec<ShaderData>,
    pub realtime: Vec<Realtime>,
    pub realtime_frequency: Vec<u64>,
    pub other_simd: Vec<OtherSimd>,
    pub dispatches: Vec<Dispatch>,
    pub unknown: Vec<UnknownBatch>,
    pub status: Option<Status>,
}

impl Records {
    /// Delivers everything again, one type after the other.
    pub fn replay(&self, sink: &mut dyn Sink) {
        let slices = [
            (self.occupancy.len(), Batch::Occupancy(&self.occupancy)),
            (self.realtime.len(), Batch::Realtime(&self.realtime)),
            (self.shaderdata.len(), Batch::ShaderData(&self.shaderdata)),
            (self.other_simd.len(), Batch::OtherSimd(&self.other_simd)),
            (self.perf_events.len(), Batch::PerfEvents(&self.perf_events)),
            (self.events.len(), Batch::Events(&self.events)),
            (self.dispatches.len(), Batch::Dispatches(&self.dispatches)),
        ];
        (self.gfxip.iter().copied().map(Batch::GfxIp))
            .chain(self.waves.iter().map(Batch::Wave))
            .chain(slices.into_iter().filter_map(|(len, batch)| (len > 0).then_some(batch)))
            .chain(self.info.iter().copied().map(Batch::Info))
            .chain(self.realtime_frequency.iter().copied().map(Batch::RealtimeFrequency))
            .chain(self.unknown.iter().copied().map(Batch::Unknown))
            .chain(self.status.map(Batch::Status))
            .for_each(|batch| sink.accept(batch));
    }
}

impl Sink for Records {
    fn accept(&mut self, batch: Batch<'_>) {
        match batch {
            Batch::GfxIp(major) => self.gfxip.push(major),
            Batch::Occupancy(records) => self.occupancy.extend_from_slice(records),
            Batch::PerfEvents(records) => self.perf_events.extend_from_slice(records),
            Batch::Wave(wave) => self.waves.push(wave.clone()),
            Batch::Info(info) => self.info.push(info),
            Batch::Events(records) => self.events.extend_from_slice(records),
            Batch::ShaderData(records) => self.shaderdata.extend_from_slice(records),
            Batch::Realtime(records) => self.realtime.extend_from_slice(records),
            Batch::RealtimeFrequency(hertz) => self.realtime_frequency.push(hertz),
            Batch::OtherSimd(records) => self.other_simd.extend_from_slice(records),
            Batch::Dispatches(records) => self.dispatches.extend_from_slice(records),
            Batch::Unknown(unknown) => self.unknown.push(unknown),
            Batch::Status(status) => self.status = Some(status),
        }
    }
}
