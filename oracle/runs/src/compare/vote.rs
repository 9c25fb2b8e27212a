//! Which formats are right when a field has several values.

use rocprof_oracle_formats::Category;

use crate::differences::Difference;
use crate::differences::values::Case;
use crate::evidence::{Evidence, Field, Row, Sources};

/// The outcome of a majority vote on one field of one record.
pub(super) struct Vote {
    pub(super) field: Field,
    /// The value of the most sources, or in a tie the value of the most exact format.
    pub(super) value: u64,
    pub(super) agreeing: Sources,
    pub(super) odd: Sources,
    pub(super) is_tie: bool,
}

/// The rows that the formats have for one record.
#[derive(Clone, Copy)]
pub(super) struct MatchedRecord<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) category: &'a Category,
    pub(super) record: &'a [Row],
}

impl<'a> MatchedRecord<'a> {
    /// `explained` gets each row that supports the winner through an intended difference.
    pub(super) fn vote(
        self,
        field: Field,
        explained: &mut Vec<(&'a Row, &'static Difference)>,
    ) -> Vote {
        let holders = || self.record.iter().filter(move |row| row.has(field));
        let all: Sources = holders().map(|row| 1 << row.source).sum();
        let mut best = Vote { field, value: 0, agreeing: 0, odd: all, is_tie: false };
        for candidate in holders() {
            if best.agreeing & 1 << candidate.source != 0
                && best.value == candidate.values[field as usize]
            {
                continue;
            }
            let value = candidate.values[field as usize];
            let earlier = explained.len();
            let agreeing = self.supporters(field, value, explained);
            if agreeing.count_ones() > best.agreeing.count_ones() {
                explained.drain(..earlier);
                best = Vote { field, value, agreeing, odd: all & !agreeing, is_tie: false };
                if best.odd == 0 {
                    break;
                }
            } else {
                explained.truncate(earlier);
                best.is_tie |=
                    agreeing.count_ones() == best.agreeing.count_ones() && agreeing & best.odd != 0;
            }
        }
        best
    }

    /// The sources that have `value`, or what a known difference makes of it.
    fn supporters(
        self,
        field: Field,
        value: u64,
        explained: &mut Vec<(&'a Row, &'static Difference)>,
    ) -> Sources {
        let Self { evidence, category, record } = self;
        let mut sources = 0;
        for row in record.iter().filter(|row| row.has(field)) {
            if row.values[field as usize] != value {
                let mut truths = record.iter().filter(|truth| truth.get(field) == Some(value));
                let explain =
                    |truth| Case { evidence, category, record, field, row, truth }.explanation();
                let Some(difference) = truths.find_map(explain) else { continue };
                explained.push((row, difference));
            }
            sources |= 1 << row.source;
        }
        sources
    }

    /// The record, and what each side has for the field.
    pub(super) fn describe(self, vote: &Vote, agreed: &Row) -> String {
        let evidence = self.evidence;
        let odd = self.record.iter().filter(|row| vote.odd & 1 << row.source != 0);
        let mut odd_value = vote.value;
        let mut text = evidence.describe(self.category, agreed) + ": ";
        for row in odd {
            let source = &evidence.sources[row.source];
            odd_value = row.values[vote.field as usize];
            let mut value = evidence.show(vote.field, odd_value, vote.value);
            if vote.field == Field::Queue && source.lowers_queues() {
                value += &format!(", stored as {}", odd_value.wrapping_sub(1));
            }
            text += &format!(
                "{} has {} {value} ({}); ",
                source.label,
                evidence.label(vote.field),
                source.place_of(row)
            );
        }
        let verb = if vote.agreeing.count_ones() == 1 { "has" } else { "have" };
        let value = evidence.show(vote.field, vote.value, odd_value);
        text + &format!("{} {verb} {value}", evidence.labels(vote.agreeing))
    }
}
