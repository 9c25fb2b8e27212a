//! The cells that a row of rocprofv3's statistics and of `rocpd summary` have in common.

use super::header::Header;
use super::rows::Row;
use crate::model::{Faults, Name, Statistic};

pub(super) struct StatisticColumns {
    name: Option<usize>,
    /// The calls, and their total, least and greatest duration.
    integers: [Option<usize>; 4],
    /// The mean, the percentage and the deviation.
    reals: [Option<usize>; 3],
}

impl StatisticColumns {
    pub(super) fn find(header: &Header, integers: [&str; 4], reals: [&str; 3]) -> Self {
        Self {
            name: header.column("name"),
            integers: integers.map(|key| header.column(key)),
            reals: reals.map(|key| header.column(key)),
        }
    }

    pub(super) fn numeric(&self) -> impl Iterator<Item = usize> {
        self.integers.into_iter().chain(self.reals).flatten()
    }

    pub(super) fn read(&self, row: &Row<'_>, faults: &mut Faults) -> Statistic {
        let [calls, total, min, max] = self.integers.map(|column| row.integer(column?, faults));
        let [mean, percent, deviation] = self.reals.map(|column| row.real(column?, faults));
        Statistic {
            position: row.position,
            name: self.name.map(|column| Name::from(&*row.text(column))),
            calls,
            total,
            min,
            max,
            mean,
            percent,
            deviation,
            ..Statistic::default()
        }
    }
}
