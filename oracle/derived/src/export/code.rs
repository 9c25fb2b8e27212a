//! The code that a capture ran, numbered as in `code.json`, and the kernels that it launched.

use std::ops::Range;

use rocprof_oracle_records::{Batch, Isa, Listing, Pc, Sink, Summary, Wave};
use rocprof_oracle_traces::Program;
use rustc_hash::FxHashMap;

use super::function::{self, instructions_from};
use super::names::Names;
use crate::viewer::model::totals::Totals;
use crate::viewer::model::{DEFAULT_GFXIP, name_of_entry};

/// A program, with its symbols if it has any.
pub trait Code: Isa {
    /// The name and the addresses of the function that holds `pc`.
    fn symbol_at(&self, _pc: Pc) -> Option<(String, Range<u64>)> {
        None
    }
}

impl Code for Listing {}

impl Code for Program {
    fn symbol_at(&self, pc: Pc) -> Option<(String, Range<u64>)> {
        self.function_at(pc).map(|function| (function.name, function.addresses))
    }
}

/// A row of `code.json`.
#[derive(Debug)]
pub(super) struct Line {
    pub(super) pc: Pc,
    /// An instruction, or for a label the name of its function.
    pub(super) text: String,
    /// The number of the label that it follows, or its own.
    label: usize,
}

#[derive(Debug)]
pub(super) struct Kernel {
    pub(super) entry: Pc,
    /// The symbol at its entry, or else the entry spelled out.
    pub(super) name: String,
    /// The symbol that holds its entry, or else the same.
    pub(super) function: String,
}

/// As in rocprofv3, a function is listed whole when a wave first enters it, and a kernel gets its
/// id when it is first launched.
#[derive(Debug)]
pub(super) struct CaptureCode {
    pub(super) gfxip: u64,
    pub(super) summary: Summary,
    pub(super) totals: Totals,
    pub(super) names: Names,
    /// By id, from 0 for an unknown entry point.
    pub(super) kernels: Vec<Kernel>,
    kernel_ids: FxHashMap<Pc, i64>,
    /// By number. The first is a label, so that 0 can stand for no instruction.
    lines: Vec<Line>,
    numbers: FxHashMap<Pc, i64>,
}

impl CaptureCode {
    pub(super) fn new(names: Names) -> Self {
        let (summary, totals, kernels, kernel_ids, lines, numbers) = Default::default();
        let gfxip = DEFAULT_GFXIP;
        let mut code = Self { gfxip, summary, totals, names, kernels, kernel_ids, lines, numbers };
        code.add_kernel(Pc::UNKNOWN, &Listing::default());
        code
    }

    pub(super) fn add(&mut self, batch: Batch<'_>, code: &dyn Code) {
        self.summary.accept(batch);
        match batch {
            Batch::GfxIp(major) => self.gfxip = major,
            Batch::Occupancy(records) => records.iter().for_each(|r| self.add_kernel(r.pc, code)),
            Batch::Dispatches(all) => all.iter().for_each(|r| self.add_kernel(r.entry, code)),
            Batch::Wave(wave) => {
                self.totals.add_wave(wave);
                for record in &wave.instructions {
                    if record.pc.is_known() && !self.numbers.contains_key(&record.pc) {
                        self.add_function(record.pc, code);
                    }
                }
            }
            _ => {}
        }
    }

    fn add_kernel(&mut self, entry: Pc, code: &dyn Code) {
        if self.kernel_ids.contains_key(&entry) {
            return;
        }
        let (symbol, addresses) = self.function_at(entry, code);
        let function = symbol.unwrap_or_else(|| name_of_entry(entry));
        let is_at_entry = addresses.start == entry.address;
        let name = if is_at_entry { function.clone() } else { name_of_entry(entry) };
        self.kernel_ids.insert(entry, self.kernels.len() as i64);
        self.kernels.push(Kernel { entry, name, function });
    }

    /// The symbol and the addresses of the function that is entered at `pc`.
    fn function_at(&self, pc: Pc, code: &dyn Code) -> (Option<String>, Range<u64>) {
        if let Some((symbol, addresses)) = code.symbol_at(pc) {
            return (Some(symbol), addresses);
        }
        let addresses = function::addresses(code, pc);
        (self.names.functions.get(&Pc { address: addresses.start, ..pc }).cloned(), addresses)
    }

    fn add_function(&mut self, entered: Pc, code: &dyn Code) {
        let at = |address| Pc { address, ..entered };
        let (symbol, addresses) = self.function_at(entered, code);
        let name = symbol.unwrap_or_else(|| name_of_entry(at(addresses.start)));
        let mut body: Vec<_> = instructions_from(code, at(addresses.start))
            .take_while(|(address, _)| addresses.contains(address))
            .take_while(|(address, _)| !self.numbers.contains_key(&at(*address)))
            .map(|(address, instruction)| (at(address), instruction.text.into_owned()))
            .collect();
        // A wave can enter a function between two instructions, or where there is no code.
        if body.iter().all(|(pc, _)| *pc != entered) {
            let text = code.instruction_at(entered).map(|it| it.text.into_owned());
            body = vec![(entered, text.unwrap_or_default())];
        }
        let label = self.lines.len();
        self.lines.push(Line { pc: body[0].0, text: name, label });
        for (pc, text) in body {
            self.numbers.insert(pc, self.lines.len() as i64);
            self.lines.push(Line { pc, text, label });
        }
    }

    pub(super) fn kernel_id(&self, entry: Pc) -> i64 {
        self.kernel_ids.get(&entry).copied().unwrap_or(0)
    }

    pub(super) fn kernel(&self, entry: Pc) -> &Kernel {
        &self.kernels[self.kernel_id(entry) as usize]
    }

    /// The line of the instruction at `pc`, or 0.
    pub(super) fn number(&self, pc: Pc) -> i64 {
        self.numbers.get(&pc).copied().unwrap_or(0)
    }

    /// The instruction of this line.
    pub(super) fn text(&self, number: i64) -> Option<&str> {
        (number > 0).then(|| self.lines[number as usize].text.as_str())
    }

    /// Each line with its number, and with its totals unless it is a label.
    pub(super) fn lines(&self) -> impl Iterator<Item = (i64, &Line, Option<[i64; 4]>)> + Clone {
        self.lines.iter().enumerate().map(|(number, line)| {
            (number as i64, line, (line.label != number).then(|| self.totals.of(line.pc)))
        })
    }

    pub(super) fn function_of(&self, line: &Line) -> &str {
        &self.lines[line.label].text
    }

    /// The function of the wave's first instruction that has a PC.
    pub(super) fn function_of_wave(&self, wave: &Wave) -> Option<&str> {
        let first = wave.instructions.iter().find(|record| record.pc.is_known())?;
        Some(self.function_of(&self.lines[self.number(first.pc) as usize]))
    }
}

/// The C++ name that `symbol` stands for, if it is a mangled one.
pub(super) fn demangled(symbol: &str) -> Option<String> {
    symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok())?
}

/// A function's name for people.
pub(super) fn readable(symbol: &str) -> String {
    demangled(symbol).unwrap_or_else(|| symbol.to_owned())
}
