//! Conversion from any format to any other.

mod destination;
mod source;
mod split;

use std::path::{Path, PathBuf};

use destination::Destination;
pub(super) use source::Source;
pub(super) use split::damage;

use super::Error;
use crate::write::Options;
use crate::{Category, Format};

/// One process that has been converted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Converted {
    /// The files that it was read from.
    pub sources: Vec<PathBuf>,
    /// Their format.
    pub source_format: Format,
    /// Its process id, if they state it.
    pub pid: Option<u64>,
    /// How many records were read.
    pub records: u64,
    /// The files that were written; of an OTF2 archive, the anchor.
    pub files: Vec<PathBuf>,
    /// The records that a format has no place for.
    pub left_out: Vec<LeftOut>,
}

/// The records of one category that one format has no place for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// The format.
    pub format: Format,
    /// The category.
    pub category: Category,
    /// How many there are.
    pub records: u64,
}

/// Writes the runs that `files` belong to into `folder`, as one set of files for each process.
///
/// A run that is there in several formats is read from the one that holds the most: JSON, rocpd,
/// CSV, Perfetto, OTF2. Files that are not rocprofv3's are passed over. No output appears until all
/// are complete, and no file of an input's run is ever replaced.
pub fn convert(
    files: &[impl AsRef<Path>],
    folder: &Path,
    options: &Options,
) -> Result<Vec<Converted>, Error> {
    convert_sources(&Source::choose(files, None), folder, options)
}

pub(super) fn convert_sources(
    sources: &[Source],
    folder: &Path,
    options: &Options,
) -> Result<Vec<Converted>, Error> {
    if sources.is_empty() {
        return Err(Error::NoRecords);
    }
    let mut destination = Destination::new(folder, sources, options)?;
    let mut converted = Vec::new();
    for source in sources {
        converted.extend(split::convert(source, &mut destination)?);
    }
    if converted.is_empty() {
        return Err(Error::NoRecords);
    }
    destination.commit(converted.iter().flat_map(|run| run.files.clone()).collect())?;
    for file in converted.iter_mut().flat_map(|run| &mut run.files) {
        *file = folder.join(&file);
    }
    Ok(converted)
}
