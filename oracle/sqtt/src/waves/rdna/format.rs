//! Where the engine finds the fields of its packets.
//!
//! A header may come again in mid-trace. AMD's decoder then goes on splitting packets as before,
//! but reads their fields as the new version has them, so field positions are looked up at run time.

use rocprof_oracle_records::EventKind;

use crate::Architecture::{self, Gfx10, Gfx11, Gfx12, Gfx1250};
use crate::packet::dispatch::Dispatch;
use crate::packet::{Bits, Field, Kind, Layout};
use crate::profile::{Switch, Switches};
use crate::waves::wave::Place;

/// `field!(word, Kind.Field)`, for the fields that no architecture has changed.
macro_rules! field {
    ($word:expr, $kind:ident . $field:ident) => {
        const { Layout::bits_of(Gfx10, Kind::$kind, Field::$field) }.of($word)
    };
}
pub(super) use field;

/// The fields that say where a wave runs.
#[derive(Clone, Copy)]
pub(super) struct PlaceBits {
    shader_array: Bits,
    shader_array_bit: u8,
    cu: Bits,
    simd: Bits,
    slot: Bits,
}

impl PlaceBits {
    pub(super) fn new(architecture: Architecture, kind: Kind, in_bit_3: bool) -> Self {
        let bits = |field| Layout::bits_of(architecture, kind, field);
        Self {
            shader_array: bits(Field::ShaderArray),
            shader_array_bit: if in_bit_3 { 3 } else { 7 },
            cu: bits(Field::Cu),
            simd: bits(Field::Simd),
            slot: bits(Field::Slot),
        }
    }

    #[inline(always)]
    pub(super) fn of(&self, word: u64) -> Place {
        Place {
            cu: ((self.shader_array.of(word) << self.shader_array_bit) + self.cu.of(word)) as u8,
            simd: self.simd.of(word) as u8,
            slot: self.slot.of(word) as u8,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct StartBits {
    pub(super) place: PlaceBits,
    pub(super) me: Bits,
    pub(super) pipe: Bits,
    pub(super) count: Bits,
    pub(super) workgroup: Bits,
    /// The bit of an extended start that says that it describes LDS, where that is heeded.
    pub(super) describes_lds: u64,
}

#[derive(Clone, Copy)]
pub(super) struct ShaderDataBits {
    pub(super) place: PlaceBits,
    pub(super) value: Bits,
    pub(super) privileged: Bits,
    /// Set in packets that hold no shader's data.
    pub(super) foreign: Bits,
}

#[derive(Clone, Copy)]
pub(super) struct MiscBits {
    pub(super) lost: Bits,
    pub(super) save_context: Bits,
    pub(super) cluster: Bits,
    pub(super) cluster_first: Bits,
    pub(super) cluster_last: Bits,
    pub(super) events: [(Bits, EventKind); 8],
}

impl MiscBits {
    /// The bits of a `misc` packet that can change a record, whatever header came before it.
    pub(super) fn heeded_in_any_version(switches: Switches) -> u64 {
        let newest = if switches.has(Switch::KnowsGfx1250) { Gfx1250 } else { Gfx12 };
        let has_events = switches.has(Switch::EventsAndDispatches);
        let heeded = [Gfx10, Gfx11, newest].into_iter().flat_map(|architecture| {
            let misc = Self::new(architecture, switches);
            let events = misc.events.into_iter().filter(move |_| has_events).map(|(bits, _)| bits);
            events.chain([misc.lost, misc.save_context, misc.cluster_first, misc.cluster_last])
        });
        heeded.fold(0, |all, bits| all | bits.max() << bits.low())
    }

    fn new(architecture: Architecture, switches: Switches) -> Self {
        let bits = |field| Layout::bits_of(architecture, Kind::Misc, field);
        let cluster = |field| bits(field).raised(switches.has(Switch::ClusterBitsHigher).into());
        let events = [
            (Field::Lost, EventKind::PACKET_LOSS),
            (Field::SaveContext, EventKind::SAVE_CONTEXT),
            (Field::StallBegin, EventKind::TT_STALL_BEGIN),
            (Field::StallEnd, EventKind::TT_STALL_END),
            (Field::DidtBegin, EventKind::DIDT_STALL_BEGIN),
            (Field::DidtEnd, EventKind::DIDT_STALL_END),
            (Field::GcRinse, EventKind::GC_RINSE),
            (Field::SpmSample, EventKind::SPM_SAMPLE),
        ];
        Self {
            lost: bits(Field::Lost),
            save_context: bits(Field::SaveContext),
            cluster: cluster(Field::Cluster),
            cluster_first: cluster(Field::ClusterFirst),
            cluster_last: cluster(Field::ClusterLast),
            events: events.map(|(field, kind)| (bits(field), kind)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    /// The architecture whose ops and header these are.
    pub(super) architecture: Architecture,
    /// The version in the last header.
    pub(super) version: u64,
    pub(super) inst_slot: Bits,
    pub(super) inst_op: Bits,
    /// The bit of an `inst` packet that doubles its cycles, if one does.
    pub(super) inst_doubling: Bits,
    /// 1 if the `half` bit of a `valu` packet doubles its cycles, and otherwise 0.
    pub(super) valu_doubling: u64,
    pub(super) immediate_slot: Bits,
    pub(super) misc: MiscBits,
    pub(super) start: StartBits,
    pub(super) end: PlaceBits,
    /// The long packet, then the short one.
    pub(super) shader_data: [ShaderDataBits; 2],
}

impl Format {
    pub(super) fn new(version: u64, switches: Switches) -> Self {
        let (architecture, for_places) = match version {
            ..=2 => (Gfx10, Gfx10),
            3 => (Gfx11, Gfx11),
            4 => (Gfx12, Gfx12),
            _ if switches.has(Switch::KnowsGfx1250) => (Gfx1250, Gfx1250),
            _ => (Gfx10, Gfx12),
        };
        let in_bit_3 = switches.has(Switch::ShaderArrayInBit3);
        let doubles = switches.has(Switch::HalfDoublesCycles);
        let inst = |field| Layout::bits_of(architecture, Kind::Inst, field);
        let start = |field| Layout::bits_of(for_places, Kind::WaveStartExt, field);
        let shader_data = |kind| ShaderDataBits {
            place: PlaceBits::new(
                for_places,
                kind,
                switches.has(Switch::ShaderArrayInBit3OfShaderData),
            ),
            value: Layout::bits_of(for_places, kind, Field::Value),
            privileged: Layout::bits_of(for_places, kind, Field::Privileged),
            foreign: if version == 3 {
                Layout::bits_of(Gfx11, kind, Field::Exec)
            } else {
                Bits::default()
            },
        };
        Self {
            architecture,
            version,
            inst_slot: inst(Field::Slot),
            inst_op: inst(Field::Op),
            inst_doubling: if doubles { inst(Field::Half) } else { Bits::default() },
            valu_doubling: doubles.into(),
            immediate_slot: Layout::bits_of(architecture, Kind::ImmOne, Field::Slot),
            misc: MiscBits::new(
                if version > 2 { architecture.max(Gfx11) } else { Gfx10 },
                switches,
            ),
            start: StartBits {
                place: PlaceBits::new(for_places, Kind::WaveStart, in_bit_3),
                me: start(Field::Me),
                pipe: start(Field::Pipe),
                count: start(Field::Count),
                workgroup: start(Field::Workgroup),
                describes_lds: u64::from(switches.has(Switch::LdsStartHasNoWorkgroup)) << 32,
            },
            end: PlaceBits::new(architecture, Kind::WaveEnd, in_bit_3),
            shader_data: [Kind::ShaderData, Kind::ShaderDataShort].map(shader_data),
        }
    }

    /// By first byte: the bits of a common packet that decide its event, for the packet cache.
    /// Zero for other packets.
    pub(super) fn key_masks(&self, architecture: Architecture, table: &Dispatch) -> [u32; 256] {
        let mask = |bits: Bits| (bits.max() << bits.low()) as u32;
        let unchanged = |kind, field| mask(Layout::bits_of(Gfx10, kind, field));
        let valu = unchanged(Kind::Valu, Field::Slot) | unchanged(Kind::Valu, Field::Half);
        let inst = mask(self.inst_slot) | mask(self.inst_op) | mask(self.inst_doubling);
        let set = unchanged(Kind::WaveReady, Field::Slots);
        table.layouts.map(|layout| {
            let fields = match layout.kind {
                // These change the ranks by which gfx1250 names waves.
                Kind::Valu | Kind::Inst if architecture == Gfx1250 => return 0,
                Kind::Valu => valu,
                Kind::Inst => inst,
                Kind::ImmOne => mask(self.immediate_slot),
                Kind::WaveReady | Kind::Immediate => set,
                _ => return 0,
            };
            fields | ((1 << layout.tag_bits) - 1)
        })
    }
}
