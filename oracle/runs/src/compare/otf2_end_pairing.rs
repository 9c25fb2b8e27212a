//! The ends of OTF2 regions.
//!
//! Where records of one name overlap on one location, the file does not say which end is whose.
//! An end that differs is therefore set aside, and is wrong only if no record of that name and
//! location has it.

use std::collections::BTreeMap;

use rocprof_oracle_formats::Category;

use super::mismatches::Mismatches;
use super::vote::{MatchedRecord, Vote};
use crate::differences::UNNESTED_REGIONS;
use crate::evidence::{Evidence, Field, Row, mix, pack_rows, unpack_rows};
use crate::sort::{Sorted, Sorter};

/// An end that OTF2 has sorts before the same end in the other formats.
const FOUND: u64 = 0;
const EXPECTED: u64 = 1;

/// Keeps the end that OTF2's `row` has, and the `expected` one of the other formats.
pub(super) fn set_aside(ends: &mut Sorter<3>, matched: MatchedRecord, row: &Row, expected: u64) {
    let region =
        row.or_zero([Field::Name, Field::Thread, Field::Agent, Field::Queue, Field::QueueOrdinal]);
    let region = mix([row.source as u64, mix(region)]);
    ends.push([region, row.values[Field::End as usize], FOUND]);
    ends.push_with([region, expected, EXPECTED], |out| {
        let category = matched.evidence.categories().iter().position(|it| *it == matched.category);
        out.extend((category.unwrap_or(0) as u16).to_le_bytes());
        out.push(row.source as u8);
        pack_rows(matched.record, out);
    });
}

/// Pairs expected ends with those that OTF2 has. An end that is left over is a mismatch.
pub(super) fn pair_ends(
    evidence: &Evidence,
    ends: &Sorted<3>,
    by_category: &mut BTreeMap<&Category, Mismatches>,
) {
    let categories = Vec::from_iter(evidence.categories());
    let (mut current, mut found) = ([0; 2], 0);
    ends.cursor().for_each_entry(|&[region, end, side], bytes| {
        if current != [region, end] {
            (current, found) = ([region, end], 0);
        }
        let (EXPECTED, [low, high, source, rows @ ..]) = (side, bytes) else {
            found += 1;
            return;
        };
        let category = categories[usize::from(u16::from_le_bytes([*low, *high]))];
        let Some(mismatches) = by_category.get_mut(category) else { return };
        if found > 0 {
            found -= 1;
            return mismatches.differences.add_many(&UNNESTED_REGIONS, usize::from(*source), 1);
        }
        let record = &unpack_rows(rows);
        let matched = MatchedRecord { evidence, category, record };
        let vote = Vote { odd: 1 << source, ..matched.vote(Field::End, &mut Vec::new()) };
        mismatches.add_vote(matched, &vote, &record[0]);
    });
}
