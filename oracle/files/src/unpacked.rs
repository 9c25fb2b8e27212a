//! Inputs as plain files, for the programs that cannot read a pipe or gzip.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Scratch, copy_to_scratch};

/// Four times the largest trace buffer that rocprofv3 fills. Plain files have no limit.
const MAX_UNPACKED_BYTES: u64 = 8 << 30;

/// The first 8 bytes of `input`, or as many as there are: enough to tell formats apart.
pub fn first_bytes(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(8).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A regular file that another process can open, with the unpacked content of `path`; and the
/// scratch folder that holds it, unless it is `path` itself.
pub fn plain_file(path: &Path) -> io::Result<(PathBuf, Option<Scratch>)> {
    if fs::metadata(path)?.is_file()
        && !first_bytes(File::open(path)?)?.starts_with(&[0x1f, 0x8b, 8])
        && let Ok(path) = fs::canonicalize(path)
    {
        return Ok((path, None));
    }
    let (copy, scratch) = scratch_copy(crate::open(path)?)?;
    Ok((copy, Some(scratch)))
}

/// A file with all that `input` gives, and the scratch folder that holds it.
pub fn scratch_copy(input: impl Read) -> io::Result<(PathBuf, Scratch)> {
    let scratch = Scratch::new()?;
    let path = scratch.path().join("unpacked");
    let mut input = input.take(MAX_UNPACKED_BYTES + 1);
    let copied = copy_to_scratch(&mut input, &path).map_err(|error| {
        let offset = MAX_UNPACKED_BYTES + 1 - input.limit();
        io::Error::new(error.kind(), format!("byte {offset} of the content: {error}"))
    })?;
    if copied > MAX_UNPACKED_BYTES {
        let cause = format!("it unpacks to more than the limit of {MAX_UNPACKED_BYTES} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok((path, scratch))
}
