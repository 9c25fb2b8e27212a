//! Writes a made-up run in all five formats: `sample_run FOLDER [RECORDS] [RANKS] [SEED]`.

use std::error::Error;
use std::path::Path;

use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::Options;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("usage: sample_run FOLDER [RECORDS] [RANKS] [SEED]")?;
    let mut number = |default: u64| arguments.next().map_or(Ok(default), |text| text.parse());
    let (records, ranks, seed) = (number(100)?, number(1)?, number(1)?);
    for rank in 0..u16::try_from(ranks)? {
        let mut sample = Sample::new(seed);
        sample.steps = records.div_ceil(Sample::RECORDS_PER_STEP);
        sample.rank = rank;
        sample.write(Path::new(&folder), &Options::default())?;
    }
    Ok(())
}
