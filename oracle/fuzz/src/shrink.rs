//! Makes a failing case smaller for as long as it fails in the same way.

use std::time::Instant;

use proptest::strategy::ValueTree;
use rocprof_oracle_records::Listing;
use rocprof_oracle_sqtt::packet::{Field, Packet};

use crate::{Case, splice};

/// Fields are simplified one at a time, which is worth it only for a trace that people will read.
const MAX_BYTES_TO_SIMPLIFY: usize = 4096;

/// Keeps the smallest case so far that `fails`.
pub(crate) struct Shrinker<F> {
    best: Case,
    fails: F,
    deadline: Instant,
}

impl<F: FnMut(&Case) -> bool> Shrinker<F> {
    /// `failing` must fail. After `deadline` nothing more is tried.
    pub(crate) fn new(failing: Case, fails: F, deadline: Instant) -> Self {
        Self { best: failing, fails, deadline }
    }

    /// Shrinks the program and waves that the case was generated from, so that it keeps a truth.
    pub(crate) fn by_scenario(mut self, mut tree: impl ValueTree<Value = Case>) -> Case {
        let mut moved = tree.simplify();
        while moved && Instant::now() < self.deadline {
            moved = if self.attempt(tree.current()) { tree.simplify() } else { tree.complicate() };
        }
        self.best
    }

    /// Shrinks the trace and the listing themselves.
    pub(crate) fn by_packets(mut self) -> Case {
        self.best.truth = None;
        self.attempt_listing(Listing::default());
        loop {
            let before = self.best.clone();
            self.drop_packets();
            self.drop_instructions();
            if self.best.bytes.len() <= MAX_BYTES_TO_SIMPLIFY {
                self.simplify_packets();
            }
            if (&self.best.bytes, &self.best.listing) == (&before.bytes, &before.listing) {
                return self.best;
            }
        }
    }

    fn drop_packets(&mut self) {
        for nibbles in halvings(self.best.bytes.len()) {
            if Instant::now() >= self.deadline {
                return;
            }
            // From the end, so that the chunks still to try stay where they are.
            for chunk in splice::chunks(&self.best.bytes, nibbles).into_iter().rev() {
                let end = 2 * self.best.bytes.len();
                // The last chunk takes along the half byte that fills up what is left.
                let until = if chunk.end + 1 >= end { end } else { chunk.end };
                self.attempt_bytes(splice::without(&self.best.bytes, chunk.start..until));
                if Instant::now() >= self.deadline {
                    return;
                }
            }
        }
    }

    fn drop_instructions(&mut self) {
        for lines in halvings(self.best.listing.len()) {
            for first in (0..self.best.listing.len()).step_by(lines).rev() {
                if Instant::now() >= self.deadline {
                    return;
                }
                let mut shorter = Listing::default();
                for (index, (pc, size, text)) in self.best.listing.iter().enumerate() {
                    if !(first..first + lines).contains(&index) {
                        shorter.insert(pc, size, text);
                    }
                }
                self.attempt_listing(shorter);
            }
        }
    }

    fn simplify_packets(&mut self) {
        let packets: Vec<_> = splice::packets(&self.best.bytes).collect();
        for field in packets.iter().flat_map(|located| located.packet.layout().fields) {
            self.clear_everywhere(field.0);
        }
        for located in
            packets.iter().filter(|located| located.bits_present == located.packet.layout().bits)
        {
            let at = |bytes: &[u8]| {
                splice::packets(bytes).find(|now| now.bit_offset == located.bit_offset)
            };
            while let Some(now) = at(&self.best.bytes)
                && simpler(now.packet).any(|packet| {
                    self.attempt_bytes(splice::replaced(&self.best.bytes, &now, packet))
                })
            {}
        }
    }

    /// A wave's packets must agree on its place, so those fields can only be cleared together.
    fn clear_everywhere(&mut self, field: Field) {
        if matches!(field, Field::ShaderArray | Field::Cu | Field::Simd | Field::Slot | Field::Pipe)
        {
            let mut bytes = self.best.bytes.clone();
            for located in splice::packets(&self.best.bytes)
                .filter(|located| located.packet.get(field) > Some(0))
            {
                bytes = splice::replaced(&bytes, &located, located.packet.with(field, 0));
            }
            self.attempt_bytes(bytes);
        }
    }

    fn attempt_bytes(&mut self, bytes: Vec<u8>) -> bool {
        bytes != self.best.bytes
            && bytes.len() <= self.best.bytes.len()
            && self.attempt(Case::new(bytes, self.best.listing.clone()))
    }

    fn attempt_listing(&mut self, listing: Listing) -> bool {
        self.attempt(Case::new(self.best.bytes.clone(), listing))
    }

    fn attempt(&mut self, case: Case) -> bool {
        let fails = Instant::now() < self.deadline && (self.fails)(&case);
        if fails {
            self.best = case;
        }
        fails
    }
}

/// `size`, half of it, and so on down to 1.
fn halvings(size: usize) -> impl Iterator<Item = usize> {
    std::iter::successors((size > 0).then_some(size), |&size| (size > 1).then(|| size.div_ceil(2)))
}

/// `packet` without its unnamed bits, and with each field in turn cleared or halved.
fn simpler(packet: Packet) -> impl Iterator<Item = Packet> {
    let layout = packet.layout();
    let named_only = Packet::from_bits(layout, packet.bits() & !layout.unnamed_bits());
    // Another version would be another architecture.
    let fields = layout.fields.iter().filter(|(field, _)| *field != Field::Version);
    let smaller = fields.flat_map(move |&(field, _)| {
        let value = packet.get(field).unwrap_or(0);
        [0, value / 2].map(|value| packet.with(field, value))
    });
    [named_only].into_iter().chain(smaller).filter(move |&simpler| simpler != packet)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rocprof_oracle_sqtt::packet::Kind;
    use rocprof_oracle_sqtt::{Architecture, text};

    use super::*;
    use crate::{Generator, Level};

    fn has_a_late_wave_end(case: &Case) -> bool {
        splice::packets(&case.bytes).any(|at| at.packet.kind() == Kind::WaveEnd && at.time >= 2)
    }

    #[test]
    fn leaves_only_the_packets_and_fields_that_the_failure_needs() {
        let case = Generator::new(Architecture::Gfx12, Level::Executions).case(1, 0);
        let deadline = Instant::now() + Duration::from_secs(600);
        let small = Shrinker::new(case, has_a_late_wave_end, deadline).by_packets();
        assert!(has_a_late_wave_end(&small));
        let text = text::to_string(&small.bytes, &small.listing);
        assert!(small.bytes.len() <= 16 && small.listing.is_empty(), "{text}");
        assert!(text.contains("header version=4\n"), "{text}");
    }

    #[test]
    fn tries_nothing_after_the_deadline() {
        let case = Generator::new(Architecture::Gfx9, Level::Packets).case(1, 0);
        let same =
            Shrinker::new(case.clone(), |_: &Case| unreachable!(), Instant::now()).by_packets();
        assert_eq!(same.bytes, case.bytes);
    }
}
