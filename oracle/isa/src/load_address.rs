//! Working out where code objects were loaded, for a trace that has only raw addresses.
//!
//! Loaders put an object at the start of a page, so a kernel's raw address and its ELF address end
//! in the same 12 bits. Where that leaves a choice, each candidate is tried, and fits if every
//! instruction of the kernel's waves gets a PC from it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_records::{Batch, Category, Isa, IsaInstruction, Pc, Sink};
use rocprof_oracle_sqtt::{Decoder, Profile};

use crate::program::Placed;
use crate::{CodeObject, IsaError, rules};

const PAGE_BYTES: u64 = 4096;
/// Each further candidate costs a decode, so a kernel with more is not placed.
const MAX_CANDIDATES: usize = 32;
const MAX_KERNELS: usize = 1024;
/// How much of a trace a candidate is tried on.
const TRIAL_BYTES: u64 = 32 << 20;

/// A traced kernel, and the ways to place a code object so that one of its kernels is there.
#[derive(Debug)]
struct Kernel {
    entry: u64,
    candidates: Vec<Placed>,
}

/// What could be worked out for the kernels of one trace.
#[derive(Debug, Default)]
pub(crate) struct LoadAddresses {
    placed: Placements,
    /// The kernels that no candidate fits, or several do.
    unplaced: Vec<Kernel>,
    pub(crate) problems: Vec<IsaError>,
}

impl LoadAddresses {
    /// Places `objects` under the traced kernels for which `known` has no code.
    pub(crate) fn infer(
        trace: &Path,
        profile: Profile,
        objects: &[Arc<CodeObject>],
        known: impl Fn(Pc) -> bool,
    ) -> Self {
        let entries = traced_entries(trace, profile).into_iter().filter(|&entry| !known(entry));
        let mut kernels: Vec<_> =
            (entries.take(MAX_KERNELS)).map(|entry| Kernel::at(entry.address, objects)).collect();
        let mut found = Self::default();
        if kernels.is_empty() {
            return found;
        }
        let unreadable = objects.iter().filter_map(|object| object.entry_points().err());
        found.problems.extend(unreadable.cloned());
        let has_choice = |kernel: &Kernel| match &kernel.candidates[..] {
            [] => false,
            [only] => kernels
                .iter()
                .flat_map(|other| &other.candidates)
                .any(|other| Arc::ptr_eq(&other.object, &only.object) && other.base != only.base),
            several => several.len() <= MAX_CANDIDATES,
        };
        let with_choice: Vec<_> = kernels.iter().map(has_choice).collect();
        let doubtful = kernels.iter_mut().zip(with_choice).filter_map(|(it, is)| is.then_some(it));
        found.keep_fitting(doubtful.collect(), trace, profile);
        for mut kernel in kernels {
            match kernel.candidates.len() {
                1 => found.placed.0.push((kernel.entry, kernel.candidates.remove(0))),
                _ => found.unplaced.push(kernel),
            }
        }
        found
    }

    /// Tries the first candidate of every kernel in one decode, then the second, and so on.
    fn keep_fitting(&mut self, mut kernels: Vec<&mut Kernel>, trace: &Path, profile: Profile) {
        let mut untried: Vec<_> =
            kernels.iter_mut().map(|it| std::mem::take(&mut it.candidates).into_iter()).collect();
        loop {
            let next = kernels.iter().zip(&mut untried);
            let trial =
                Placements(next.filter_map(|(it, rest)| Some((it.entry, rest.next()?))).collect());
            if trial.0.is_empty() {
                return;
            }
            let fitting = trial.fitting_entries(trace, profile);
            for (entry, placed) in trial.0 {
                self.problems
                    .extend(placed.object.instruction_at(entry - placed.base).err().cloned());
                let kernel = kernels.iter_mut().find(|kernel| kernel.entry == entry);
                if let Some(kernel) = kernel.filter(|_| fitting.contains(&entry)) {
                    kernel.candidates.push(placed);
                }
            }
        }
    }

    /// The objects that were placed, each once for each load address.
    pub(crate) fn placed(&self) -> Vec<&Placed> {
        let mut placed: Vec<_> = self.placed.0.iter().map(|(_, placed)| placed).collect();
        placed.dedup_by(|a, b| a.base == b.base && Arc::ptr_eq(&a.object, &b.object));
        placed
    }

    /// The object that has code at this raw address.
    pub(crate) fn object_at(&self, address: u64) -> Option<&Placed> {
        self.placed.object_at(address)
    }

    pub(crate) fn is_unplaced(&self, entry: u64) -> bool {
        self.unplaced.iter().any(|kernel| kernel.entry == entry)
    }

    /// A finding on the kernels that were not placed, unless a file or a tool is to blame for that.
    pub(crate) fn finding(&self, trace: &Path) -> Option<Finding> {
        let (first, others) = self.unplaced.split_first().filter(|_| self.problems.is_empty())?;
        let message = format!(
            "{}: {}; name the one that ran with --code-object FILE@0xLOAD",
            file_name(trace),
            first.describe()
        );
        let finding = rules::NO_LOAD_ADDRESS.finding(message).in_file(trace);
        let examples = others.iter().map(Kernel::describe);
        Some(finding.with_count(self.unplaced.len() as u64).with_examples(examples))
    }
}

impl Kernel {
    fn at(entry: u64, objects: &[Arc<CodeObject>]) -> Self {
        let candidates = objects.iter().flat_map(|object| {
            let starts = object.entry_points().unwrap_or_default().iter();
            let bases = starts.filter_map(|&start| entry.checked_sub(start));
            let aligned = bases.filter(|base| base % PAGE_BYTES == 0);
            aligned.map(|base| Placed { id: 0, base, object: Arc::clone(object) })
        });
        Self { entry, candidates: candidates.take(MAX_CANDIDATES + 1).collect() }
    }

    fn describe(&self) -> String {
        let names: Vec<_> = self.candidates.iter().take(3).map(Placed::as_flag).collect();
        let fitting = match names.is_empty() {
            true => "no code object fits it".to_owned(),
            false => format!("several code objects may be there, such as {}", names.join(", ")),
        };
        format!("a kernel runs at the raw address {:#x}, and {fitting}", self.entry)
    }
}

/// Code objects, each with the raw address of the kernel that it was placed under, in that order.
#[derive(Debug, Default)]
struct Placements(Vec<(u64, Placed)>);

impl Placements {
    /// The kernel that starts last at or before `address`.
    fn kernel_before(&self, address: u64) -> Option<&(u64, Placed)> {
        self.0[..self.0.partition_point(|(entry, _)| *entry <= address)].last()
    }

    fn object_at(&self, address: u64) -> Option<&Placed> {
        let mut objects = self.kernel_before(address).into_iter().chain(&self.0).map(|(_, it)| it);
        objects.find(|placed| {
            let elf_address = address.checked_sub(placed.base);
            elf_address.is_some_and(|it| placed.object.code_around(it).is_some())
        })
    }

    /// The kernels that have waves with PCs, and none in which a PC is lacking.
    fn fitting_entries(&self, trace: &Path, profile: Profile) -> BTreeSet<u64> {
        let (mut whole, mut partial) = (BTreeSet::new(), BTreeSet::new());
        decode(trace, TRIAL_BYTES, profile, self, &mut |batch: Batch<'_>| {
            let Batch::Wave(wave) = batch else { return };
            let records = wave.instructions.iter().filter(|it| it.category() != Category::CONTEXT);
            let mut pcs = records.map(|record| record.pc);
            if let Some((entry, _)) = pcs.next().and_then(|pc| self.kernel_before(pc.address)) {
                if pcs.all(|pc| pc.is_known()) { &mut whole } else { &mut partial }.insert(*entry);
            }
        });
        &whole - &partial
    }
}

impl Isa for Placements {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let placed = self.object_at(pc.address).filter(|_| pc.code_object == 0)?;
        placed.object.instruction_at(pc.address - placed.base).ok()?
    }
}

/// A program without code, which keeps the PCs that it is asked for.
#[derive(Default)]
struct Questions(RefCell<BTreeSet<u64>>);

impl Isa for Questions {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        self.0.borrow_mut().extend((pc.code_object == 0).then_some(pc.address));
        None
    }
}

/// The raw addresses at which waves start whose instructions were traced, in order.
fn traced_entries(trace: &Path, profile: Profile) -> Vec<Pc> {
    let (asked, mut starts) = (Questions::default(), BTreeSet::new());
    decode(trace, u64::MAX, profile, &asked, &mut |batch: Batch<'_>| {
        if let Batch::Occupancy(records) = batch {
            starts.extend(records.iter().filter(|it| it.start).map(|it| it.pc.address));
        }
    });
    asked.0.take().intersection(&starts).map(|&address| Pc::new(0, address)).collect()
}

/// What is wrong with the trace is left for the decode that asked for its program to report.
fn decode(trace: &Path, bytes: u64, profile: Profile, isa: &dyn Isa, sink: &mut dyn Sink) {
    if let Ok(input) = rocprof_oracle_files::open(trace) {
        _ = Decoder::new(profile, isa).decode_reader(input.take(bytes), sink);
    }
}
