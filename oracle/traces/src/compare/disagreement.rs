//! Differences, grouped by what differs.

use rocprof_oracle_findings::MAX_EXAMPLES;
use rocprof_oracle_records::{Isa, Records};

use super::difference::{Change, Difference, differences};
use super::excerpt::{self, WavePair};

/// All the differences of one kind in one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disagreement {
    /// The record type and the field, such as `wave.instruction.stall`. In place of a field,
    /// `missing` is a record that only the left side has, and `extra` one of only the right side.
    pub signature: String,
    /// How many there are.
    pub count: u64,
    /// The first few, each with its place and both values, left first.
    pub examples: Vec<String>,
    /// A unified diff around the first, from left to right.
    pub detail: Option<String>,
    /// The two waves around the first, if it is in a wave that both sides have.
    pub waves: Option<WavePair>,
}

impl Disagreement {
    pub(super) fn alone(signature: &str, count: u64, example: String) -> Self {
        Self {
            signature: signature.into(),
            count,
            examples: vec![example],
            detail: None,
            waves: None,
        }
    }
}

/// `complete` is false if the records were cut off at some time.
pub(super) fn group(records: [&Records; 2], isa: &dyn Isa, complete: bool) -> Vec<Disagreement> {
    let mut groups: Vec<((&str, &str), Disagreement)> = Vec::new();
    differences(records, &mut |difference: Difference<'_>| {
        let field = match difference.change {
            Change::Field(name, _) => name,
            Change::Missing => "missing",
            Change::Extra => "extra",
        };
        let key = (difference.kind, field);
        if let Some((_, group)) = groups.iter_mut().find(|(known, _)| *known == key) {
            group.count += 1;
            if group.examples.len() < MAX_EXAMPLES {
                group.examples.push(excerpt::example(&difference, isa));
            }
            return;
        }
        let signature = format!("{}.{field}", difference.kind);
        let mut group = Disagreement::alone(&signature, 1, excerpt::example(&difference, isa));
        group.detail = Some(excerpt::diff(difference.place, isa));
        group.waves = WavePair::around(difference.place, isa);
        groups.push((key, group));
    });
    // Where times differ, a record near the cut is kept on only one side.
    let is_time = |field: &str| field.ends_with("time") || field == "shader_clock";
    if !complete && groups.iter().any(|((_, field), _)| is_time(field)) {
        groups.retain(|((kind, field), _)| {
            !matches!(*field, "missing" | "extra") || kind.contains('.') || *kind == "info"
        });
    }
    groups.into_iter().map(|(_, group)| group).collect()
}
