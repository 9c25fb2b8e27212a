//! The program of one trace, from whichever files hold it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rocprof_oracle_files::{file_name, shown};
use rocprof_oracle_findings::{Finding, counted};
use rocprof_oracle_records::{Isa, IsaInstruction, Listing, NoIsa, Pc};
use rocprof_oracle_sqtt::Profile;

use crate::code_object::CodeObject;
use crate::load_address::LoadAddresses;
use crate::rules;
use crate::{Function, IsaError, TraceIsa, read_listing};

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

impl Placed {
    /// As `--code-object` would name it.
    pub(crate) fn as_flag(&self) -> String {
        format!("{}@{:#x}", file_name(&self.object.path), self.base)
    }
}

/// The code objects whose load address is not stated, and the trace to work it out from.
#[derive(Debug)]
pub(crate) struct Unplaced {
    pub(crate) objects: Vec<Arc<CodeObject>>,
    pub(crate) trace: PathBuf,
    pub(crate) profile: Profile,
}

/// Why a [`Program`] has no kernel where a trace starts one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Absence {
    /// No file holds the code.
    Missing,
    /// One of [`Program::findings`] says why, such as that there is no disassembler.
    Reported,
    /// This is the code object of that id or address, and it has no kernel there.
    OtherBuild(PathBuf),
}

/// The program of a trace. Files are read as decoders ask for their code, so what is wrong with
/// them is known only after a decode.
#[derive(Debug, Default)]
pub struct Program {
    /// By id, and then from the highest base.
    objects: Vec<Placed>,
    /// For the code that `objects` do not give.
    table: Option<Arc<Table>>,
    /// For the raw addresses that neither gives.
    unplaced: Option<Unplaced>,
    inferred: OnceLock<LoadAddresses>,
    problems: Mutex<Vec<IsaError>>,
}

impl Program {
    pub(crate) fn new(
        mut objects: Vec<Placed>,
        table: Option<Arc<Table>>,
        unplaced: Option<Unplaced>,
    ) -> Self {
        objects.sort_by_key(|placed| (placed.id, std::cmp::Reverse(placed.base)));
        Self { objects, table, unplaced, ..Self::default() }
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
        let unplaced = self.unplaced.as_ref().map_or(0, |unplaced| unplaced.objects.len());
        let mut objects = match self.objects.len().max(unplaced) {
            0 => {
                let none =
                    "none: no isa.txt, code object or ui_output*/code.json lies beside the trace";
                return table.unwrap_or(none.to_owned());
            }
            count => counted(count as u64, "code object"),
        };
        let inferred: Vec<_> = self.inferred_so_far().map(Placed::as_flag).collect();
        if !inferred.is_empty() {
            objects += &format!(" (placed as {})", inferred.join(", "));
        }
        match table {
            Some(table) => format!("{objects}, and else {table}"),
            None => objects,
        }
    }

    /// The disassembler that has read its code objects so far.
    pub fn disassembler(&self) -> Option<PathBuf> {
        self.objects
            .iter()
            .chain(self.inferred_so_far())
            .find_map(|placed| placed.object.tool())
            .map(PathBuf::from)
    }

    /// The function that holds `pc`, if a code object has a symbol for it. Its addresses are those
    /// of PCs. This needs no disassembler.
    pub fn function_at(&self, pc: Pc) -> Option<Function> {
        let Placed { base, object, .. } = self.object_with_code_at(pc)?;
        let Function { name, addresses } = object.layout()?.function_at(pc.address - base)?;
        Some(Function { name: name.clone(), addresses: shifted(addresses, *base) })
    }

    /// The addresses of the function that holds `pc`, or of the code near it if there is no symbol.
    pub(crate) fn code_around(&self, pc: Pc) -> Option<Range<u64>> {
        let Placed { base, object, .. } = self.object_with_code_at(pc)?;
        Some(shifted(&object.code_around(pc.address - base)?, *base))
    }

    /// Why no kernel starts at `entry`, where a traced wave does. `None` if one may.
    pub fn absence(&self, entry: Pc) -> Option<Absence> {
        let has_code = self.instruction_at(entry).is_some();
        let is_unplaced = |inferred: &LoadAddresses| inferred.is_unplaced(entry.address);
        if entry.code_object == 0 && self.inferred.get().is_some_and(is_unplaced) {
            return (!has_code).then_some(Absence::Reported);
        }
        let Some(Placed { base, object, .. }) =
            self.object_with_code_at(entry).or(self.stated(entry))
        else {
            return (!has_code).then_some(Absence::Missing);
        };
        let address = entry.address - base;
        let Some(layout) = object.layout().filter(|_| object.instruction_at(address).is_ok())
        else {
            return (!has_code).then_some(Absence::Reported);
        };
        if has_code && !layout.rules_out_entry(address) {
            None
        } else if entry.code_object == 0 && address >= layout.end() {
            Some(Absence::Missing)
        } else {
            Some(Absence::OtherBuild(object.path.clone()))
        }
    }

    /// A finding for each file that was needed and could not be read, or could not be placed.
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
        let inferred = self.inferred.get().zip(self.unplaced.as_ref());
        let unplaced = inferred.and_then(|(inferred, unplaced)| inferred.finding(&unplaced.trace));
        self.problems().iter().map(finding).chain(unplaced).collect()
    }

    /// The object that the id of `pc`, or a load address that the user gave, assigns it to.
    fn stated(&self, pc: Pc) -> Option<&Placed> {
        let first = self.objects.partition_point(|placed| placed.id < pc.code_object);
        let mut candidates = self.objects[first..].iter().take_while(|it| it.id == pc.code_object);
        candidates.find(|placed| placed.base <= pc.address)
    }

    fn stated_instruction(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        (self.stated(pc).and_then(|placed| self.instruction_of(placed, pc)))
            .or_else(|| self.table_listing()?.instruction_at(pc))
    }

    fn instruction_of<'a>(&self, placed: &'a Placed, pc: Pc) -> Option<IsaInstruction<'a>> {
        self.noting(placed.object.instruction_at(pc.address - placed.base))?
    }

    fn object_with_code_at(&self, pc: Pc) -> Option<&Placed> {
        let has_code = |it: &&Placed| it.object.code_around(pc.address - it.base).is_some();
        self.stated(pc).filter(has_code).or_else(|| self.inferred_object(pc))
    }

    fn inferred_object(&self, pc: Pc) -> Option<&Placed> {
        (pc.code_object == 0).then(|| self.infer()?.object_at(pc.address))?
    }

    /// The first call decodes the trace.
    fn infer(&self) -> Option<&LoadAddresses> {
        let Unplaced { objects, trace, profile } = self.unplaced.as_ref()?;
        Some(self.inferred.get_or_init(|| {
            let is_known = |pc| self.stated_instruction(pc).is_some();
            let inferred = LoadAddresses::infer(trace, *profile, objects, is_known);
            inferred.problems.iter().for_each(|problem| _ = self.noting::<()>(Err(problem)));
            inferred
        }))
    }

    fn inferred_so_far(&self) -> impl Iterator<Item = &Placed> {
        self.inferred.get().into_iter().flat_map(LoadAddresses::placed)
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

fn shifted(addresses: &Range<u64>, base: u64) -> Range<u64> {
    addresses.start.saturating_add(base)..addresses.end.saturating_add(base)
}

impl Isa for Program {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        self.stated_instruction(pc).or_else(|| self.instruction_of(self.inferred_object(pc)?, pc))
    }
}

impl TraceIsa for Program {
    fn fingerprint(&self) -> String {
        if self.objects.is_empty() {
            return self.table_listing().map_or(NoIsa.fingerprint(), Listing::fingerprint);
        }
        let mut hashes = String::new();
        let inferred = self.infer().into_iter().flat_map(LoadAddresses::placed);
        for Placed { id, base, object } in self.objects.iter().chain(inferred) {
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
