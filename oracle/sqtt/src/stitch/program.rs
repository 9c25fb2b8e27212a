//! The part of the program that waves have reached, each instruction classified once.

use rocprof_oracle_records::{Category, Isa, Pc};
use rustc_hash::FxHashMap;

use super::class::{Class, branch_distance, classify};
use crate::Profile;
use crate::profile::Switch;

/// The index of a [`Line`].
pub(super) type LineId = u32;
/// Stands for every place without code. It accepts no record.
pub(super) const NO_CODE: LineId = 0;
/// Stands for a link that has not been followed yet. It accepts no record either.
const NOT_LINKED: LineId = 1;

/// What the fast loop needs of an instruction.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Link {
    pub(super) pc: Pc,
    /// The instruction that leaves the next record: after a JUMP the second, else the first.
    pub(super) then: [LineId; 2],
    /// A bit for each category that simply is this instruction's record.
    pub(super) accepts: u32,
}

/// The rest.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) class: Class,
    next: Pc,
    target: Pc,
    /// `s_waitcnt*`
    pub(super) is_wait: bool,
    /// A record that does not fit it is a sure sign of being lost.
    pub(super) is_landmark: bool,
    pub(super) barrier_wait: BarrierWait,
}

impl Line {
    /// Its class. A wait that once had no record fits none from then on.
    pub(super) fn class_now(&self) -> Class {
        if self.barrier_wait == BarrierWait::Hidden { Class::HiddenWait } else { self.class }
    }
}

/// What is known of whether an `s_barrier_wait` leaves a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BarrierWait {
    /// It is another instruction, or it has had a record.
    No,
    Undecided,
    /// It once had none.
    Hidden,
}

pub(super) struct Program<'a> {
    isa: &'a dyn Isa,
    profile: Profile,
    pub(super) gfxip: u64,
    ids: FxHashMap<Pc, LineId>,
    pub(super) links: Vec<Link>,
    pub(super) lines: Vec<Line>,
}

/// The categories that are the record of a `class` instruction without further ado.
pub(super) fn plain_records(class: Class, profile: Profile) -> u32 {
    let bit = |category: Category| 1 << category.0;
    match class {
        Class::Plain(Category::IMMED) => bit(Category::IMMED) | bit(Category::MESSAGE),

        Class::Plain(Category::VMEM) if !profile.has(Switch::GlobalIsFlat) => {
            bit(Category::VMEM) | bit(Category::FLAT)
        }
        Class::Plain(category) => bit(category),
        Class::Branch => bit(Category::NEXT) | bit(Category::JUMP),
        _ => 0,
    }
}

impl<'a> Program<'a> {
    pub(super) fn new(isa: &'a dyn Isa, profile: Profile) -> Self {
        let link = Link { pc: Pc::UNKNOWN, then: [NO_CODE; 2], accepts: 0 };
        let line = Line {
            class: Class::Unknown,
            next: Pc::UNKNOWN,
            target: Pc::UNKNOWN,
            is_wait: false,
            is_landmark: false,
            barrier_wait: BarrierWait::No,
        };
        let (links, lines) = (vec![link; 2], vec![line; 2]);
        Self { isa, profile, gfxip: 0, ids: FxHashMap::default(), links, lines }
    }

    pub(super) fn line(&self, id: LineId) -> Line {
        self.lines[id as usize]
    }

    pub(super) fn pc(&self, id: LineId) -> Pc {
        self.links[id as usize].pc
    }

    pub(super) fn find(&mut self, pc: Pc) -> LineId {
        if !pc.is_known() {
            return NO_CODE;
        }
        if let Some(&id) = self.ids.get(&pc) {
            return id;
        }
        let id = self.fetch(pc).unwrap_or(NO_CODE);
        self.ids.insert(pc, id);
        id
    }

    fn fetch(&mut self, pc: Pc) -> Option<LineId> {
        let instruction = self.isa.instruction_at(pc)?;
        let text = &*instruction.text;
        let class = classify(text, self.gfxip, self.profile);
        let distance = if class == Class::Branch { branch_distance(text)? } else { 0 };
        let is_wait = text.starts_with("s_waitcnt");
        let is_barrier_wait = text.starts_with("s_barrier_wait") && self.gfxip != 9;
        self.lines.push(Line {
            class,
            // No instruction is shorter than a word, and one of no length would lead to itself.
            next: Pc { address: pc.address.wrapping_add(instruction.size.max(1)), ..pc },
            target: Pc { address: pc.address.wrapping_add_signed(distance), ..pc },
            is_wait,
            is_landmark: (is_wait || text.contains("_load_")) && !text.contains("scratch_"),
            barrier_wait: if is_barrier_wait { BarrierWait::Undecided } else { BarrierWait::No },
        });
        let accepts = if is_barrier_wait { 0 } else { plain_records(class, self.profile) };
        self.links.push(Link { pc, then: [NOT_LINKED; 2], accepts });
        Some(self.lines.len() as LineId - 1)
    }

    /// Gives an instruction another class from now on.
    pub(super) fn reclassify(&mut self, id: LineId, class: Class) {
        self.lines[id as usize].class = class;
        self.links[id as usize].accepts = plain_records(class, self.profile);
    }

    pub(super) fn next_pc(&self, id: LineId) -> Pc {
        self.line(id).next
    }

    /// The instruction behind `id`.
    pub(super) fn next(&mut self, id: LineId) -> LineId {
        self.find(self.line(id).next)
    }

    /// The instruction that runs after `id` has left a record of `category`.
    pub(super) fn after(&mut self, id: LineId, category: Category) -> LineId {
        let line = self.line(id);
        let jumps = line.class == Class::Branch && category == Category::JUMP;
        self.find(if jumps { line.target } else { line.next })
    }

    /// The first instruction from `id` on that leaves a record.
    pub(super) fn first_heard(&mut self, mut id: LineId) -> LineId {
        while id != NO_CODE && matches!(self.line(id).class, Class::Silent | Class::Unknown) {
            id = self.next(id);
        }
        id
    }

    /// Goes on from `id` to the instruction that leaves the next record, and remembers the way.
    /// `None` if `id` jumps to where there is no code.
    pub(super) fn follow(&mut self, id: LineId, category: Category) -> Option<LineId> {
        let way = usize::from(category == Category::JUMP);
        let known = self.links[id as usize].then[way];
        if known != NOT_LINKED {
            return Some(known);
        }
        let after = self.after(id, category);
        if after == NO_CODE && way == 1 {
            return None;
        }
        let heard = self.first_heard(after);
        self.links[id as usize].then[way] = heard;
        Some(heard)
    }

    /// Gives `records` their PCs from `id` on, for as long as each plainly is its instruction's
    /// and the way on is known. Returns how many that were, and the instruction after them.
    #[inline(never)]
    pub(super) fn run(
        &self,
        mut id: LineId,
        records: &mut [rocprof_oracle_records::Instruction],
    ) -> (usize, LineId) {
        for (count, record) in records.iter_mut().enumerate() {
            let (link, category) = (&self.links[id as usize], record.category());
            let then = link.then[usize::from(category == Category::JUMP)];
            if link.accepts >> (category.0 & 31) & 1 == 0 || then == NOT_LINKED {
                return (count, id);
            }
            record.pc = link.pc;
            id = then;
        }
        (records.len(), id)
    }
}
