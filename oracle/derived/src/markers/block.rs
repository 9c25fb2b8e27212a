//! Address blocks: a header marker, the EXEC mask, then data for every lane.

use std::fmt;

/// Where a wave runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Slot {
    /// The shader engine.
    pub shader_engine: u32,
    /// The compute unit, as in the decoder's records.
    pub cu: u8,
    /// The SIMD in that unit.
    pub simd: u8,
    /// The slot in that SIMD.
    pub wave: u8,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SE={} CU={} SIMD={} wave={}", self.shader_engine, self.cu, self.simd, self.wave)
    }
}

/// One execution of a memory instruction, with the address of each active lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AddressTrace<'a> {
    /// The marker's name without `addr_trace_`, such as `lds_load`.
    pub kind: &'static str,
    /// The marker's id, which stands for one instruction of one code object.
    pub marker_id: u32,
    /// When the header was written.
    pub time: i64,
    /// The wave.
    pub slot: Slot,
    /// The active lanes.
    pub exec_mask: u64,
    /// One address for each of them.
    pub addresses: &'a [u64],
    /// `file:line`, then any inlined callers, if the code object has them.
    pub source: Option<&'a str>,
}

/// How the words after EXEC are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// The low and the high half for each lane.
    Wide,
    /// One word for each lane.
    Narrow,
    /// Two descriptor words and a scalar offset, then an offset for each lane.
    Buffer,
    /// As a buffer, then an index for each lane.
    StructBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) layout: Layout,
}

const KINDS: [(Layout, &[&str]); 4] = [
    (Layout::Wide, &["load", "store", "atomic"]),
    (Layout::Narrow, &["lds_load", "lds_store", "lds_atomic", "ds_permute", "ds_bpermute"]),
    (Layout::Buffer, &["buffer_load", "buffer_store", "buffer_atomic"]),
    (Layout::StructBuffer, &["struct_buffer_load", "struct_buffer_store", "struct_buffer_atomic"]),
];

impl Kind {
    pub(super) fn named(wanted: &str) -> Option<Self> {
        KINDS.iter().find_map(|&(layout, names)| {
            names.iter().find(|name| **name == wanted).map(|name| Self { name, layout })
        })
    }

    /// How many words follow the header.
    pub(super) fn payload(self, lanes: usize) -> usize {
        2 + match self.layout {
            Layout::Wide => 2 * lanes,
            Layout::Narrow => lanes,
            Layout::Buffer => 3 + lanes,
            Layout::StructBuffer => 3 + 2 * lanes,
        }
    }

    /// Fills `addresses` from the payload, whose words `word` gives, and returns EXEC. A structured
    /// buffer gives nothing: its addresses depend on descriptor fields that are not traced.
    pub(super) fn unpack(
        self,
        lanes: usize,
        word: impl Fn(usize) -> u64,
        addresses: &mut Vec<u64>,
    ) -> Option<u64> {
        const BASE_MASK: u64 = (1 << 48) - 1;
        let pair = |at| word(at) | word(at + 1) << 32;
        let exec = pair(0);
        let active = (0..lanes).filter(|lane| exec >> lane & 1 == 1);
        addresses.clear();
        match self.layout {
            Layout::Wide => addresses.extend(active.map(|lane| pair(2 + 2 * lane))),
            Layout::Narrow => addresses.extend(active.map(|lane| word(2 + lane))),
            Layout::Buffer => {
                let base = (pair(2) & BASE_MASK) + word(4);
                addresses.extend(active.map(|lane| base + word(5 + lane)));
            }
            Layout::StructBuffer => return None,
        }
        Some(exec)
    }
}
