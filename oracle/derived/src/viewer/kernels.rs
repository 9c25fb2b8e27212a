//! Which kernel id of `occupancy.json` stands for which entry point.
//!
//! The file gives only a name for each id. A name tells where its kernel starts if it spells that
//! out, or if one kernel and one label of `code.json` have it.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_records::Pc;
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::entry_in_name;
use super::table::{ANOTHER, LABELLED_KERNEL};

#[derive(Debug, Default)]
pub(super) struct Kernels {
    by_entry: FxHashMap<Pc, i64>,
    /// The ids whose names do not tell where they start.
    without_entry: FxHashSet<i64>,
    /// Whether the writer names no kernel, so that ids say nothing.
    is_nameless: bool,
}

impl Kernels {
    /// `has_names` says that the writer names every kernel, and `has_label_names` that it spells a
    /// name as in the label at the kernel's entry.
    pub(super) fn new(
        names: &BTreeMap<i64, String>,
        labels: &[(String, Pc)],
        has_names: bool,
        has_label_names: bool,
    ) -> Self {
        let mut by_name = BTreeMap::<&str, (Vec<i64>, BTreeSet<Pc>)>::new();
        for (&id, name) in names {
            let (ids, entries) = by_name.entry(name.trim()).or_default();
            ids.push(id);
            entries.extend(entry_in_name(name));
        }
        for (label, pc) in labels {
            by_name.entry(label).or_default().1.insert(*pc);
        }
        let mut kernels = Self { is_nameless: names.is_empty() && !has_names, ..Self::default() };
        for (ids, entries) in by_name.into_values() {
            match (&ids[..], entries.first()) {
                (&[id], Some(&entry)) if entries.len() == 1 => {
                    _ = kernels.by_entry.insert(entry, id)
                }
                ([], Some(&entry)) if has_label_names => {
                    kernels.by_entry.entry(entry).or_insert(LABELLED_KERNEL);
                }
                _ => kernels.without_entry.extend(ids),
            }
        }
        kernels
    }

    /// What a row should hold for the kernel that starts at `entry`.
    pub(super) fn id_at(&self, entry: Pc) -> i64 {
        self.by_entry.get(&entry).copied().unwrap_or(ANOTHER)
    }

    /// An id of the file, as far as a decode can know it.
    pub(super) fn comparable(&self, id: i64) -> i64 {
        if self.is_nameless || self.without_entry.contains(&id) { ANOTHER } else { id }
    }
}
