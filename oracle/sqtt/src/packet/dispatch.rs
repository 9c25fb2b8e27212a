//! The table that tells a packet's kind, length and delta from its first byte.

use std::sync::OnceLock;

use super::clock::TimestampBits;
use super::{Field, Kind, Layout};
use crate::Architecture;
use crate::profile::{Switch, Switches};

/// What the first byte of a packet says. Small, so that a whole table stays in the nearest cache.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(crate) struct Step {
    pub(crate) kind: Kind,
    /// The length in units of 4 bits.
    pub(crate) nibbles: u8,
    delta_shift: u8,
    bias: u8,
    delta_mask: u16,
}

impl Step {
    fn new(
        layout: &Layout,
        first_byte: u8,
        architecture: Architecture,
        switches: Switches,
    ) -> Self {
        let delta = layout.field(Field::Delta).unwrap_or_default();
        // gfx9 counts in fours, which costs nothing when the shift is two bits short.
        let scale = if architecture == Architecture::Gfx9 && delta.max() != 0 { 2 } else { 0 };
        Self {
            kind: layout.kind,
            nibbles: layout.bits / 4,
            delta_shift: delta.low() as u8 - scale,
            delta_mask: (delta.max() << scale) as u16,
            bias: match (layout.kind, layout.field(Field::Code)) {
                (Kind::Time, _) if architecture == Architecture::Gfx1250 => 1,
                (Kind::Time, _) if architecture == Architecture::Gfx10 => 4,
                (Kind::Time, _) if switches.has(Switch::TimeBiasOfEight) => 8,
                (Kind::Time, _) => 4,
                (_, Some(code)) => ValuCode(code.of(first_byte.into())).delta(),
                _ => 0,
            },
        }
    }

    /// The cycles that the packet which starts with `word` adds to the clock.
    #[inline(always)]
    pub(crate) fn delta(&self, word: u64) -> i64 {
        (word >> self.delta_shift & u64::from(self.delta_mask)) as i64 + i64::from(self.bias)
    }
}

/// The code of a gfx1250 `valu` packet.
#[derive(Clone, Copy)]
pub(crate) struct ValuCode(pub(crate) u64);

impl ValuCode {
    /// How many other waves ran a vector instruction since this one last did.
    pub(crate) fn rank(self) -> usize {
        (if self.0 < 14 { self.0 >> 2 } else { 4 }) as usize
    }

    fn delta(self) -> u8 {
        1 + (if self.0 < 12 { self.0 & 3 } else { self.0 & 1 }) as u8
    }
}

/// Layouts and steps by first byte.
pub(crate) struct Dispatch {
    pub(crate) layouts: [&'static Layout; 256],
    pub(crate) steps: [Step; 256],
    pub(crate) timestamp: TimestampBits,
}

impl Dispatch {
    /// The switches that change a table.
    pub(crate) const SWITCHES: [Switch; 4] = [
        Switch::TimeBiasOfEight,
        Switch::ExecPacketsUnknown,
        Switch::UnknownPacketIsNibble,
        Switch::SpareTagsAreShort,
    ];
    pub(crate) const VARIANTS: usize = 1 << Self::SWITCHES.len();

    pub(crate) fn get(architecture: Architecture, switches: Switches) -> &'static Self {
        static TABLES: [[OnceLock<Box<Dispatch>>; Dispatch::VARIANTS]; Architecture::ALL.len()] =
            [const { [const { OnceLock::new() }; _] }; _];
        TABLES[architecture as usize][switches.index(Self::SWITCHES)]
            .get_or_init(|| Box::new(Self::new(architecture, switches)))
    }

    fn new(architecture: Architecture, switches: Switches) -> Self {
        let layouts = std::array::from_fn(|byte| {
            Layout::with_inherited(architecture)
                .filter(|layout| layout.kind != Kind::Extension)
                .find(|layout| byte & ((1 << layout.tag_bits) - 1) == usize::from(layout.tag))
                .unwrap_or(&UNKNOWN)
        });
        let steps = std::array::from_fn(|byte| {
            let step = Step::new(layouts[byte], byte as u8, architecture, switches);
            match step.kind {
                Kind::AluExec | Kind::VmemExec if switches.has(Switch::ExecPacketsUnknown) => {
                    Step::new(&UNKNOWN, 0, architecture, switches)
                }
                kind @ (Kind::ShaderData | Kind::ShaderDataShort)
                    if architecture == Architecture::Gfx12
                        && switches.has(Switch::SpareTagsAreShort)
                        && Layout::of(architecture, kind) != Some(layouts[byte])
                        && let Some(older) = Layout::of(Architecture::Gfx11, kind) =>
                {
                    Step::new(older, byte as u8, architecture, switches)
                }
                _ => step,
            }
        });
        let mut table = Self { layouts, steps, timestamp: TimestampBits::new(architecture) };
        if switches.has(Switch::UnknownPacketIsNibble) && architecture != Architecture::Gfx1250 {
            let unknown = table.steps.iter_mut().filter(|step| step.kind == Kind::Unknown);
            unknown.for_each(|step| step.nibbles = 1);
        }
        table
    }
}

/// A byte with which no packet starts.
pub(crate) static UNKNOWN: Layout =
    Layout { kind: Kind::Unknown, tag: 0, tag_bits: 0, bits: 8, fields: &[] };
