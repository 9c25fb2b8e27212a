//! Keeps the digests of one source's call arguments while it is read.

use std::collections::BTreeSet;
use std::sync::Arc;

use rocprof_oracle_formats::{ArgumentDigest, Category, Event, Name, Sink};

use crate::evidence::{Evidence, Source};
use crate::job::skim;
use crate::sort::{Sorted, Sorter, Store};

/// Further categories are not compared.
const MAX_CATEGORIES: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Arguments {
    /// Correlation id, index in `categories`, and the words of a [`Digest`].
    pub(super) calls: Sorted<6>,
    /// The categories in which some call has arguments.
    pub(super) categories: Vec<Category>,
}

impl Arguments {
    /// Reads `source` again, and leaves out the arguments with these names.
    pub(super) fn read_without(
        evidence: &Evidence,
        source: &Source,
        names: &BTreeSet<Name>,
    ) -> Self {
        let mut sink = Without { names, collector: ArgumentCollector::new(&evidence.store) };
        source.files.iter().for_each(|file| _ = skim(&file.path, source.format, &mut sink));
        sink.collector.finish()
    }
}

struct Without<'a> {
    names: &'a BTreeSet<Name>,
    collector: ArgumentCollector,
}

impl Sink for Without<'_> {
    fn event(&mut self, event: &Event) {
        let mut digest = ArgumentDigest::default();
        for it in event.arguments.iter().filter(|it| !self.names.contains(&it.name)) {
            digest.add(it.name.as_bytes(), it.type_name.as_bytes(), it.value.as_bytes());
        }
        if let Some(id) = event.correlation.filter(|_| digest.count > 0) {
            self.collector.add(&event.category, id, digest);
        }
    }

    fn wants_arguments(&self) -> bool {
        true
    }
}

/// An [`ArgumentDigest`] that can be added to, since rocpd may give a call in parts.
#[derive(Clone, Copy, Default)]
pub(super) struct Digest {
    pub(super) names: u32,
    pub(super) values: u32,
    pub(super) types: u32,
    pub(super) has_string: bool,
}

impl Digest {
    pub(super) fn add(&mut self, [.., names, values, types, has_string]: [u64; 6]) {
        self.names = self.names.wrapping_add(names as u32);
        self.values = self.values.wrapping_add(values as u32);
        self.types = self.types.wrapping_add(types as u32);
        self.has_string |= has_string != 0;
    }
}

pub(crate) struct ArgumentCollector {
    calls: Sorter<6>,
    categories: Vec<Category>,
}

impl ArgumentCollector {
    pub(crate) fn new(store: &Arc<Store>) -> Self {
        Self { calls: Sorter::new(store), categories: Vec::new() }
    }

    pub(crate) fn add(&mut self, category: &Category, correlation: u64, digest: ArgumentDigest) {
        let known = self.categories.iter().position(|known| known == category);
        let index = known.unwrap_or(self.categories.len());
        if correlation == 0 || index == MAX_CATEGORIES {
            return;
        }
        if known.is_none() {
            self.categories.push(category.clone());
        }
        let [names, values, types] = [digest.names, digest.values, digest.types].map(u64::from);
        self.calls.push([
            correlation,
            index as u64,
            names,
            values,
            types,
            digest.has_string.into(),
        ]);
    }

    pub(crate) fn finish(self) -> Arguments {
        Arguments { calls: self.calls.finish(), categories: self.categories }
    }
}
