//! An ELF code object, disassembled piece by piece as a trace enters it.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::OnceLock;

use rocprof_oracle_files::{Scratch, file_name, stem};
use rocprof_oracle_records::IsaInstruction;
use rocprof_oracle_sqtt::Architecture;

use crate::elf::{Header, Layout, UnnamedFile, likely_processors};
use crate::objdump::{Disassembler, Line};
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
    /// What `path` leads to, if the object was given as bytes.
    unnamed: Option<UnnamedFile>,
    architecture: OnceLock<Architecture>,
    elf: OnceLock<Result<Elf, IsaError>>,
    /// The disassembler that read the first piece, or why none could.
    tool: OnceLock<Result<Disassembler, String>>,
}

#[derive(Debug)]
struct Elf {
    file: PathBuf,
    _storage: (Option<Scratch>, Option<UnnamedFile>),
    /// The GPUs to disassemble for, in order of preference. Empty if the header names one.
    processors: Vec<String>,
    layout: Layout,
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
    pub(crate) fn new(path: &Path, architecture: Option<Architecture>) -> Self {
        let architecture = architecture.map(OnceLock::from).unwrap_or_default();
        let (elf, tool) = Default::default();
        Self { path: path.to_owned(), unnamed: None, architecture, elf, tool }
    }

    /// A copy of `elf`, in a file without a name, so that even a killed process leaves nothing.
    pub fn from_bytes(elf: &[u8]) -> io::Result<Self> {
        let copy = UnnamedFile::with(elf)?;
        let object = Self::new(&copy.path(), None);
        Ok(Self { unnamed: Some(copy), ..object })
    }

    /// States the architecture of the trace that runs this code, unless one is known. It chooses
    /// among the objects of a bundle, and stands in for a header that names no GPU.
    pub fn assume(&self, architecture: Architecture) {
        _ = self.architecture.set(architecture);
    }

    /// The ELF addresses at which a kernel may start, in order. This needs no disassembler.
    pub fn entry_points(&self) -> Result<&[u64], &IsaError> {
        Ok(&self.elf()?.layout.entry_points)
    }

    pub(crate) fn layout(&self) -> Option<&Layout> {
        Some(&self.elf().ok()?.layout)
    }

    pub(crate) fn tool(&self) -> Option<&Path> {
        Some(self.tool.get()?.as_ref().ok()?.program)
    }

    /// The function that holds this ELF address, or as much code as is disassembled with it.
    pub(crate) fn code_around(&self, address: u64) -> Option<Range<u64>> {
        let elf = self.elf().ok()?;
        let piece = &elf.pieces[elf.piece_at(address)?].range;
        Some(elf.layout.function_at(address).map_or(piece, |it| &it.addresses).clone())
    }

    /// The instruction that starts at this ELF address.
    pub fn instruction_at(&self, address: u64) -> Result<Option<IsaInstruction<'_>>, &IsaError> {
        let elf = self.elf()?;
        let Some(index) = elf.piece_at(address) else { return Ok(None) };
        let first = elf.pieces[..=index].iter().rposition(|piece| !piece.continues).unwrap_or(0);
        let mut lines: &[Line] = &[];
        for piece in &elf.pieces[first..=index] {
            let start = lines
                .last()
                .map_or(piece.range.start, |last| last.address.saturating_add(last.size));
            let read = || self.disassemble(elf, &(start..piece.range.end));
            lines = piece.lines.get_or_init(read).as_ref()?;
        }
        let line = lines.binary_search_by_key(&address, |line| line.address).map(|at| &lines[at]);
        Ok(line
            .ok()
            .map(|line| IsaInstruction { text: Cow::Borrowed(&line.text), size: line.size }))
    }

    fn elf(&self) -> Result<&Elf, &IsaError> {
        let open = || self.open().map_err(|error| IsaError::new(&self.path, error));
        self.elf.get_or_init(open).as_ref()
    }

    fn open(&self) -> io::Result<Elf> {
        let architecture = self.architecture.get().copied();
        let (mut file, scratch) = match self.unnamed {
            Some(_) => (self.path.clone(), None),
            None => bundle::unwrap(&self.path, architecture)?,
        };
        let header = Header::read(File::open(&file)?)?;
        let completed = header.complete(&file)?;
        if let Some(completed) = &completed {
            file = completed.path();
        }
        let layout = Layout::read(File::open(&file)?).map_err(io::Error::other)?;
        let processors = match header.names_a_gpu() {
            true => Vec::new(),
            false => likely_processors(&file_name(&self.path), architecture)?,
        };
        Ok(Elf {
            file,
            _storage: (scratch, completed),
            processors,
            pieces: pieces(&layout),
            layout,
        })
    }

    fn disassemble(&self, elf: &Elf, range: &Range<u64>) -> Result<Vec<Line>, IsaError> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let failed =
            |cause| IsaError { needs_disassembler: true, ..IsaError::new(&self.path, cause) };
        let mut first_lines = None;
        let chosen = self.tool.get_or_init(|| {
            let (tool, lines) = Disassembler::choose(&elf.file, &elf.processors, range)?;
            first_lines = Some(lines);
            Ok(tool)
        });
        let tool = chosen.as_ref().map_err(|cause| failed(cause.clone()))?;
        first_lines.map_or_else(|| tool.disassemble(&elf.file, range).map_err(failed), Ok)
    }
}

impl Elf {
    fn piece_at(&self, address: u64) -> Option<usize> {
        let index = self.pieces.partition_point(|piece| piece.range.end <= address);
        self.pieces.get(index)?.range.contains(&address).then_some(index)
    }
}

/// Divides the executable sections at their symbols, where an instruction is sure to start.
fn pieces(layout: &Layout) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for section in &layout.code {
        divide(section.clone(), &layout.symbols, &mut pieces);
    }
    pieces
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
