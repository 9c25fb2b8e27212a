//! What changed between two releases.

mod build;
mod decoders;
mod outputs;

pub use decoders::{BuildChange, DecoderDiff, DecoderDiffReport};
pub use outputs::{OutputDiff, OutputDiffReport};
