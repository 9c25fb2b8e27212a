//! What another execution of the same workload would give again: the stuff of goldens and diffs.

mod diff;
mod fields;
pub mod golden;
mod layout;
mod names;
mod recorder;
mod version_1;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use rocprof_oracle_formats::Category;

pub use diff::diff;
use layout::Layout;
use names::Names;
use recorder::{Limits, Recorder};
pub use version_1::snapshot;

use crate::text::{listed, quoted};
use crate::{Options, Run};

struct Fingerprint {
    layout: Layout,
    /// Whether each counter was above 0 in any dispatch.
    counters: BTreeMap<String, bool>,
    /// By category.
    records: BTreeMap<String, Names>,
}

impl Fingerprint {
    fn of(run: &Run, options: &Options, limits: Limits) -> io::Result<Self> {
        let (layout, recorders) = Layout::read(run, options, || Recorder::new(limits))?;
        let (mut counters, mut records) = (BTreeMap::new(), BTreeMap::new());
        for (format, recorder) in layout.formats.iter().zip(recorders) {
            for (name, has_counted) in &recorder.counters {
                *counters.entry(name.to_string()).or_default() |= *has_counted;
            }
            recorder.add_to(&mut records, format);
        }
        Ok(Self { layout, counters, records })
    }
}

/// Whether the number of its records depends on timing.
fn is_sampled(category: &Category) -> bool {
    use Category::{Kfd, PcSampleHostTrap, PcSampleStochastic, SpmCounterCollection};
    matches!(category, PcSampleHostTrap | PcSampleStochastic | SpmCounterCollection | Kfd)
}

/// A line for each counter that has stopped counting, or has started to.
fn changed_counters(old: &BTreeMap<String, bool>, new: &BTreeMap<String, bool>) -> Vec<String> {
    let line = |(name, before, after): (&String, Option<&bool>, Option<&bool>)| {
        let change = match (before?, after?) {
            (true, false) => "was above 0, and is 0 in every dispatch",
            (false, true) => "was 0 in every dispatch, and is above 0",
            _ => return None,
        };
        Some(format!("{} {change}", quoted(name)))
    };
    side_by_side(old, new).filter_map(line).collect()
}

/// Each key of either map, with what each has for it.
fn side_by_side<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key)))
}

/// Each category of either run, with the names that each has in it.
fn paired(
    mut old: BTreeMap<String, Names>,
    mut new: BTreeMap<String, Names>,
) -> impl Iterator<Item = (String, Names, Names)> {
    let categories: BTreeSet<_> = old.keys().chain(new.keys()).cloned().collect();
    categories.into_iter().map(move |category| {
        let [old, new] = [&mut old, &mut new].map(|it| it.remove(&category).unwrap_or_default());
        (category, old, new)
    })
}

/// The format of the old run and that of the new which are compared.
type FormatPairs<'a> = [[&'a String; 2]];

/// Says a change once if all formats that show it agree, and otherwise says in which it is.
fn across_formats(
    formats: &FormatPairs,
    change: impl Fn([&String; 2]) -> Option<Option<String>>,
) -> Option<String> {
    let mut changes = Vec::<(Option<String>, Vec<&String>)>::new();
    for (format, change) in formats.iter().filter_map(|pair| Some((pair[1], change(*pair)?))) {
        match changes.iter_mut().find(|(known, _)| *known == change) {
            Some((_, formats)) => formats.push(format),
            None => changes.push((change, vec![format])),
        }
    }
    if changes.len() == 1 {
        return changes.pop()?.0;
    }
    let parts = changes
        .into_iter()
        .filter_map(|(change, formats)| Some(format!("{} in {}", change?, listed(formats))));
    parts.reduce(|text, part| format!("{text}; {part}"))
}
