//! The part of the program that waves have reached, each instruction classified once.

use std::ops::Range;

use rocprof_oracle_records::{Category, Instruction, Isa, Pc, Wave};
use rustc_hash::FxHashMap;

use super::class::{Class, branch_distance, classify};
use super::scaled_matrix::include_scale_load;
use crate::profile::{Switch, Switches};

/// The index of a [`Line`].
pub(super) type LineId = u32;
/// Stands for every place without code. It accepts no record.
pub(super) const NO_CODE: LineId = 0;
/// The index of a [`Link`].
type LinkId = u32;

/// What the fast loop needs of an instruction that leaves a record. Links form a chain in the order
/// in which waves first reached them, so that most lead to the next. The first accepts nothing, and
/// stands for all other lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Link {
    pc: Pc,
    /// A bit for each category that simply is this instruction's record.
    accepts: u32,
    /// Those of them that are known to lead to the next link.
    goes_straight: u32,
    line: LineId,
}

/// An instruction.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pc: Pc,
    link: LinkId,
    /// The instruction that leaves the next record: after a JUMP the second, else the first.
    then: [Option<LineId>; 2],
    pub(super) class: Class,
    next: Pc,
    target: Pc,
    /// `s_waitcnt*`
    pub(super) is_wait: bool,
    /// A record that does not fit it is a sure sign of being lost.
    pub(super) must_fit: bool,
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
    pub(super) switches: Switches,
    pub(super) gfxip: u64,
    ids: FxHashMap<Pc, LineId>,
    links: Vec<Link>,
    pub(super) lines: Vec<Line>,
}

/// The categories that are the record of a `class` instruction without further ado.
pub(super) fn plain_records(class: Class, switches: Switches) -> u32 {
    let bit = |category: Category| 1 << category.0;
    match class {
        Class::Plain(Category::IMMED) => bit(Category::IMMED) | bit(Category::MESSAGE),
        Class::Plain(Category::VMEM) if !switches.has(Switch::GlobalMnemonicsAreFlat) => {
            bit(Category::VMEM) | bit(Category::FLAT)
        }
        Class::Plain(category) => bit(category),
        Class::Branch => bit(Category::NEXT) | bit(Category::JUMP),
        _ => 0,
    }
}

impl<'a> Program<'a> {
    pub(super) fn new(isa: &'a dyn Isa, switches: Switches) -> Self {
        let link = Link { pc: Pc::UNKNOWN, accepts: 0, goes_straight: 0, line: NO_CODE };
        let line = Line {
            pc: Pc::UNKNOWN,
            link: 0,
            then: [Some(NO_CODE); 2],
            class: Class::Unknown,
            next: Pc::UNKNOWN,
            target: Pc::UNKNOWN,
            is_wait: false,
            must_fit: false,
            barrier_wait: BarrierWait::No,
        };
        let (links, lines) = (vec![link], vec![line]);
        Self { isa, switches, gfxip: 0, ids: FxHashMap::default(), links, lines }
    }

    pub(super) fn line(&self, id: LineId) -> Line {
        self.lines[id as usize]
    }

    pub(super) fn pc(&self, id: LineId) -> Pc {
        self.lines[id as usize].pc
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
        let class = classify(text, self.gfxip, self.switches);
        let distance = if class == Class::Branch { branch_distance(text)? } else { 0 };
        let is_wait = text.starts_with("s_waitcnt");
        let is_barrier_wait = text.starts_with("s_barrier_wait") && self.gfxip != 9;
        let (id, mut link) = (self.lines.len() as LineId, 0);
        if !matches!(class, Class::Silent | Class::Unknown) {
            let accepts = if is_barrier_wait { 0 } else { plain_records(class, self.switches) };
            link = self.links.len() as LinkId;
            self.links.push(Link { pc, accepts, goes_straight: 0, line: id });
        }
        self.lines.push(Line {
            pc,
            link,
            then: [None; 2],
            class,
            // No instruction is shorter than a word, and one of no length would lead to itself.
            next: Pc { address: pc.address.wrapping_add(instruction.size.max(1)), ..pc },
            target: Pc { address: pc.address.wrapping_add_signed(distance), ..pc },
            is_wait,
            must_fit: (is_wait || text.contains("_load_")) && !text.contains("scratch_"),
            barrier_wait: if is_barrier_wait { BarrierWait::Undecided } else { BarrierWait::No },
        });
        Some(id)
    }

    /// Gives an instruction another class from now on.
    pub(super) fn reclassify(&mut self, id: LineId, class: Class) {
        let line = &mut self.lines[id as usize];
        let link = &mut self.links[line.link as usize];
        (line.class, line.then) = (class, [None; 2]);
        (link.accepts, link.goes_straight) = (plain_records(class, self.switches), 0);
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
    pub(super) fn first_recorded(&mut self, mut id: LineId) -> LineId {
        while id != NO_CODE && matches!(self.line(id).class, Class::Silent | Class::Unknown) {
            id = self.next(id);
        }
        id
    }

    /// Goes on from `id` to the instruction that leaves the next record, and remembers the way.
    /// `None` if `id` jumps to where there is no code.
    pub(super) fn follow(&mut self, id: LineId, category: Category) -> Option<LineId> {
        let way = usize::from(category == Category::JUMP);
        if let Some(known) = self.lines[id as usize].then[way] {
            return Some(known);
        }
        let after = self.after(id, category);
        if after == NO_CODE && way == 1 {
            return None;
        }
        let recorded = self.first_recorded(after);
        self.lines[id as usize].then[way] = Some(recorded);
        let link = self.lines[id as usize].link;
        if self.lines[recorded as usize].link == link + 1 {
            let (link, jump) = (&mut self.links[link as usize], 1 << Category::JUMP.0);
            link.goes_straight |= link.accepts & if way == 1 { jump } else { !jump };
        }
        Some(recorded)
    }

    /// Goes on from `id` over at most `limit` instructions that fit the same records as it does, such
    /// as the padding behind a kernel. Returns the last of them, and how many there were.
    pub(super) fn last_alike(&self, id: LineId, limit: u32) -> (LineId, u32) {
        let traits = |line: &Line| (line.class, line.is_wait, line.must_fit, line.barrier_wait);
        let first = &self.lines[id as usize];
        if first.barrier_wait != BarrierWait::No {
            return (id, 0);
        }
        // Lines are numbered as waves first reach them, so the next is known without a load.
        let lines = &self.lines[id as usize..];
        let count = (lines.iter().zip(&lines[1..]).zip(id + 1..).take(limit as usize))
            .take_while(|&((line, next), next_id)| {
                line.then[0] == Some(next_id) && traits(next) == traits(first)
            })
            .count() as u32;
        (id + count, count)
    }

    /// Gives the records in `range` their PCs from `id` on, for as long as each plainly is its
    /// instruction's and the way on is known. Returns the next record and its instruction.
    #[inline(never)]
    pub(super) fn run(
        &self,
        mut id: LineId,
        wave: &mut Wave,
        range: Range<usize>,
    ) -> (usize, LineId) {
        let bit = |record: &Instruction| 1u32.wrapping_shl(record.category().0.into());
        let mut index = range.start;
        loop {
            let links = &self.links[self.lines[id as usize].link as usize..];
            let straight = (wave.instructions[index..range.end].iter_mut().zip(links))
                .take_while(|(record, link)| link.goes_straight & bit(record) != 0)
                .map(|(record, link)| record.pc = link.pc)
                .count();
            let link = &links[straight];
            if straight > 0 {
                (index, id) = (index + straight, link.line);
            }
            let line = &self.lines[id as usize];
            let Some(record) = wave.instructions[..range.end].get_mut(index) else { break };
            let category = record.category();
            let is_scaled = line.class == Class::ScaledMatrix
                && category == Category::VALU
                && !record.pc.is_known();
            match line.then[usize::from(category == Category::JUMP)] {
                Some(then) if is_scaled || link.accepts & bit(record) != 0 => {
                    (record.pc, id) = (link.pc, then);
                }
                _ => break,
            }
            if is_scaled {
                include_scale_load(wave, index);
            }
            index += 1;
        }
        (index, id)
    }
}
