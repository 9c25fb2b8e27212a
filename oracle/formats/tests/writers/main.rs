//! The writers and the rocpd API, on made-up runs.

mod connection;
mod memory;
mod round_trip;

use rocprof_oracle_formats::sample::Sample;

/// A run with every category and every awkward text.
fn everything(seed: u64) -> Sample {
    let mut sample = Sample::new(seed);
    (sample.awkward, sample.counters, sample.pc_samples, sample.steps) = (true, true, true, 8);
    sample
}
