//! ELF headers, which some assemblers leave unfinished.
//!
//! tinygrad's loader needs only the section table. So its hand-assembled kernels have no null
//! section, and a header in which all else may be zero, even the signature. No ELF library reads
//! such a file, and so a finished copy is made.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rocprof_oracle_sqtt::Architecture;

use super::UnnamedFile;
use crate::bundle;

const MAGIC: &[u8] = b"\x7fELF";
/// 64 bits, little endian, version 1, for AMD's HSA runtime.
const IDENTIFICATION: [u8; 9] = *b"\x7fELF\x02\x01\x01\x40\x02";
const HEADER_BYTES: usize = 64;
const SECTION_HEADER_BYTES: usize = 64;
const SHARED_OBJECT: u64 = 3;
const AMDGPU: u64 = 224;

/// The offset and size of a field of the header.
type Field = (usize, usize);
const BYTE_ORDER: Field = (5, 1);
const TYPE: Field = (16, 2);
const MACHINE: Field = (18, 2);
const VERSION: Field = (20, 4);
const SECTION_TABLE: Field = (40, 8);
/// The low byte of the flags.
const GPU: Field = (48, 1);
const HEADER_SIZE: Field = (52, 2);
const SECTION_HEADER_SIZE: Field = (58, 2);
const SECTIONS: Field = (60, 2);
const NAMES_SECTION: Field = (62, 2);

/// The start of a file that may be a code object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Header(Vec<u8>);

impl Header {
    pub(crate) fn read(file: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
        Ok(Self(bytes))
    }

    /// Whether it starts an ELF file for any machine, or an offload bundle.
    pub(crate) fn is_object(&self) -> bool {
        self.0.starts_with(MAGIC) || self.is_gpu_code()
    }

    /// Tells a code object from the `a.out` and `slurm-1.out` that may lie beside it.
    pub(crate) fn is_gpu_code(&self) -> bool {
        let is_hsa = self.0.starts_with(MAGIC) && self.0.get(7) == Some(&IDENTIFICATION[7]);
        is_hsa || self.may_be_for_a_gpu() || bundle::is_bundle(&self.0)
    }

    pub(crate) fn names_a_gpu(&self) -> bool {
        self.get(GPU) != 0
    }

    fn may_be_for_a_gpu(&self) -> bool {
        self.0.len() == HEADER_BYTES
            && (self.0.starts_with(MAGIC) || self.0.starts_with(&[0; 16]))
            && matches!(self.get(MACHINE), 0 | AMDGPU)
            && self.get(SECTION_TABLE) != 0
            && self.get(SECTIONS) != 0
    }

    /// A finished copy of the file at `path`, which starts with this header, if it needs one.
    pub(crate) fn complete(&self, path: &Path) -> io::Result<Option<UnnamedFile>> {
        if !self.may_be_for_a_gpu() {
            return Ok(None);
        }
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        let mut table = vec![0; self.get(SECTIONS) as usize * SECTION_HEADER_BYTES];
        file.read_exact_at(&mut table, self.get(SECTION_TABLE)).map_err(|_| {
            io::Error::other(format!("byte {length}: the file ends before its section table does"))
        })?;
        let has_null_section = table[4..8] == [0; 4];
        let is_blank = [BYTE_ORDER, TYPE, MACHINE, SECTION_HEADER_SIZE].map(|it| self.get(it) == 0);
        if has_null_section && !is_blank.contains(&true) {
            return Ok(None);
        }
        let added = u64::from(!has_null_section);
        let table_start = length.next_multiple_of(8);
        let mut header = self.clone();
        header.0[..IDENTIFICATION.len()].copy_from_slice(&IDENTIFICATION);
        for ((offset, size), value) in [
            (TYPE, SHARED_OBJECT),
            (MACHINE, AMDGPU),
            (VERSION, 1),
            (SECTION_TABLE, table_start),
            (HEADER_SIZE, HEADER_BYTES as u64),
            (SECTION_HEADER_SIZE, SECTION_HEADER_BYTES as u64),
            (SECTIONS, self.get(SECTIONS) + added),
            (NAMES_SECTION, self.get(NAMES_SECTION) + added),
        ] {
            header.0[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        file.read_exact(&mut [0; HEADER_BYTES])?;
        let zeros = io::repeat(0).take(table_start - length + added * SECTION_HEADER_BYTES as u64);
        UnnamedFile::with(header.0.chain(file).chain(zeros).chain(&table[..])).map(Some)
    }

    fn get(&self, (offset, size): Field) -> u64 {
        let bytes = self.0.get(offset..offset + size).unwrap_or_default();
        bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}

/// The GPUs to disassemble for when the header names none: the one in the file's name, or else the
/// one of the architecture with the most instructions, and then one that an older LLVM knows.
pub(crate) fn likely_processors(
    file_name: &str,
    architecture: Option<Architecture>,
) -> io::Result<Vec<String>> {
    let is_processor = |word: &&str| {
        let number = word.strip_prefix("gfx").unwrap_or_default();
        (3..=4).contains(&number.len()) && number.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let processors: &[&str] =
        match (file_name.split(['_', '.', '-']).find(is_processor), architecture) {
            (Some(named), _) => &[named],
            (_, Some(Architecture::Gfx9)) => &["gfx950", "gfx942"],
            (_, Some(Architecture::Gfx10)) => &["gfx1030"],
            (_, Some(Architecture::Gfx11)) => &["gfx1151", "gfx1100"],
            (_, Some(Architecture::Gfx12)) => &["gfx1201"],
            (_, Some(other)) => &[other.name()],
            (_, None) => {
                let cause = "its header names no GPU; put the one that ran it in the file's name";
                return Err(io::Error::other(cause));
            }
        };
    Ok(processors.iter().map(|&name| name.to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gpu_comes_from_the_name_before_the_trace() {
        let first =
            |name, architecture| likely_processors(name, architecture).map(|it| it[0].clone());
        assert_eq!(first("k_gfx90a.elf", Some(Architecture::Gfx9)).unwrap(), "gfx90a");
        assert_eq!(first("gfx9_kernel.elf", Some(Architecture::Gfx9)).unwrap(), "gfx950");
        assert_eq!(first("k.elf", Some(Architecture::Gfx1250)).unwrap(), "gfx1250");
        assert!(first("k.elf", None).is_err());
    }
}
