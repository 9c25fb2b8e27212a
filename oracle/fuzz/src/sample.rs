//! A sound decode, for tests to plant defects in.

use rocprof_oracle_records::Records;
use rocprof_oracle_sqtt::{Architecture, Profile};
use rocprof_oracle_traces::{Engine, Trace};

use crate::generate::Aspect;
use crate::{Case, Generator, Level};

/// An execution that binds in full and has shader data and a busy first wave, with its records.
pub(crate) fn decoded_execution() -> (Case, Records) {
    let generator = Generator::new(Architecture::Gfx11, Level::Executions);
    let mut decoded = (0..).map(|number| {
        let (case, mut records) = (generator.case(1, number), Records::default());
        let trace = Trace::from_bytes(&case.bytes, &*case.listing);
        Engine::rust(Profile::default()).decode(&trace, &mut records);
        (case, records)
    });
    let suits = |(case, records): &(Case, Records)| {
        case.truth.as_ref().unwrap().binds(Aspect::Pcs, Profile::default())
            && !records.shaderdata.is_empty()
            && records.waves.first().is_some_and(|wave| wave.instructions.len() > 4)
    };
    decoded.find(suits).unwrap()
}
