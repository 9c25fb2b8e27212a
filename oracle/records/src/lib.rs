//! What a thread-trace decoder delivers, and what it needs to know about the program.
//!
//! The Rust decoder and the native bindings share these types and nothing else, so that one
//! cannot inherit a mistake from the other. Times are shader cycles throughout.

mod codes;
mod isa;
pub mod jsonl;
mod listing;
mod record;
mod sink;
mod summary;
mod wave;

pub use codes::{Category, EventKind, Info, Status, WaveState};
pub use isa::{Isa, IsaInstruction, NoIsa};
pub use listing::{Listing, ListingError};
pub use record::{
    Dispatch, Event, Occupancy, OtherSimd, Pc, PerfEvent, Realtime, ShaderData, UnknownBatch,
};
pub use sink::{Batch, Records, Sink};
pub use summary::Summary;
pub use wave::{Instruction, TimelineEntry, Wave};
