//! One call that decodes, through either interface.

use rocprof_oracle_records::{Isa, NoIsa, Status};
use rocprof_oracle_sqtt::{Architecture, Decoder};

use crate::callbacks::{Callback, DataFunction, Delivery, IsaFunction};
use crate::code_objects::CodeObjects;
use crate::filter::WAVE;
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

/// The program is that of `callback` if there is one, and else that of `objects`.
pub(crate) fn parse(
    mut input: Input,
    callback: Option<Callback<IsaFunction>>,
    objects: &CodeObjects,
    mut delivery: Delivery,
) -> Result<(), Status> {
    let uses_objects = callback.is_none() && delivery.filter.wants(WAVE);
    let isa: &dyn Isa = match &callback {
        _ if uses_objects => objects,
        Some(callback) if delivery.filter.wants(WAVE) => callback,
        _ => &NoIsa,
    };
    let behaviours = PROFILE.ok_or(Status::ERROR)?;
    let mut decoder = Decoder::with_behaviours(behaviours, isa).in_native_batches();
    while let Some(trace) = input.next_buffer() {
        if let Some(architecture) = Architecture::detect(trace) {
            objects.assume(architecture);
        }
        decoder.decode(trace, &mut delivery).map_err(|_| Status::INVALID_SHADER_DATA)?;
    }
    if uses_objects { objects.were_readable() } else { Ok(()) }
}
