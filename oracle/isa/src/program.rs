//! The program of one trace, from whichever files hold it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rocprof_oracle_files::{file_name, shown};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_records::{Isa, IsaInstruction, Listing, NoIsa, Pc};

use crate::code_object::CodeObject;
use crate::rules;
use crate::{IsaError, TraceIsa, read_listing};

/// The kind of file that a program comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IsaSource {
    /// There is none.
    None,
    /// An `isa.txt`, or the file of `--isa`.
    Listing,
    /// Code objects, through `llvm-objdump`.
    CodeObjects,
    /// The viewer's `code.json`.
    CodeJson,
    /// A CSV of statistics by instruction.
    Statistics,
}

/// A program in a text file, read when it is first needed.
#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) path: PathBuf,
    pub(crate) source: IsaSource,
    listing: OnceLock<Result<Listing, IsaError>>,
}

impl Table {
    pub(crate) fn new(path: PathBuf, source: IsaSource) -> Self {
        Self { path, source, listing: OnceLock::new() }
    }

    pub(crate) fn listing(&self) -> Result<&Listing, &IsaError> {
        self.listing.get_or_init(|| read_listing(&self.path)).as_ref()
    }
}

/// A code object, and where a trace's PCs find it.
#[derive(Clone, Debug)]
pub(crate) struct Placed {
    pub(crate) id: u64,
    /// What a PC has more than the ELF address.
    pub(crate) base: u64,
    pub(crate) object: Arc<CodeObject>,
}

/// The program of a trace. Files are read as decoders ask for their code, so what is wrong with
/// them is known only after a decode.
#[derive(Debug, Default)]
pub struct Program {
    /// By id, and then from the highest base.
    objects: Vec<Placed>,
    /// For the code that `objects` do not give.
    table: Option<Arc<Table>>,
    problems: Mutex<Vec<IsaError>>,
}

impl Program {
    pub(crate) fn new(mut objects: Vec<Placed>, table: Option<Arc<Table>>) -> Self {
        objects.sort_by_key(|placed| (placed.id, std::cmp::Reverse(placed.base)));
        Self { objects, table, problems: Mutex::default() }
    }

    /// What it comes from, in the first place.
    pub fn source(&self) -> IsaSource {
        match &self.table {
            _ if !self.objects.is_empty() => IsaSource::CodeObjects,
            Some(table) => table.source,
            None => IsaSource::None,
        }
    }

    /// Where it comes from or why there is none, for people.
    pub fn describe(&self) -> String {
        let table = self.table.as_ref().map(|table| shown(&table.path));
        let objects = match self.objects.len() {
            0 => {
                let none =
                    "none: no isa.txt, code object or ui_output*/code.json lies beside the trace";
                return table.map_or(none.to_owned(), |table| table.to_string());
            }
            1 => "1 code object".to_owned(),
            count => format!("{count} code objects"),
        };
        match table {
            Some(table) => format!("{objects}, and else {table}"),
            None => objects,
        }
    }

    /// The disassembler that has read its code objects so far.
    pub fn disassembler(&self) -> Option<PathBuf> {
        self.objects.iter().find_map(|placed| placed.object.tool()).map(PathBuf::from)
    }

    /// A finding for each file that was needed and could not be read.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |problem: &IsaError| {
            let rule = if problem.needs_disassembler {
                rules::NO_DISASSEMBLER
            } else {
                rules::ISA_UNREADABLE
            };
            rule.finding(format!("{}: {}", file_name(&problem.path), problem.cause))
                .in_file(&problem.path)
        };
        self.problems().iter().map(finding).collect()
    }

    fn problems(&self) -> MutexGuard<'_, Vec<IsaError>> {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn noting<T>(&self, result: Result<T, &IsaError>) -> Option<T> {
        let note = |problem: &&IsaError| {
            let mut problems = self.problems();
            if let Err(index) = problems.binary_search_by(|known| known.path.cmp(&problem.path)) {
                problems.insert(index, (*problem).clone());
            }
        };
        result.inspect_err(note).ok()
    }

    fn table_listing(&self) -> Option<&Listing> {
        self.noting(self.table.as_ref()?.listing())
    }
}

impl Isa for Program {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let first = self.objects.partition_point(|placed| placed.id < pc.code_object);
        let mut candidates = self.objects[first..].iter().take_while(|it| it.id == pc.code_object);
        let placed = candidates.find(|placed| placed.base <= pc.address);
        placed
            .and_then(|it| self.noting(it.object.instruction_at(pc.address - it.base))?)
            .or_else(|| self.table_listing()?.instruction_at(pc))
    }
}

impl TraceIsa for Program {
    fn fingerprint(&self) -> String {
        if self.objects.is_empty() {
            return self.table_listing().map_or(NoIsa.fingerprint(), Listing::fingerprint);
        }
        let mut hashes = String::new();
        for Placed { id, base, object } in &self.objects {
            let hash =
                rocprof_oracle_files::open(&object.path).and_then(rocprof_oracle_files::sha256);
            hashes += &format!("{id} {base} {}\n", hash.unwrap_or_default());
        }
        format!("code objects {:032x}", xxhash_rust::xxh3::xxh3_128(hashes.as_bytes()))
    }

    fn listing(&self) -> Option<&Listing> {
        self.objects.is_empty().then(|| self.table_listing())?
    }

    fn shortfall(&self) -> Option<String> {
        self.problems().first().map(IsaError::to_string)
    }
}
