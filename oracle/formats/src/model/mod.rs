//! What all five formats are read into and written from.

mod argument_digest;
mod category;
mod contents;
mod event;
mod fault;
mod file_name;
mod name;
mod name_checksum;
mod process;
mod quirk;
mod symbols;
mod table_entry;

pub use argument_digest::ArgumentDigest;
pub use category::Category;
pub(crate) use category::REPLAY_PASS;
pub use contents::{Contents, Format, Statistic, StatisticSource, TrackSample, Writer};
pub use event::{
    AgentRef, Arbiter, Argument, CounterValue, Detail, DetailValue, Event, Extent, PcSample,
};
pub use fault::{Fault, FaultKind, Occurrence, Position};
pub(crate) use fault::{Faults, Step, Stop};
pub use file_name::FileName;
pub(crate) use file_name::before_word;
pub(crate) use name::Interner;
pub use name::Name;
pub use name_checksum::NameChecksum;
pub use process::{
    Agent, AgentKind, CodeObject, Counter, Dimension, HostFunction, KernelSymbol, Kind, Node,
    Process, Properties,
};
pub use quirk::Quirk;
pub(crate) use symbols::{SymbolTable, Symbols};
pub use table_entry::TableEntry;
