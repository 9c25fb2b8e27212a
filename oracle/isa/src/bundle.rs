//! Clang's offload bundles, which hold one code object for each GPU that a program was built for.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use flate2::read::ZlibDecoder;
use rocprof_oracle_files::{Scratch, file_name, first_bytes, plain_file, scratch_copy};
use rocprof_oracle_sqtt::Architecture;
use ruzstd::decoding::StreamingDecoder;

const MAGIC: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const MAX_ENTRIES: u64 = 1024;
const MAX_TARGET_BYTES: u64 = 1024;

struct Entry {
    offset: u64,
    size: u64,
    /// Such as `gfx942`.
    processor: String,
}

/// Whether a file that starts with these bytes is a bundle.
pub(crate) fn is_bundle(start: &[u8]) -> bool {
    start.starts_with(COMPRESSED_MAGIC) || start.starts_with(&MAGIC[..8])
}

/// A plain file with the code object of `path`, and the scratch folder that holds it if it had to
/// be taken out of a bundle or unpacked.
pub(crate) fn unwrap(
    path: &Path,
    architecture: Option<Architecture>,
) -> io::Result<(PathBuf, Option<Scratch>)> {
    let mut plain = plain_file(path)?;
    if first_bytes(File::open(&plain.0)?)?.starts_with(COMPRESSED_MAGIC) {
        let (copy, scratch) = decompress(File::open(&plain.0)?)?;
        plain = (copy, Some(scratch));
    }
    let mut file = BufReader::new(File::open(&plain.0)?);
    if array(&mut file).ok().as_ref() != Some(MAGIC) {
        return Ok(plain);
    }
    let entries = read_entries(&mut file)
        .map_err(|error| io::Error::other(format!("the bundle's table is damaged: {error}")))?;
    let entry = choose(&entries, &file_name(path), architecture)?;
    file.seek(SeekFrom::Start(entry.offset))?;
    let (copy, scratch) = scratch_copy(file.take(entry.size))?;
    Ok((copy, Some(scratch)))
}

fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn decompress(mut file: File) -> io::Result<(PathBuf, Scratch)> {
    let [.., version, _, method, _] = array::<8>(&mut file)?;
    // After these 8 bytes come the sizes, which each version spells differently, and a hash.
    file.seek(SeekFrom::Start(match version {
        1 => 20,
        2 => 24,
        3 => 32,
        _ => {
            return Err(io::Error::other(format!(
                "a compressed bundle of unknown version {version}"
            )));
        }
    }))?;
    match method {
        0 => scratch_copy(ZlibDecoder::new(file)),
        1 => scratch_copy(StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?),
        _ => Err(io::Error::other(format!("a bundle compressed by unknown method {method}"))),
    }
}

/// The entries that are for a GPU.
fn read_entries(file: &mut impl Read) -> io::Result<Vec<Entry>> {
    fn number(file: &mut impl Read, limit: u64) -> io::Result<u64> {
        let value = u64::from_le_bytes(array(file)?);
        (value <= limit)
            .then_some(value)
            .ok_or_else(|| io::Error::other(format!("{value} is too large")))
    }
    let mut entries = Vec::new();
    for _ in 0..number(file, MAX_ENTRIES)? {
        let (offset, size) = (number(file, u64::MAX)?, number(file, u64::MAX)?);
        let mut target = vec![0; number(file, MAX_TARGET_BYTES)? as usize];
        file.read_exact(&mut target)?;
        // A target reads `hipv4-amdgcn-amd-amdhsa--gfx942:xnack-`.
        let target = String::from_utf8_lossy(&target);
        if let Some(start) = target.find("gfx").filter(|_| size > 0) {
            let processor = target[start..].split(':').next().unwrap_or_default().to_owned();
            entries.push(Entry { offset, size, processor });
        }
    }
    Ok(entries)
}

/// The only entry, the one that the file's name mentions, or the one of the trace's architecture.
fn choose<'a>(
    entries: &'a [Entry],
    file_name: &str,
    architecture: Option<Architecture>,
) -> io::Result<&'a Entry> {
    let is_named =
        |entry: &Entry| file_name.split(['_', '.', '-']).any(|word| word == entry.processor);
    let is_of_architecture = |entry: &Entry| {
        let fits = |family: &&Architecture| entry.processor.starts_with(family.name());
        Architecture::ALL.iter().rfind(fits).is_some_and(|&family| Some(family) == architecture)
    };
    let tests: [&dyn Fn(&Entry) -> bool; 3] = [&|_| true, &is_named, &is_of_architecture];
    for test in tests {
        if let [only] = entries.iter().filter(|entry| test(entry)).collect::<Vec<_>>()[..] {
            return Ok(only);
        }
    }
    let held: Vec<_> = entries.iter().map(|entry| entry.processor.as_str()).collect();
    Err(io::Error::other(format!(
        "the bundle holds code for [{}]; put the GPU that ran it in the file's name, or unbundle it",
        held.join(", ")
    )))
}
