//! Wire codes as integer newtypes, so that a value from a newer decoder is kept and prints as a
//! number.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($(#[$doc:meta])* $name:ident($int:ty) { $($constant:ident = $value:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub $int);

        impl $name {
            $(
                #[doc = concat!("Code ", $value, ".")]
                pub const $constant: Self = Self($value);
            )*

            /// The name that AMD's header gives this code, if it has one.
            pub fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($value => Some(stringify!($constant)),)*
                    _ => None,
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.name() {
                    Some(name) => f.pad(name),
                    None => fmt::Display::fmt(&self.0, f),
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

codes! {
    /// How a decode ended.
    Status(u32) {
        SUCCESS = 0,
        ERROR = 1,
        OUT_OF_RESOURCES = 2,
        INVALID_ARGUMENT = 3,
        INVALID_SHADER_DATA = 4,
        NOT_IMPLEMENTED = 5,
    }
}

codes! {
    /// A decoder's remark on the quality of a trace.
    Info(u32) {
        NONE = 0,
        DATA_LOST = 1,
        STITCH_INCOMPLETE = 2,
        WAVE_INCOMPLETE = 3,
    }
}

codes! {
    /// What a wave was doing during a stretch of its timeline.
    WaveState(i32) {
        EMPTY = 0,
        IDLE = 1,
        EXEC = 2,
        WAIT = 3,
        STALL = 4,
    }
}

codes! {
    /// The kind of an executed instruction. `JUMP` is a branch taken, `NEXT` one not taken.
    Category(u8) {
        NONE = 0,
        SMEM = 1,
        SALU = 2,
        VMEM = 3,
        FLAT = 4,
        LDS = 5,
        VALU = 6,
        JUMP = 7,
        NEXT = 8,
        IMMED = 9,
        CONTEXT = 10,
        MESSAGE = 11,
        BVH = 12,
    }
}

codes! {
    /// The kind of an [`Event`](crate::Event).
    EventKind(i32) {
        NONE = 0,
        CS_PARTIAL_FLUSH = 1,
        BOTTOM_OF_PIPE_TS = 2,
        SAVE_CONTEXT = 3,
        DISPATCH_END = 4,
        CACHE_FLUSH = 5,
        PACKET_LOSS = 6,
        CODE_OBJECT_LOAD = 7,
        CODE_OBJECT_UNLOAD = 8,
        TT_STALL_BEGIN = 9,
        TT_STALL_END = 10,
        TT_FLUSH = 11,
        DIDT_STALL_BEGIN = 12,
        DIDT_STALL_END = 13,
        CLUSTER_BARRIER = 14,
        RESERVED = 15,
        GC_RINSE = 16,
        SPM_SAMPLE = 17,
    }
}
