//! The fields that formats are compared on.

/// How the integer in a field is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Number,
    Hex,
    /// The bits of an `f64`.
    Real,
    /// A [`text_key`](super::text_key).
    Text,
    /// A packed [`AgentRef`](rocprof_oracle_formats::AgentRef).
    Agent,
    /// A number or a text key, as the run's name for the field says.
    Detail,
}

/// A set of fields, one bit for each.
pub(crate) type Fields = u128;

const _: () = assert!(Field::ALL.len() <= Fields::BITS as usize, "`Fields` needs more bits");

macro_rules! fields {
    ($($field:ident $label:literal $unit:ident,)* ; $($detail:ident)*) => {
        /// The common ones come first, which keeps the mask of a packed row short.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Field { $($field,)* $($detail,)* }

        impl Field {
            pub(crate) const ALL: &[Self] = &[$(Self::$field,)* $(Self::$detail,)*];
            const FIXED: &[(&str, Unit)] = &[$(($label, Unit::$unit),)*];
            pub(crate) const TEXT: Fields =
                0 $(| (matches!(Unit::$unit, Unit::Text) as Fields) << Self::$field as u32)*;
        }
    };
}

fields! {
    PlaceKind "place" Number,
    Place "place" Number,
    Start "start" Number,
    End "end" Number,
    Name "name" Text,
    Thread "thread" Number,
    Correlation "correlation id" Number,
    Pid "process id" Number,
    Kind "kind" Text,
    KindId "kind number" Number,
    Operation "operation" Text,
    OperationId "operation number" Number,
    Ancestor "ancestor id" Number,
    External "external correlation id" Number,
    Guid "guid" Text,
    Stream "stream" Number,
    Agent "agent" Agent,
    SourceAgent "source agent" Agent,
    Bytes "bytes" Number,
    Address "address" Hex,
    SourceAddress "source address" Hex,
    Flags "flags" Number,
    Ordinal "place" Number,
    IsScratch "place" Number,
    Queue "queue" Number,
    QueueOrdinal "queue" Number,
    DispatchId "dispatch id" Number,
    KernelId "kernel id" Number,
    Rename "new name" Text,
    Shown "shown name" Text,
    Mangled "symbol name" Text,
    Demangled "demangled name" Text,
    GridX "grid size x" Number,
    GridY "grid size y" Number,
    GridZ "grid size z" Number,
    Grid "grid size" Number,
    WorkgroupX "workgroup size x" Number,
    WorkgroupY "workgroup size y" Number,
    WorkgroupZ "workgroup size z" Number,
    Workgroup "workgroup size" Number,
    Lds "LDS size" Number,
    StaticLds "static LDS size" Number,
    Scratch "scratch size" Number,
    StaticScratch "static scratch size" Number,
    Vgprs "VGPR count" Number,
    AccumVgprs "accumulation VGPR count" Number,
    Sgprs "SGPR count" Number,
    CodeObject "code object id" Number,
    Descriptor "kernel descriptor's address" Hex,
    ArgumentBytes "size of the kernel's arguments" Number,
    ArgumentAlignment "alignment of the kernel's arguments" Number,
    Counter "counter name" Text,
    Value "counter value" Real,
    Instances "number of counter instances" Number,
    InstanceDigest "digest of the instances' counter values" Hex,
    ExecMask "exec mask" Hex,
    Instruction "instruction" Text,
    Comment "instruction comment" Text,
    Issued "issued flag" Number,
    InstructionType "instruction type" Text,
    StallReason "stall reason" Text,
    WaveCount "wave count" Number,
    PcOffset "program counter's offset" Hex,
    ;
    // For the details of records, whose names differ from run to run.
    D0 D1 D2 D3 D4 D5 D6 D7 D8 D9 D10 D11 D12 D13 D14 D15 D16 D17 D18 D19 D20 D21 D22 D23
}

impl Field {
    /// All but those that say where a row is.
    pub(crate) const COMPARED: Fields =
        !Self::mask(&[Self::PlaceKind, Self::Place, Self::Ordinal, Self::IsScratch]);

    pub(super) const FIRST_DETAIL: usize = Self::FIXED.len();
    pub(crate) const MAX_DETAILS: usize = Self::ALL.len() - Self::FIRST_DETAIL;
    pub(crate) const DETAILS: Fields = ((1 << Self::MAX_DETAILS) - 1) << Self::FIRST_DETAIL;

    /// The field for the detail with this number, if there are so many.
    pub(super) fn detail(index: usize) -> Option<Self> {
        Self::ALL.get(Self::FIRST_DETAIL + index).copied()
    }

    pub(crate) const fn bit(self) -> Fields {
        1 << self as u32
    }

    pub(crate) const fn mask(mut fields: &[Self]) -> Fields {
        let mut mask = 0;
        while let [field, rest @ ..] = fields {
            mask |= field.bit();
            fields = rest;
        }
        mask
    }

    pub(crate) fn each(mask: Fields) -> impl Iterator<Item = Self> {
        bits(mask).map(|index| Self::ALL[index])
    }

    /// [`Evidence::label`](super::Evidence::label) knows the names of details too.
    pub(crate) fn label(self) -> &'static str {
        Self::FIXED.get(self as usize).map_or("further field", |(label, _)| label)
    }

    pub(crate) fn unit(self) -> Unit {
        Self::FIXED.get(self as usize).map_or(Unit::Detail, |(_, unit)| *unit)
    }

    /// Fields of one family restate one fact, so that one wrong value shows in several.
    pub(crate) fn family(self) -> Self {
        match self {
            Self::Operation | Self::OperationId | Self::Rename | Self::Shown => Self::Name,
            Self::KindId => Self::Kind,
            Self::GridX | Self::GridY | Self::GridZ => Self::Grid,
            Self::WorkgroupX | Self::WorkgroupY | Self::WorkgroupZ => Self::Workgroup,
            Self::Instances | Self::InstanceDigest => Self::Value,
            other => other,
        }
    }
}

/// The positions of the bits that are set, lowest first.
#[inline]
pub(crate) fn bits(mask: impl Into<u128>) -> impl Iterator<Item = usize> {
    // One word at a time is as fast as a mask of 64 bits, since the upper word is mostly empty.
    let mask = mask.into();
    let (mut word, mut upper, mut base) = (mask as u64, (mask >> u64::BITS) as u64, 0);
    std::iter::from_fn(move || {
        if word == 0 {
            (word, base) = (std::mem::take(&mut upper), u64::BITS);
        }
        let index = base + word.trailing_zeros();
        word &= word.checked_sub(1)?;
        Some(index as usize)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bits_of_both_words_are_found_in_order() {
        let mask = 1_u128 | 1 << 63 | 1 << 64 | 1 << 127;
        assert_eq!(Vec::from_iter(super::bits(mask)), [0, 63, 64, 127]);
        assert_eq!(Vec::from_iter(super::bits(1_u128 << 70)), [70]);
    }
}
