//! The lowest layer: a trace as a sequence of packets.
//!
//! Each architecture's [`Layout`]s are defined once. The [`Reader`], the [`Encoder`], the text
//! form and the decoder's dispatch tables are all derived from them.
//!
//! ```
//! use rocprof_oracle_sqtt::Architecture::Gfx12;
//! use rocprof_oracle_sqtt::packet::{Encoder, Field, Kind, Packet, Reader};
//!
//! let mut encoder = Encoder::default();
//! encoder.push(Packet::header(Gfx12));
//! encoder.push(Packet::new(Gfx12, Kind::Valu).unwrap().with(Field::Delta, 5));
//! let trace = encoder.finish();
//!
//! let last = Reader::new(&trace[..], Default::default())?.nth(1).unwrap()?;
//! assert_eq!((last.packet.kind(), last.time), (Kind::Valu, 5));
//! # Ok::<(), rocprof_oracle_sqtt::DecodeError>(())
//! ```

pub(crate) mod clock;
pub(crate) mod dispatch;
mod encoder;
mod gfx9;
mod layout;
mod names;
mod rdna;
pub(crate) mod reader;
pub(crate) mod window;

pub use encoder::Encoder;
pub use layout::{Bits, Layout, Packet};
pub use names::{Field, Kind};
pub use reader::{Located, Reader};
