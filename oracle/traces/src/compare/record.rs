//! What the comparison needs to know of each type of record.

use std::fmt;
use std::hash::{Hash, Hasher};

use rocprof_oracle_records::{
    Category, Dispatch, Event, EventKind, Info, Instruction, Occupancy, OtherSimd, Pc, PerfEvent,
    Realtime, ShaderData, Status, TimelineEntry, UnknownBatch, Wave, WaveState,
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The value of one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Value {
    Number(i128),
    Pc(Pc),
    Category(Category),
    State(WaveState),
    Event(EventKind),
    Info(Info),
    Status(Status),
}

macro_rules! values {
    ($($variant:ident: $($type:ty),*;)*) => {
        $($(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        })*)*

        impl fmt::Display for Value {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(value) => value.fmt(f),)*
                }
            }
        }
    };
}

values! {
    Number: bool, u8, u16, u32, u64, i32, i64;
    Pc: Pc;
    Category: Category;
    State: WaveState;
    Event: EventKind;
    Info: Info;
    Status: Status;
}

/// Something with named fields.
pub(crate) trait Fields: PartialEq {
    /// Its name in signatures. For a record, that of its JSON line.
    const KIND: &'static str;

    fn fields(&self) -> Vec<(&'static str, Value)>;

    /// `name=value` for each field.
    fn line(&self) -> String {
        let fields = self.fields().into_iter().map(|(name, value)| format!("{name}={value}"));
        fields.collect::<Vec<_>>().join(" ")
    }
}

/// What tells a record from the others of its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) time: i64,
    /// The compute unit. It is apart from `lane` because releases number it differently.
    pub(crate) unit: u8,
    /// The rest of where it happened: SIMD, slot, pipe and so on.
    pub(crate) lane: u32,
}

/// Something that a decoder delivers, in no promised order.
pub(crate) trait Record: Fields + Hash {
    fn key(&self) -> Key;

    /// A hash of every field.
    fn fingerprint(&self) -> u64 {
        mixed(&(Self::KIND, self))
    }

    /// Whether the two are the same but for their time and compute unit.
    fn resembles(&self, other: &Self) -> bool {
        let differs = |(name, mine): &(&str, Value), theirs: &Value| {
            mine != theirs && !matches!(*name, "time" | "shader_clock" | "cu" | "wgp")
        };
        self == other
            || !self
                .fields()
                .iter()
                .zip(other.fields())
                .any(|(mine, (_, theirs))| differs(mine, &theirs))
    }
}

fn key(time: i64, unit: u8, lane: [u8; 3]) -> Key {
    Key { time, unit, lane: u32::from_be_bytes([0, lane[0], lane[1], lane[2]]) }
}

/// The patterns have no `..`, so a field that is added to a record cannot be left uncompared.
macro_rules! records {
    ($($type:ident $kind:literal {$($pattern:tt)*} => [$($field:ident),*], $key:expr;)*) => {$(
        impl Fields for $type {
            const KIND: &'static str = $kind;

            fn fields(&self) -> Vec<(&'static str, Value)> {
                let $type {$($pattern)*} = *self;
                vec![$((stringify!($field), $field.into())),*]
            }
        }

        impl Record for $type {
            #[allow(unused_variables, reason = "a key takes only some fields")]
            fn key(&self) -> Key {
                let $type {$($pattern)*} = *self;
                $key
            }
        }
    )*};
}

/// The major version of the architecture.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) struct GfxIp(pub(crate) u64);

/// The rate of the constant-rate clock.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) struct Frequency(pub(crate) u64);

records! {
    Occupancy "occupancy" { time, cu, simd, wave_id, start, pc, me, pipe, is_ext, workgroup, cluster }
        => [time, cu, simd, wave_id, start, pc, me, pipe, is_ext, workgroup, cluster],
        key(time.cast_signed(), cu, [simd, wave_id, start.into()]);
    PerfEvent "perf_event" { time, cu, bank, events: [event0, event1, event2, event3] }
        => [time, cu, bank, event0, event1, event2, event3],
        key(time, cu, [bank, 0, 0]);
    ShaderData "shaderdata" { time, cu, simd, wave_id, flags, value }
        => [time, cu, simd, wave_id, flags, value],
        key(time, cu, [simd, wave_id, 0]);
    Realtime "realtime" { shader_clock, realtime_clock }
        => [shader_clock, realtime_clock],
        key(shader_clock, 0, [0; 3]);
    OtherSimd "other_simd" { time, cycles, wgp, category }
        => [time, cycles, wgp, category],
        key(time, wgp, [0; 3]);
    Event "event" { time, kind, me, pipe, flags, payload, byte_offset }
        => [time, kind, me, pipe, flags, payload, byte_offset],
        key(time, 0, [me, pipe, kind.0 as u8]);
    Dispatch "dispatch" {
            time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_size,
            thread_dims: [threads_x, threads_y, threads_z], packet_address, byte_offset, entry
        } => [
            time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_size,
            threads_x, threads_y, threads_z, packet_address, byte_offset, entry
        ],
        key(time, 0, [me, pipe, 0]);
    UnknownBatch "unknown" { record_type, count } => [record_type, count], Key { lane: record_type, ..Key::default() };
    GfxIp "gfxip" { 0: major } => [major], Key::default();
    Frequency "rt_frequency" { 0: hz } => [hz], Key::default();
}

/// Two different remarks are one that is missing and one that is extra, so the code is the key.
impl Record for Info {
    fn key(&self) -> Key {
        Key { time: self.0.into(), unit: 0, lane: self.0 }
    }
}

impl Record for Status {
    fn key(&self) -> Key {
        Key::default()
    }
}

impl Record for Wave {
    fn key(&self) -> Key {
        key(self.begin_time, self.cu, [self.simd, self.wave_id, 0])
    }

    fn fingerprint(&self) -> u64 {
        let timeline = xxh3_64(bytemuck::cast_slice(&self.timeline));
        let instructions = xxh3_64(bytemuck::cast_slice(&self.instructions));
        mixed(&(wave_fields(self), timeline, instructions))
    }

    fn resembles(&self, other: &Self) -> bool {
        self.instructions.len() == other.instructions.len()
    }
}

fn wave_fields(wave: &Wave) -> [i64; 9] {
    let Wave {
        cu,
        simd,
        wave_id,
        contexts,
        dispatcher,
        workgroup,
        cluster,
        begin_time,
        end_time,
        timeline: _,
        instructions: _,
    } = *wave;
    let [cu, simd, wave_id, contexts, dispatcher, workgroup, cluster] =
        [cu, simd, wave_id, contexts, dispatcher, workgroup, cluster].map(i64::from);
    [cu, simd, wave_id, begin_time, end_time, contexts, dispatcher, workgroup, cluster]
}

impl Fields for Wave {
    const KIND: &'static str = "wave";

    /// All but the timeline and the instructions, which are compared entry by entry.
    fn fields(&self) -> Vec<(&'static str, Value)> {
        let names = [
            "cu",
            "simd",
            "wave_id",
            "begin_time",
            "end_time",
            "contexts",
            "dispatcher",
            "workgroup",
            "cluster",
        ];
        names.into_iter().zip(wave_fields(self).map(Value::from)).collect()
    }
}

macro_rules! fields {
    ($($type:ident $kind:literal |$this:ident| { $($name:ident: $value:expr),* })*) => {$(
        impl Fields for $type {
            const KIND: &'static str = $kind;

            fn fields(&self) -> Vec<(&'static str, Value)> {
                let $this = *self;
                vec![$((stringify!($name), $value.into())),*]
            }
        }
    )*};
}

fields! {
    Instruction "wave.instruction" |it| {
        time: it.time, category: it.category(), stall: it.stall(), duration: it.duration, pc: it.pc
    }
    TimelineEntry "wave.timeline" |it| { state: it.state, duration: it.duration }
    Info "info" |it| { code: it }
    Status "status" |it| { code: it }
}

/// A hash in which every bit of every field reaches every bit of the result, so that sums of such
/// hashes do not cancel. General-purpose hashers are several times slower on records this small.
fn mixed(value: &impl Hash) -> u64 {
    let mut mixer = Mixer(0x243f_6a88_85a3_08d3);
    value.hash(&mut mixer);
    mixer.write_u64(0);
    mixer.finish()
}

struct Mixer(u64);

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_u64(u64::from_le_bytes(word));
        }
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }
}
