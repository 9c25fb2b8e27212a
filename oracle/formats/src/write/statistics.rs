//! The durations of each category and name, summed as `rocprofv3 --stats` does.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::{Category, Event, Name};

#[derive(Default)]
pub(super) struct Statistics(BTreeMap<Category, Domain>);

#[derive(Default)]
pub(super) struct Domain {
    pub(super) total: Durations,
    names: BTreeMap<Name, Durations>,
}

#[derive(Default)]
pub(super) struct Durations {
    pub(super) count: u64,
    pub(super) sum: u128,
    pub(super) squares: u128,
    pub(super) min: u64,
    pub(super) max: u64,
}

impl Statistics {
    pub(super) fn add(&mut self, event: &Event) {
        let name = event.rename.as_ref().or(event.name.as_ref());
        let (Some(name), Some(start), Some(end)) = (name, event.start, event.end) else { return };
        if event.category.has_durations() {
            let domain = self.0.entry(event.category.clone()).or_default();
            domain.total.add(end.saturating_sub(start));
            domain.names.entry(name.clone()).or_default().add(end.saturating_sub(start));
        }
    }

    /// The categories, the longest first.
    pub(super) fn domains(&self) -> Vec<(&Category, &Domain)> {
        let mut domains: Vec<_> = self.0.iter().collect();
        domains.sort_by_key(|(_, domain)| Reverse(domain.total.sum));
        domains
    }
}

impl Domain {
    /// The names, the longest first.
    pub(super) fn names(&self) -> Vec<(&str, &Durations)> {
        let mut names: Vec<_> = self.names.iter().map(|(name, it)| (name.as_str(), it)).collect();
        names.sort_by_key(|(_, durations)| Reverse(durations.sum));
        names
    }
}

impl Durations {
    fn add(&mut self, duration: u64) {
        self.min = if self.count == 0 { duration } else { self.min.min(duration) };
        self.max = self.max.max(duration);
        self.count += 1;
        self.sum += u128::from(duration);
        self.squares = self.squares.saturating_add(u128::from(duration).pow(2));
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
        [1, 2, 4, 7].into_iter().for_each(|more| durations.add(2_500_000_000 + more));
        assert_eq!(durations.variance(), 7.0);
    }
}
