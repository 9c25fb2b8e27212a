//! An ELF code object, disassembled piece by piece as a trace enters it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::OnceLock;

use object::read::ReadCache;
use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind};
use rocprof_oracle_files::{Scratch, stem};
use rocprof_oracle_records::IsaInstruction;
use rocprof_oracle_sqtt::Architecture;

use crate::objdump::{self, Line};
use crate::{IsaError, bundle};

/// Starting the disassembler costs as much as this much code, so small functions go together.
const GROUP_BYTES: u64 = 16 << 10;
/// A longer function is read in parts, only as far as the trace goes.
const PART_BYTES: u64 = 256 << 10;

/// A code object as the command line names it: `FILE`, or `FILE@0xLOAD`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeObjectArg {
    /// The file.
    pub path: PathBuf,
    /// Where it was loaded, for a trace that has raw addresses in place of code object ids.
    pub load_address: Option<u64>,
}

impl FromStr for CodeObjectArg {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((path, load)) = text.rsplit_once('@').filter(|_| !Path::new(text).exists()) else {
            return Ok(Self { path: text.into(), load_address: None });
        };
        let digits = load.strip_prefix("0x").or_else(|| load.strip_prefix("0X"));
        match digits.map(|digits| u64::from_str_radix(digits, 16)) {
            Some(Ok(address)) => Ok(Self { path: path.into(), load_address: Some(address) }),
            _ => Err(format!("no such file, and {load:?} is not a load address such as 0x7f0000")),
        }
    }
}

/// `N` of `code_object_id_N`, else of a trailing `_N`, else 0.
pub(crate) fn id_in_name(path: &Path) -> u64 {
    let stem = stem(path);
    let marked = stem.rsplit_once("code_object_id_").and_then(|(_, rest)| {
        rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
    });
    marked.or_else(|| stem.rsplit_once('_')?.1.parse().ok()).unwrap_or(0)
}

/// The GPU code of one ELF file. Nothing is read until an instruction is asked for, since a capture
/// may have hundreds of these.
#[derive(Debug)]
pub struct CodeObject {
    pub(crate) path: PathBuf,
    /// Keeps a file without a name alive, to which `path` leads.
    unnamed: Option<File>,
    architecture: Option<Architecture>,
    elf: OnceLock<Result<Elf, IsaError>>,
    /// The disassembler that read the first piece, or why none could.
    tool: OnceLock<Result<&'static Path, String>>,
}

#[derive(Debug)]
struct Elf {
    file: PathBuf,
    _scratch: Option<Scratch>,
    pieces: Vec<Piece>,
}

/// What one run of the disassembler reads.
#[derive(Debug)]
struct Piece {
    range: Range<u64>,
    /// Whether it starts inside a function, where only the piece before can tell the boundary.
    continues: bool,
    lines: OnceLock<Result<Vec<Line>, IsaError>>,
}

impl CodeObject {
    /// `architecture` chooses among the objects of a bundle.
    pub(crate) fn new(path: &Path, architecture: Option<Architecture>) -> Self {
        let (elf, tool) = Default::default();
        Self { path: path.to_owned(), unnamed: None, architecture, elf, tool }
    }

    /// A copy of `elf`, in a file without a name, so that even a killed process leaves nothing.
    pub fn from_bytes(elf: &[u8]) -> io::Result<Self> {
        let mut file = tempfile::tempfile()?;
        file.write_all(elf)?;
        // The disassembler is another process, and can open the file only by this path.
        let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
        Ok(Self { unnamed: Some(file), ..Self::new(path.as_ref(), None) })
    }

    pub(crate) fn tool(&self) -> Option<&Path> {
        self.tool.get()?.as_ref().ok().copied()
    }

    /// The instruction that starts at this ELF address.
    pub fn instruction_at(&self, address: u64) -> Result<Option<IsaInstruction<'_>>, &IsaError> {
        let elf = self.elf.get_or_init(|| self.open()).as_ref()?;
        let index = elf.pieces.partition_point(|piece| piece.range.end <= address);
        if !elf.pieces.get(index).is_some_and(|piece| piece.range.contains(&address)) {
            return Ok(None);
        }
        let first = elf.pieces[..=index].iter().rposition(|piece| !piece.continues).unwrap_or(0);
        let mut lines: &[Line] = &[];
        for piece in &elf.pieces[first..=index] {
            let start = lines
                .last()
                .map_or(piece.range.start, |last| last.address.saturating_add(last.size));
            let read = || self.disassemble(&elf.file, &(start..piece.range.end));
            lines = piece.lines.get_or_init(read).as_ref()?;
        }
        let line = lines.binary_search_by_key(&address, |line| line.address).map(|at| &lines[at]);
        Ok(line
            .ok()
            .map(|line| IsaInstruction { text: Cow::Borrowed(&line.text), size: line.size }))
    }

    fn open(&self) -> Result<Elf, IsaError> {
        let open = || -> Result<Elf, Box<dyn std::error::Error>> {
            let (file, scratch) = match self.unnamed {
                Some(_) => (self.path.clone(), None),
                None => bundle::unwrap(&self.path, self.architecture)?,
            };
            Ok(Elf { pieces: pieces(File::open(&file)?)?, file, _scratch: scratch })
        };
        open().map_err(|error| IsaError::new(&self.path, error))
    }

    fn disassemble(&self, file: &Path, range: &Range<u64>) -> Result<Vec<Line>, IsaError> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let failed =
            |cause| IsaError { needs_disassembler: true, ..IsaError::new(&self.path, cause) };
        let mut first_lines = None;
        let chosen = self.tool.get_or_init(|| {
            let (tool, lines) = objdump::choose(file, range)?;
            first_lines = Some(lines);
            Ok(tool)
        });
        let tool = chosen.clone().map_err(failed)?;
        first_lines.map_or_else(|| objdump::disassemble(tool, file, range).map_err(failed), Ok)
    }
}

/// Divides the executable sections at their symbols, where an instruction is sure to start.
fn pieces(file: File) -> Result<Vec<Piece>, Box<dyn std::error::Error>> {
    let length = file.metadata()?.len();
    let cache = ReadCache::new(file);
    let elf = ElfFile64::<Endianness, _>::parse(&cache)
        .map_err(|error| format!("not a whole 64-bit ELF file ({length} bytes): {error}"))?;
    if elf.elf_header().e_machine(elf.endian()) != object::elf::EM_AMDGPU {
        return Err("an ELF file that is not for an AMD GPU".into());
    }
    let mut starts: Vec<u64> = (elf.symbols().chain(elf.dynamic_symbols()))
        .filter(|symbol| symbol.section_index().is_some())
        .map(|symbol| symbol.address())
        .collect();
    starts.sort_unstable();
    starts.dedup();
    let mut sections = Vec::new();
    for section in elf.sections().filter(|section| section.kind() == SectionKind::Text) {
        let (offset, size) = section.file_range().unwrap_or_default();
        if offset.saturating_add(size) > length {
            return Err(format!("byte {length}: the file ends inside its code").into());
        }
        sections.push(section.address()..section.address().saturating_add(size));
    }
    sections.sort_by_key(|section| section.start);
    let mut pieces: Vec<Piece> = Vec::new();
    for section in sections {
        if pieces.last().is_none_or(|last| last.range.end <= section.start) {
            divide(section, &starts, &mut pieces);
        }
    }
    Ok(pieces)
}

fn divide(section: Range<u64>, starts: &[u64], pieces: &mut Vec<Piece>) {
    let mut start = section.start;
    let mut continues = false;
    while start < section.end {
        let after = &starts[starts.partition_point(|&symbol| symbol <= start)..];
        let mut ends =
            after.iter().copied().take_while(|&symbol| symbol < section.end).chain([section.end]);
        let function_end = ends.next().unwrap_or(section.end);
        let group_end = ends.take_while(|&end| !continues && end - start <= GROUP_BYTES).last();
        let end = group_end.unwrap_or(function_end.min(start.saturating_add(PART_BYTES)));
        pieces.push(Piece { range: start..end, continues, lines: OnceLock::new() });
        (start, continues) = (end, end < function_end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_id_comes_from_the_name() {
        let ids =
            ["7_gfx942_code_object_id_12.out", "code_object_id_3_x.co", "k_5.hsaco.gz", "k.co"];
        assert_eq!(ids.map(|name| id_in_name(Path::new(name))), [12, 3, 5, 0]);
    }

    #[test]
    fn small_functions_go_together_and_a_long_one_in_parts() {
        let long_end = 512 + PART_BYTES + 64;
        let mut pieces = Vec::new();
        divide(0..long_end + 8, &[0, 256, 512, long_end], &mut pieces);
        let found: Vec<_> =
            pieces.into_iter().map(|piece| (piece.range, piece.continues)).collect();
        let split = 512 + PART_BYTES;
        let expected = [
            (0..512, false),
            (512..split, false),
            (split..long_end, true),
            (long_end..long_end + 8, false),
        ];
        assert_eq!(found, expected);
    }
}
