//! The durations of each category and name, summed as `rocprofv3 --stats` does.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::{io, iter, mem};

use rocprof_oracle_sort::{Sorted, Sorter, Store, varint};

use super::FileSet;
use crate::{Category, Event, Name};

/// Roughly what a name's entry takes beside its text.
const ENTRY_BYTES: usize = 192;

pub(super) struct Statistics {
    domains: BTreeMap<Category, Domain>,
    store: Arc<Store>,
    bytes: usize,
    limit: usize,
}

#[derive(Default)]
struct Domain {
    total: Durations,
    names: BTreeMap<Name, Durations>,
    /// What `names` held each time that memory was full, by the digest of the name.
    spilled: Option<Sorter<1>>,
}

/// The statistics of a finished run.
pub(super) struct Summary {
    /// The longest first.
    pub(super) domains: Vec<RankedDomain>,
    store: Arc<Store>,
}

pub(super) struct RankedDomain {
    pub(super) category: Category,
    pub(super) total: Durations,
    names: Sorted<2>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Durations {
    pub(super) count: u64,
    pub(super) sum: u128,
    pub(super) squares: u128,
    pub(super) min: u64,
    pub(super) max: u64,
}

impl Statistics {
    pub(super) fn new(files: &FileSet) -> Self {
        let (store, limit) =
            (Store::for_one_sorter(&files.folder, files.buffer_bytes), files.buffer_bytes);
        Self { domains: BTreeMap::new(), store, bytes: 0, limit }
    }

    pub(super) fn add(&mut self, event: &Event) {
        let name = event.rename.as_ref().or(event.name.as_ref());
        let (Some(name), Some(start), Some(end)) = (name, event.start, event.end) else { return };
        if !event.category.has_durations() {
            return;
        }
        let duration = Durations::of(end.saturating_sub(start));
        let domain = self.domains.entry(event.category.clone()).or_default();
        domain.total.merge(duration);
        let of_name = domain.names.entry(name.clone()).or_insert_with(|| {
            self.bytes += name.len() + ENTRY_BYTES;
            Durations::default()
        });
        of_name.merge(duration);
        if self.bytes > self.limit {
            self.bytes = 0;
            self.domains.values_mut().for_each(|domain| domain.spill(&self.store));
        }
    }

    pub(super) fn rank(self) -> Summary {
        let Self { domains, store, .. } = self;
        let mut domains: Vec<_> =
            domains.into_iter().map(|(category, domain)| domain.rank(category, &store)).collect();
        domains.sort_by_key(|domain| Reverse(domain.total.sum));
        Summary { domains, store }
    }
}

impl Domain {
    fn spill(&mut self, store: &Arc<Store>) {
        for (name, durations) in mem::take(&mut self.names) {
            let spilled = self.spilled.get_or_insert_with(|| Sorter::new(store));
            spilled.push_with([name.digest()], |out| durations.pack(&name, out));
        }
        self.spilled.iter_mut().for_each(Sorter::flush_and_shrink);
    }

    fn rank(mut self, category: Category, store: &Arc<Store>) -> RankedDomain {
        let mut ranked = Sorter::new(store);
        let mut push = |(name, durations): (Name, Durations)| {
            ranked.push_with(halves(!durations.sum), |out| durations.pack(&name, out));
        };
        if self.spilled.is_some() {
            self.spill(store);
        }
        self.names.into_iter().for_each(&mut push);
        let spilled = self.spilled.map(Sorter::finish).unwrap_or_default();
        let mut parts = unpacked(&spilled).peekable();
        while let Some((name, mut durations)) = parts.next() {
            while let Some((_, more)) = parts.next_if(|(next, _)| *next == name) {
                durations.merge(more);
            }
            push((name, durations));
        }
        RankedDomain { category, total: self.total, names: ranked.finish() }
    }
}

impl Summary {
    /// Fails if names were lost.
    pub(super) fn check(&self) -> io::Result<()> {
        self.store.check()
    }
}

impl RankedDomain {
    /// The names, the longest first.
    pub(super) fn names(&self) -> impl Iterator<Item = (Name, Durations)> {
        unpacked(&self.names)
    }
}

fn halves(number: u128) -> [u64; 2] {
    [(number >> 64) as u64, number as u64]
}

/// The entries that [`Durations::pack`] wrote.
fn unpacked<const N: usize>(entries: &Sorted<N>) -> impl Iterator<Item = (Name, Durations)> {
    let mut cursor = entries.cursor();
    iter::from_fn(move || {
        let mut bytes = cursor.payload();
        let [count, min, max] = [(); 3].map(|()| varint::take(&mut bytes));
        let [sum, squares] = [(); 2].map(|()| {
            u128::from(varint::take(&mut bytes)) << 64 | u128::from(varint::take(&mut bytes))
        });
        let name = Name::from(&*String::from_utf8_lossy(bytes));
        cursor.next().map(|_| (name, Durations { count, sum, squares, min, max }))
    })
}

impl Durations {
    fn of(duration: u64) -> Self {
        let sum = u128::from(duration);
        Self { count: 1, sum, squares: sum * sum, min: duration, max: duration }
    }

    fn merge(&mut self, other: Self) {
        self.min = if self.count == 0 { other.min } else { self.min.min(other.min) };
        self.max = self.max.max(other.max);
        self.count += other.count;
        self.sum += other.sum;
        self.squares = self.squares.saturating_add(other.squares);
    }

    fn pack(&self, name: &str, out: &mut Vec<u8>) {
        let wide = [self.sum, self.squares].into_iter().flat_map(halves);
        [self.count, self.min, self.max]
            .into_iter()
            .chain(wide)
            .for_each(|it| varint::put(out, it));
        out.extend(name.as_bytes());
    }

    pub(super) fn mean(&self) -> f64 {
        self.sum as f64 / self.count as f64
    }

    /// The sample variance.
    pub(super) fn variance(&self) -> f64 {
        if self.count < 2 {
            return 0.0;
        }
        // Taken around the whole part of the mean, in integers, since the squares of long and
        // nearly equal durations differ only past the digits of a float.
        let count = u128::from(self.count);
        let (mean, rest) = (self.sum / count, self.sum % count);
        let around_mean = self.squares.saturating_sub(mean.saturating_mul(self.sum + rest));
        let spread = around_mean as f64 - (rest * rest) as f64 / count as f64;
        spread.max(0.0) / (self.count - 1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variance_of_long_and_nearly_equal_durations_is_exact() {
        let mut durations = Durations::default();
        [1, 2, 4, 7]
            .into_iter()
            .for_each(|more| durations.merge(Durations::of(2_500_000_000 + more)));
        assert_eq!(durations.variance(), 7.0);
    }
}
