//! What a thread-trace decoder delivers, and what it needs to know about the program.
//!
//! The Rust decoder and the native bindings share these types and nothing else, so that one
//! cannot inherit a mistake from the other. Times are shader cycles throughout.
//!
//! A decoder asks an [`Isa`] for instruction text, and hands each [`Batch`] of records to a
//! [`Sink`]. A closure is a sink, and so are [`Records`], [`Summary`] and [`jsonl::Writer`].
//!
//! ```
//! use rocprof_oracle_records::{Batch, Isa, Listing, Occupancy, Pc, Records, Sink, jsonl};
//!
//! let program: Listing = "1 256 4 v_nop\n1 260 4 s_endpgm".parse()?;
//! assert_eq!(program.instruction_at(Pc::new(1, 260)).unwrap().text, "s_endpgm");
//!
//! // Write a record as `rocprof-oracle decode` prints it, and read it back.
//! let start = Occupancy { pc: Pc::new(1, 256), time: 40, start: true, ..Occupancy::default() };
//! let mut writer = jsonl::Writer::new(Vec::new());
//! writer.accept(Batch::Occupancy(&[start]));
//! let mut records = Records::default();
//! jsonl::read(&writer.finish()?[..], &mut records)?;
//! assert_eq!(records.occupancy, [start]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
