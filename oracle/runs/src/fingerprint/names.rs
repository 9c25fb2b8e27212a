//! The records of one category by name, and how those of two runs differ.

use std::collections::{BTreeMap, BTreeSet};

use super::{FormatPairs, across_formats, side_by_side};
use crate::text::quoted;

pub(super) const VALUE_SEPARATOR: &str = " | ";
/// The values of one field that a message shows.
const MAX_SHOWN_VALUES: usize = 4;

/// The records of one name in one format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Share {
    pub(super) count: u64,
    /// The sum of the records' digests, which also tells how their values are combined.
    pub(super) digest: u32,
    /// A line for each field: its label, a colon, and its values.
    pub(super) fields: String,
}

impl Share {
    /// Adds all of `other` but its fields.
    pub(super) fn add(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.digest = self.digest.wrapping_add(other.digest);
    }

    /// Each label with its values.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.lines().filter_map(|line| line.split_once(": "))
    }
}

/// By format.
pub(super) type Shares = BTreeMap<String, Share>;

#[derive(Debug, Default)]
pub(super) struct Names {
    pub(super) listed: BTreeMap<String, Shares>,
    /// The first name that is not listed.
    pub(super) cutoff: Option<String>,
    /// The records of the names from there on.
    pub(super) rest: Shares,
}

impl Names {
    /// Lists no name from `cutoff` on, nor from the present cutoff on.
    pub(super) fn fold_from(&mut self, cutoff: &str) {
        let cutoff = self.cutoff.take().filter(|own| **own < *cutoff).unwrap_or(cutoff.to_owned());
        for (format, share) in self.listed.split_off(&cutoff).into_values().flatten() {
            self.rest.entry(format).or_default().add(&share);
        }
        self.cutoff = Some(cutoff);
    }

    /// A line for each name whose records differ.
    pub(super) fn changes(mut self, mut new: Self, formats: &FormatPairs) -> Vec<String> {
        let cutoff = self.cutoff.iter().chain(&new.cutoff).min().cloned();
        if let Some(cutoff) = &cutoff {
            self.fold_from(cutoff);
            new.fold_from(cutoff);
        }
        let listed = side_by_side(&self.listed, &new.listed).filter_map(|(name, before, after)| {
            let change = changed_shares([before, after], formats, "its values combined otherwise")?;
            Some(format!("{}: {change}", quoted(name)))
        });
        let rest = cutoff.and_then(|cutoff| {
            let rests = [Some(&self.rest), Some(&new.rest)];
            let change = changed_shares(rests, formats, "other names or values")?;
            Some(format!("the names from {} on: {change}", quoted(&cutoff)))
        });
        listed.chain(rest).collect()
    }
}

/// `otherwise` is what it means if only the digests differ.
fn changed_shares(
    [before, after]: [Option<&Shares>; 2],
    formats: &FormatPairs,
    otherwise: &str,
) -> Option<String> {
    across_formats(formats, |[old, new]| {
        let shares = [before.and_then(|it| it.get(old)), after.and_then(|it| it.get(new))];
        let counts = shares.map(|share| share.map_or(0, |share| share.count));
        Some(match shares {
            [None, None] => return None,
            [Some(before), Some(after)] if counts[0] == counts[1] => {
                // Different formats spell agents and sizes differently.
                (old == new && before != after).then(|| {
                    changed_fields(before, after)
                        .unwrap_or_else(|| format!("the same count, with {otherwise}"))
                })
            }
            _ => Some(format!("{} -> {}", counts[0], counts[1])),
        })
    })
}

fn changed_fields(before: &Share, after: &Share) -> Option<String> {
    let [before, after] = [before, after].map(|share| BTreeMap::from_iter(share.fields()));
    let changed = side_by_side(&before, &after).filter(|(_, before, after)| before != after);
    let changes = changed.map(|(label, before, after)| {
        let [before, after] = [before, after].map(|values| values.copied().unwrap_or_default());
        format!("{label} {} -> {}", only_in(before, after), only_in(after, before))
    });
    changes.reduce(|text, change| format!("{text}, {change}"))
}

/// Those of `values` that `others` lacks.
fn only_in(values: &str, others: &str) -> String {
    let others: BTreeSet<_> = others.split(VALUE_SEPARATOR).collect();
    let own = values.split(VALUE_SEPARATOR).filter(|it| !it.is_empty() && !others.contains(it));
    let own: Vec<_> = own.collect();
    match own.len() {
        0 => "none".to_owned(),
        1..=MAX_SHOWN_VALUES => own.join(VALUE_SEPARATOR),
        count => {
            let shown = own[..MAX_SHOWN_VALUES].join(VALUE_SEPARATOR);
            format!("{shown} and {} more", count - MAX_SHOWN_VALUES)
        }
    }
}
