//! Recognising a thread trace that is not called `*.att`.

use std::io::Read;
use std::path::Path;

use rocprof_oracle_records::{Batch, Info, NoIsa};
use rocprof_oracle_sqtt::{Architecture, Decoder, Profile};

/// How much of a file is decoded to tell.
const SAMPLE_BYTES: u64 = 1 << 20;

/// A trace's header is a few bits, which some of the binary files in a folder have by chance. So
/// the start of the file must also decode to waves that begin and end, with no packet lost.
pub(super) fn decodes_as_trace(file: &Path) -> bool {
    let mut sample = Vec::new();
    let read = |input: Box<_>| Read::take(input, SAMPLE_BYTES).read_to_end(&mut sample);
    if rocprof_oracle_files::open(file).and_then(read).is_err() {
        return false;
    }
    let Some(architecture) = Architecture::detect(&sample) else { return false };
    let (mut has_waves, mut is_whole) = (false, true);
    let mut observe = |batch: Batch<'_>| match batch {
        Batch::Occupancy(records) => has_waves |= !records.is_empty(),
        Batch::Info(Info::DATA_LOST) => is_whole = false,
        Batch::Info(Info::WAVE_INCOMPLETE) => is_whole &= sample.len() as u64 == SAMPLE_BYTES,
        _ => {}
    };
    let ending =
        Decoder::new(Profile::default_for(architecture), &NoIsa).decode(&sample, &mut observe);
    ending.is_ok() && has_waves && is_whole
}
