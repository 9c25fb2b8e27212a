//! Random programs: structured source, and its layout in code objects.

use std::borrow::Cow;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use rocprof_oracle_records::{Listing, Pc};
use rocprof_oracle_sqtt::Architecture;

use super::instruction_set::{Plain, Report, plain_instructions};

/// Kernels start on this boundary, since the entry registers drop the low bits of an address.
const ENTRY_ALIGNMENT: u64 = 256;
/// The ELF address of a code object's first instruction.
pub(super) const TEXT_START: u64 = 0x1000;
/// The extent of a code object in memory. It holds the largest program that is generated.
pub(super) const OBJECT_BYTES: u64 = 0x10000;

#[derive(Clone, Debug)]
enum Statement {
    Plain(Plain),
    Barrier,
    TraceData {
        immediate: bool,
    },
    Trap,
    /// A call of the function that is this far after the caller, if there is one.
    Call(usize),
    /// An indirect jump over a few instructions.
    JumpOver(Vec<Statement>),
    Loop(Vec<Statement>),
    If(Vec<Statement>, Vec<Statement>),
}

/// Where the runtime put a code object, and how it said so.
#[derive(Clone, Copy, Debug)]
pub(super) struct CodeObject {
    /// 0 if no marker announces it, so that its PCs are raw addresses.
    pub(super) id: u64,
    pub(super) base: u64,
    /// Its marker says that it was loaded before the trace began, so it may come late.
    pub(super) preloaded: bool,
}

impl CodeObject {
    /// How records and listings name the instruction at this ELF address.
    pub(super) fn pc(self, offset: u64) -> Pc {
        Pc::new(self.id, if self.id == 0 { self.base + offset } else { offset })
    }
}

/// A program before layout.
#[derive(Clone, Debug)]
pub(super) struct Source {
    kernels: Vec<Vec<Statement>>,
    functions: Vec<Vec<Statement>>,
    objects: Vec<CodeObject>,
}

/// What running a line does. Targets are indices of lines.
#[derive(Clone, Copy, Debug)]
pub(super) enum Effect {
    Plain(Report),
    Branch {
        target: usize,
        conditional: bool,
    },
    Jump(usize),
    Call(usize),
    Return,
    /// `s_barrier`, before gfx12.
    Barrier,
    /// `s_barrier_signal`, which `s_barrier_wait` follows.
    BarrierPair,
    TraceData {
        immediate: bool,
    },
    Trap,
    End,
}

/// One instruction in its place.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) pc: Pc,
    /// Its address in memory.
    pub(super) address: u64,
    pub(super) effect: Effect,
    size: u64,
    text: Cow<'static, str>,
}

/// A program in memory.
#[derive(Debug)]
pub(super) struct Program {
    pub(super) lines: Vec<Line>,
    /// The first line of each kernel.
    pub(super) entries: Vec<usize>,
    pub(super) objects: Vec<CodeObject>,
}

pub(super) fn source(architecture: Architecture) -> impl Strategy<Value = Source> + Clone {
    let simple = prop_oneof![
        80 => select(plain_instructions(architecture)).prop_map(Statement::Plain),
        5 => Just(Statement::Barrier),
        5 => any::<bool>().prop_map(|immediate| Statement::TraceData { immediate }),
        4 => (0..2usize).prop_map(Statement::Call),
        1 => Just(Statement::Trap),
    ]
    .boxed();
    let statement = nest(nest(simple.clone(), &simple), &simple);
    (vec(vec(statement, 0..14), 1..3), vec(vec(simple, 0..5), 0..3), code_objects())
        .prop_map(|(kernels, functions, objects)| Source { kernels, functions, objects })
}

/// Mostly `simple` statements, and some that hold `inner` ones.
fn nest(
    inner: BoxedStrategy<Statement>,
    simple: &BoxedStrategy<Statement>,
) -> BoxedStrategy<Statement> {
    prop_oneof![
        36 => simple.clone(),
        3 => vec(inner.clone(), 0..5).prop_map(Statement::Loop),
        3 => (vec(inner, 0..4), vec(simple.clone(), 0..2))
            .prop_map(|(then, otherwise)| Statement::If(then, otherwise)),
        1 => vec(simple.clone(), 0..2).prop_map(Statement::JumpOver),
    ]
    .boxed()
}

pub(super) fn code_objects() -> impl Strategy<Value = Vec<CodeObject>> + Clone {
    // The last two ids do not fit the marker's short form.
    let first_id = select(&[0, 0, 1, 1, 7, 1 << 30, 0x1234_5678_9abc][..]);
    let first_base = select(&[0x10_0000, 0xffff_0000, 0x7f12_3450_0000][..]);
    (first_id, first_base, vec(prop::bool::weighted(0.2), 1..3)).prop_map(
        |(id, base, preloaded)| {
            let object = |(index, preloaded)| CodeObject {
                id: if id == 0 { 0 } else { id + index },
                base: base + index * OBJECT_BYTES,
                preloaded,
            };
            (0..).zip(preloaded).map(object).collect()
        },
    )
}

impl Source {
    /// Lays the program out, its routines going to each code object in turn.
    pub(super) fn link(&self, architecture: Architecture) -> Program {
        let mut linker = Linker {
            architecture,
            objects: &self.objects,
            next_offsets: vec![TEXT_START; self.objects.len()],
            object: 0,
            callable: Vec::new(),
            lines: Vec::new(),
        };
        // A function calls only those that are laid out before it, so nothing recurses.
        for function in &self.functions {
            let entry = linker.routine(function, "s_setpc_b64 s[30:31]", Effect::Return);
            linker.callable.insert(0, entry);
        }
        let kernel = |body: &Vec<_>| linker.routine(body, "s_endpgm", Effect::End);
        let entries = self.kernels.iter().map(kernel).collect();
        Program { lines: linker.lines, entries, objects: self.objects.clone() }
    }
}

impl Program {
    pub(super) fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        for line in &self.lines {
            listing.insert(line.pc, line.size, &*line.text);
        }
        listing
    }
}

struct Linker<'a> {
    architecture: Architecture,
    objects: &'a [CodeObject],
    next_offsets: Vec<u64>,
    object: usize,
    /// The first lines of the functions so far, the latest first.
    callable: Vec<usize>,
    lines: Vec<Line>,
}

impl Linker<'_> {
    fn routine(&mut self, body: &[Statement], last: &'static str, effect: Effect) -> usize {
        self.object = (self.object + 1) % self.objects.len();
        let offset = &mut self.next_offsets[self.object];
        *offset = offset.next_multiple_of(ENTRY_ALIGNMENT);
        let entry = self.lines.len();
        self.block(body);
        self.push(last, effect);
        entry
    }

    fn block(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Plain(plain) => _ = self.push(plain.text, Effect::Plain(plain.report)),
            Statement::Barrier => self.barrier(),
            &Statement::TraceData { immediate } => {
                let immediate = immediate && self.architecture != Architecture::Gfx9;
                let text = if immediate { "s_ttracedata_imm 0x1" } else { "s_ttracedata" };
                self.push(text, Effect::TraceData { immediate });
            }
            Statement::Trap => _ = self.push("s_trap 2", Effect::Trap),
            Statement::Call(callee) => {
                if let Some(&entry) = self.callable.get(*callee) {
                    self.push("s_swappc_b64 s[30:31], s[4:5]", Effect::Call(entry));
                }
            }
            Statement::JumpOver(skipped) => {
                let jump = self.push("s_setpc_b64 s[4:5]", Effect::End);
                self.block(skipped);
                self.lines[jump].effect = Effect::Jump(self.lines.len());
            }
            Statement::Loop(body) => {
                let top = self.lines.len();
                self.block(body);
                let branch = self.push("s_cbranch_scc1", Effect::End);
                self.aim(branch, top);
            }
            Statement::If(then, otherwise) => self.conditional(then, otherwise),
        }
    }

    fn barrier(&mut self) {
        if matches!(self.architecture, Architecture::Gfx12 | Architecture::Gfx1250) {
            self.push("s_barrier_signal -1", Effect::BarrierPair);
            self.push("s_barrier_wait 0xffff", Effect::Plain(Report::Immediate));
        } else {
            self.push("s_barrier", Effect::Barrier);
        }
    }

    fn conditional(&mut self, then: &[Statement], otherwise: &[Statement]) {
        let test = self.push("s_cbranch_execz", Effect::End);
        self.block(then);
        let leave = (!otherwise.is_empty()).then(|| self.push("s_branch", Effect::End));
        self.aim(test, self.lines.len());
        self.block(otherwise);
        if let Some(leave) = leave {
            self.aim(leave, self.lines.len());
        }
    }

    /// Completes a branch whose target is a line so far, or the next one to come.
    fn aim(&mut self, branch: usize, target: usize) {
        let next = self.objects[self.object].base + self.next_offsets[self.object];
        let to = self.lines.get(target).map_or(next, |line| line.address);
        let line = &mut self.lines[branch];
        let words = (to.wrapping_sub(line.address + 4) / 4) as u16;
        line.effect = Effect::Branch { target, conditional: line.text != "s_branch" };
        line.text = format!("{} {words}", line.text).into();
    }

    fn push(&mut self, text: &'static str, effect: Effect) -> usize {
        let object = self.objects[self.object];
        let offset = self.next_offsets[self.object];
        // Roughly as in real code, where more operands take a longer encoding.
        let size = if matches!(effect, Effect::Plain(_)) && text.len() > 24 { 8 } else { 4 };
        let (pc, address) = (object.pc(offset), object.base + offset);
        self.lines.push(Line { pc, address, effect, size, text: text.into() });
        self.next_offsets[self.object] += size;
        self.lines.len() - 1
    }
}
