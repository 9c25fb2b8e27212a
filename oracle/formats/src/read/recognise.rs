//! Telling rocprofv3's outputs from other files.

use std::path::Path;

use crate::model::Format;

/// The format of the file at `path`, if it is one of rocprofv3's outputs.
pub fn recognise(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()? {
        "json" => Some(Format::Json),
        "pftrace" => Some(Format::Perfetto),
        "otf2" => Some(Format::Otf2),
        "db" => Some(Format::Rocpd),
        "csv" => Some(Format::Csv),
        _ => None,
    }
}
