//! How a packet is laid out, and a packet as a value.

use std::fmt;

use super::{Field, Kind, gfx9, rdna};
use crate::Architecture;

/// A range of bits, counted from the least significant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    low: u8,
    max: u64,
}

impl Bits {
    /// `[high:low]`, both included.
    pub(super) const fn new(high: u8, low: u8) -> Self {
        Self { low, max: u64::MAX >> (63 - (high - low)) }
    }

    /// Its lowest bit.
    pub const fn low(self) -> u32 {
        self.low as u32
    }

    /// The largest value that it holds.
    pub const fn max(self) -> u64 {
        self.max
    }

    /// Its value in the first 64 bits of a packet.
    #[inline(always)]
    pub(crate) const fn of(self, word: u64) -> u64 {
        word >> self.low & self.max
    }

    /// The same field, `bits` higher.
    pub(crate) const fn raised(self, bits: u8) -> Self {
        Self { low: self.low + bits, ..self }
    }

    const fn mask(self) -> u128 {
        (self.max as u128) << self.low
    }
}

/// The shape of one kind of packet on one architecture.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// Its kind.
    pub kind: Kind,
    /// The value of the low bits that announce it.
    pub tag: u8,
    /// How many bits those are.
    pub tag_bits: u8,
    /// Its length in bits, a multiple of 4.
    pub bits: u8,
    /// Its named fields. Other bits have no known meaning.
    pub fields: &'static [(Field, Bits)],
}

/// `layout!(Kind, tag/tag bits, bits, Field[high:low] ...)`
macro_rules! layout {
    ($kind:ident, $tag:literal / $tag_bits:literal, $bits:literal
        $(, $($field:ident[$high:literal : $low:literal])+)?) => {
        Layout {
            kind: Kind::$kind,
            tag: $tag,
            tag_bits: $tag_bits,
            bits: $bits,
            fields: &[$($((Field::$field, Bits::new($high, $low))),+)?],
        }
    };
}
pub(super) use layout;

/// An architecture's layouts: those that it changed, then those that it inherited.
const fn generations(architecture: Architecture) -> &'static [&'static [Layout]] {
    match architecture {
        Architecture::Gfx9 => &[gfx9::LAYOUTS],
        Architecture::Gfx10 => &[rdna::GFX10],
        Architecture::Gfx11 => &[rdna::GFX11, rdna::GFX10],
        Architecture::Gfx12 => &[rdna::GFX12, rdna::GFX11, rdna::GFX10],
        Architecture::Gfx1250 => &[rdna::GFX1250, rdna::GFX12, rdna::GFX11, rdna::GFX10],
    }
}

impl Layout {
    /// The layout of `kind` on `architecture`, if it has that kind.
    pub const fn of(architecture: Architecture, kind: Kind) -> Option<&'static Self> {
        // gfx1250 gave the tag of this packet to `time`.
        if matches!((architecture, kind), (Architecture::Gfx1250, Kind::AluExec)) {
            return None;
        }
        let mut generations = generations(architecture);
        while let [newest, older @ ..] = generations {
            let mut layouts = *newest;
            while let [layout, rest @ ..] = layouts {
                if layout.kind as u8 == kind as u8 {
                    return Some(layout);
                }
                layouts = rest;
            }
            generations = older;
        }
        None
    }

    /// The layout of each kind that `architecture` has.
    pub fn all(architecture: Architecture) -> impl Iterator<Item = &'static Self> {
        Self::with_inherited(architecture)
            .filter(move |&layout| Self::of(architecture, layout.kind) == Some(layout))
    }

    /// Those, and behind them the older ones, to which a tag falls back that no newer one took.
    pub(crate) fn with_inherited(
        architecture: Architecture,
    ) -> impl Iterator<Item = &'static Self> {
        generations(architecture).iter().copied().flatten()
    }

    /// Where `field` is, if this layout has it.
    pub const fn field(&self, field: Field) -> Option<Bits> {
        let mut fields = self.fields;
        while let [(name, bits), rest @ ..] = fields {
            if *name as u8 == field as u8 {
                return Some(*bits);
            }
            fields = rest;
        }
        None
    }

    /// Where `field` of `kind` is on `architecture`. A field that is not there reads as zero.
    pub(crate) const fn bits_of(architecture: Architecture, kind: Kind, field: Field) -> Bits {
        let found = match Self::of(architecture, kind) {
            Some(layout) => layout.field(field),
            None => None,
        };
        match found {
            Some(bits) => bits,
            None => Bits { low: 0, max: 0 },
        }
    }

    /// The bits that are neither the tag nor a field.
    pub fn unnamed_bits(&self) -> u128 {
        let body = self.all_bits() >> self.tag_bits << self.tag_bits;
        self.fields.iter().fold(body, |rest, (_, bits)| rest & !bits.mask())
    }

    const fn all_bits(&self) -> u128 {
        (1 << self.bits) - 1
    }
}

/// One packet: a layout, and all its bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Packet {
    layout: &'static Layout,
    bits: u128,
}

impl Packet {
    /// A packet whose fields are all zero, if `architecture` has that kind.
    pub fn new(architecture: Architecture, kind: Kind) -> Option<Self> {
        Layout::of(architecture, kind).map(|layout| Self::from_bits(layout, 0))
    }

    /// A header that announces `architecture` and traces unit 0.
    pub fn header(architecture: Architecture) -> Self {
        let version = match architecture {
            Architecture::Gfx9 | Architecture::Gfx1250 => 5,
            Architecture::Gfx10 => 2,
            Architecture::Gfx11 => 3,
            Architecture::Gfx12 => 4,
        };
        Self::new(architecture, Kind::Header)
            .expect("every architecture has a header")
            .with(Field::Version, version)
            .with(Field::SimdMask, 0xf)
            .with(Field::DpRate, 1)
    }

    /// A packet of `layout` whose body is taken from `bits`.
    pub fn from_bits(layout: &'static Layout, bits: u128) -> Self {
        let body = (bits & layout.all_bits()) >> layout.tag_bits << layout.tag_bits;
        Self { layout, bits: body | u128::from(layout.tag) }
    }

    /// The same packet with `field` set to as much of `value` as fits. A field that the layout
    /// lacks is passed over, so that one builder serves all architectures.
    #[must_use]
    pub fn with(self, field: Field, value: u64) -> Self {
        let Some(bits) = self.layout.field(field) else { return self };
        Self { bits: self.bits & !bits.mask() | u128::from(value & bits.max) << bits.low, ..self }
    }

    /// The value of `field`, if the layout has it.
    pub fn get(&self, field: Field) -> Option<u64> {
        self.layout.field(field).map(|bits| (self.bits >> bits.low) as u64 & bits.max)
    }

    /// Its kind.
    pub fn kind(&self) -> Kind {
        self.layout.kind
    }

    /// Its layout.
    pub fn layout(&self) -> &'static Layout {
        self.layout
    }

    /// All its bits, the tag included.
    pub fn bits(&self) -> u128 {
        self.bits
    }
}

/// As in the text form: the kind, then each field that is not zero.
impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind().name())?;
        for &(field, bits) in self.layout.fields {
            match (self.get(field).unwrap_or(0), field) {
                (0, Field::Slot | Field::Op) => write!(f, " {field}=0")?,
                (0, _) => {}
                (value, _) if bits.max > 0x1fff => write!(f, " {field}={value:#x}")?,
                (value, _) => write!(f, " {field}={value}")?,
            }
        }
        match self.bits & self.layout.unnamed_bits() {
            0 => Ok(()),
            unnamed => write!(f, " unnamed={unnamed:#x}"),
        }
    }
}

impl fmt::Debug for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_lie_inside_their_packet_and_do_not_overlap() {
        for layout in Architecture::ALL.iter().copied().flat_map(Layout::all) {
            let mut taken = ((1u128 << layout.tag_bits) - 1) | !layout.all_bits();
            for (field, bits) in layout.fields {
                assert_eq!(taken & bits.mask(), 0, "{} {field}", layout.kind);
                taken |= bits.mask();
            }
        }
    }

    #[test]
    fn a_header_announces_its_architecture() {
        for &architecture in Architecture::ALL {
            let bytes = Packet::header(architecture).bits().to_le_bytes();
            assert_eq!(Architecture::detect(&bytes), Some(architecture));
        }
    }
}
