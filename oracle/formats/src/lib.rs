//! Readers and writers of rocprofv3's JSON, Perfetto, OTF2, rocpd and CSV outputs.

mod id_table;
mod model;
mod read;
pub mod rocpd_api;
pub mod sample;
pub mod write;

pub use model::{
    Agent, AgentKind, AgentRef, Arbiter, Argument, Category, CodeObject, Contents, Counter,
    CounterValue, Detail, DetailValue, Dimension, Event, Extent, Fault, FaultKind, FileName,
    Format, HostFunction, KernelSymbol, Kind, Name, Node, Occurrence, PcSample, Position, Process,
    Properties, Quirk, Statistic, StatisticSource, TrackSample, Writer,
};
pub use model::{ArgumentDigest, NameChecksum, TableEntry};
#[doc(hidden)]
pub use read::Stamp;
pub use read::{Sink, is_summary, peek, read, read_events, read_within, recognise};
