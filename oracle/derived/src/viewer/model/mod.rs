//! What rocprofv3 makes of a decoder's records. The check of a viewer folder and the writer of one
//! both take their rows from here.

pub(crate) mod records;
pub(crate) mod totals;
pub(crate) mod waits;
pub(crate) mod wave;
pub(crate) mod wave_states;

use rocprof_oracle_records::Pc;

/// The `version` of the files that go with decoders before 0.2.
pub(crate) const VERSION: &str = "3.0.0";
/// The `version` that adds events, dispatches and five columns to `occupancy.json`.
pub(crate) const VERSION_WITH_EVENTS: &str = "3.1.0";
/// The architecture of a folder whose decoder named none.
pub(crate) const DEFAULT_GFXIP: u64 = 9;
/// Stands in a row for a value that the file lacks.
pub(crate) const ABSENT: i64 = i64::MIN;

/// The `gfxv` of `filenames.json`.
pub(crate) fn family(gfxip: u64) -> &'static str {
    if gfxip > 9 { "navi" } else { "vega" }
}

/// The name of the statistics CSV that lies beside the viewer folder `folder`.
pub(crate) fn statistics_name(folder: &str) -> String {
    format!("stats_{folder}.csv")
}

/// The name of a kernel that has no symbol at its entry point.
pub(crate) fn name_of_entry(entry: Pc) -> String {
    format!("{} / {:#x}", entry.code_object, entry.address)
}

/// The inverse of [`name_of_entry`].
pub(crate) fn entry_in_name(name: &str) -> Option<Pc> {
    let (code_object, address) = name.split_once(" / 0x")?;
    Some(Pc::new(code_object.parse().ok()?, u64::from_str_radix(address, 16).ok()?))
}
