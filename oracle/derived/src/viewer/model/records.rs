//! The rows of every record but waves. Unsigned values keep their bits.

use rocprof_oracle_records::{Batch, Dispatch, Event, Occupancy, Pc};

/// The columns of `occupancy.json`.
pub(crate) const OCCUPANCY_FIELDS: [&str; 11] = [
    "time",
    "cu",
    "simd",
    "wave_id",
    "start",
    "kernel_id",
    "me_id",
    "pipe_id",
    "is_ext",
    "workgroup_id",
    "cluster_id",
];
/// How many of them version 3.0.0 has.
pub(crate) const BASIC_OCCUPANCY_FIELDS: usize = 6;
/// Where the kernel's id is, in the row of an occupancy record and in that of a dispatch.
pub(crate) const OCCUPANCY_KERNEL: usize = 5;
pub(crate) const DISPATCH_KERNEL: usize = 3;

/// The keys of an entry of `events`, in the order of its row.
pub(crate) const EVENT_KEYS: [&str; 6] = ["time", "type", "me_id", "pipe_id", "flags", "payload"];
pub(crate) const DISPATCH_KEYS: [&str; 13] = [
    "time",
    "me_id",
    "pipe_id",
    "kernel_id",
    "user_sgprs",
    "vgprs",
    "sgprs",
    "lds_size",
    "thread_dim_x",
    "thread_dim_y",
    "thread_dim_z",
    "flags",
    "dispatch_pkt_addr",
];

/// A kind of record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Series {
    Occupancy,
    Perf,
    Realtime,
    ShaderData,
    OtherSimd,
    Events,
    Dispatches,
}

impl Series {
    /// The values of `row` as a file spells them.
    pub(crate) fn numbers(self, row: &[i64]) -> impl Iterator<Item = serde_json::Number> {
        let unsigned = match self {
            Self::Occupancy => Some(0),
            Self::Realtime | Self::ShaderData => Some(1),
            Self::Events | Self::Dispatches => Some(row.len() - 1),
            Self::Perf | Self::OtherSimd => None,
        };
        row.iter().enumerate().map(move |(column, &value)| match Some(column) == unsigned {
            true => value.cast_unsigned().into(),
            false => value.into(),
        })
    }
}

/// Gives `take` the row of each record. `kernel_id` numbers entry points.
pub(crate) fn for_each_row(
    batch: Batch<'_>,
    kernel_id: impl Fn(Pc) -> i64,
    mut take: impl FnMut(Series, &[i64]),
) {
    match batch {
        Batch::Occupancy(records) => {
            records.iter().for_each(|r| take(Series::Occupancy, &occupancy(r, kernel_id(r.pc))));
        }
        Batch::PerfEvents(records) => records.iter().for_each(|r| {
            let [a, b, c, d] = r.events.map(i64::from);
            take(Series::Perf, &[r.time, a, b, c, d, r.cu.into(), r.bank.into()]);
        }),
        Batch::Realtime(records) => records.iter().for_each(|r| {
            take(Series::Realtime, &[r.shader_clock, r.realtime_clock.cast_signed()]);
        }),
        Batch::ShaderData(records) => records.iter().for_each(|r| {
            let [cu, simd, slot, flags] = [r.cu, r.simd, r.wave_id, r.flags].map(i64::from);
            take(Series::ShaderData, &[r.time, r.value.cast_signed(), cu, simd, slot, flags]);
        }),
        Batch::OtherSimd(records) => records.iter().for_each(|r| {
            take(Series::OtherSimd, &[r.time, r.cycles.into(), r.category.0.into()]);
        }),
        Batch::Events(records) => records.iter().for_each(|r| take(Series::Events, &event(r))),
        Batch::Dispatches(records) => {
            records.iter().for_each(|r| take(Series::Dispatches, &dispatch(r, kernel_id(r.entry))));
        }
        _ => {}
    }
}

fn occupancy(r: &Occupancy, kernel: i64) -> [i64; OCCUPANCY_FIELDS.len()] {
    let [cu, simd, slot, start] = [r.cu, r.simd, r.wave_id, r.start.into()].map(i64::from);
    let [me, pipe, is_ext, workgroup, cluster] =
        [r.me, r.pipe, r.is_ext.into(), r.workgroup, r.cluster].map(i64::from);
    [r.time.cast_signed(), cu, simd, slot, start, kernel, me, pipe, is_ext, workgroup, cluster]
}

pub(crate) fn event(r: &Event) -> [i64; EVENT_KEYS.len()] {
    [r.time, r.kind.0.into(), r.me.into(), r.pipe.into(), r.flags.into(), r.payload.cast_signed()]
}

pub(crate) fn dispatch(r: &Dispatch, kernel: i64) -> [i64; DISPATCH_KEYS.len()] {
    let [me, pipe, user_sgprs] = [r.me.into(), r.pipe.into(), r.user_sgprs].map(i64::from);
    let [vgprs, sgprs, lds] = [r.vgprs, r.sgprs, r.lds_size].map(i64::from);
    let [x, y, z] = r.thread_dims.map(i64::from);
    let (flags, packet) = (r.flags.into(), r.packet_address.cast_signed());
    [r.time, me, pipe, kernel, user_sgprs, vgprs, sgprs, lds, x, y, z, flags, packet]
}
