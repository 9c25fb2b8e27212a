//! One call that decodes, through either interface.

use rocprof_oracle_records::{Isa, Sink, Status};
use rocprof_oracle_sqtt::Decoder;

use crate::callbacks::{Callback, DataFunction};
use crate::identity::PROFILE;

/// Where the traces come from.
pub(crate) enum Input<'a> {
    One(&'a [u8]),
    Pulled(Callback<DataFunction>),
}

impl Input<'_> {
    fn next_buffer(&mut self) -> Option<&[u8]> {
        let buffer = match self {
            Self::One(trace) => std::mem::take(trace),
            Self::Pulled(callback) => callback.next_buffer(),
        };
        (!buffer.is_empty()).then_some(buffer)
    }
}

pub(crate) fn parse(mut input: Input, isa: &dyn Isa, sink: &mut dyn Sink) -> Result<(), Status> {
    let mut decoder = Decoder::new(PROFILE.ok_or(Status::ERROR)?, isa).in_native_batches();
    while let Some(trace) = input.next_buffer() {
        decoder.decode(trace, sink).map_err(|_| Status::INVALID_SHADER_DATA)?;
    }
    Ok(())
}
