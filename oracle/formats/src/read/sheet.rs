//! Collects the rows of one sheet of statistics, in bounded memory.

use crate::model::{NameChecksum, Statistic};

const FOLDED_NAME: &str = "(all names)";

/// The rows by name of one CSV file, view, or category of JSON's summary.
pub(super) struct Sheet {
    rows: Vec<Statistic>,
    /// The bytes left for rows.
    room: usize,
    keeps_nothing: bool,
    /// The sum of all rows, once they have outgrown their room.
    folded: Option<Statistic>,
}

impl Sheet {
    /// See [`Sink::statistics_limit`](super::Sink::statistics_limit).
    pub(super) fn new(limit: usize) -> Self {
        Self { rows: Vec::new(), room: limit, keeps_nothing: limit == 0, folded: None }
    }

    pub(super) fn push(&mut self, row: Statistic) {
        if let Some(sum) = &mut self.folded {
            return fold(sum, &row);
        }
        let bytes = size_of::<Statistic>() + row.name.as_ref().map_or(0, |name| name.len());
        if let Some(room) = self.room.checked_sub(bytes) {
            self.room = room;
            return self.rows.push(row);
        }
        let first = self.rows.first().unwrap_or(&row);
        let mut sum = Statistic {
            source: first.source,
            position: first.position,
            category: first.category.clone(),
            name: Some(FOLDED_NAME.into()),
            ..Statistic::default()
        };
        std::mem::take(&mut self.rows).iter().chain([&row]).for_each(|row| fold(&mut sum, row));
        self.folded = Some(sum);
    }

    pub(super) fn finish(mut self) -> Vec<Statistic> {
        self.rows.extend(self.folded.filter(|_| !self.keeps_nothing));
        self.rows
    }
}

fn fold(sum: &mut Statistic, row: &Statistic) {
    let join = |sum: &mut Option<u64>, value: Option<u64>, join: fn(u64, u64) -> u64| {
        *sum = sum.iter().copied().chain(value).reduce(join);
    };
    join(&mut sum.calls, row.calls, u64::wrapping_add);
    join(&mut sum.total, row.total, u64::wrapping_add);
    join(&mut sum.squares, row.squares, u64::wrapping_add);
    join(&mut sum.min, row.min, u64::min);
    join(&mut sum.max, row.max, u64::max);
    let checksum = sum.folded.get_or_insert_default();
    if let Some(name) = &row.name {
        checksum.add(NameChecksum::of(name, row.calls.unwrap_or(0), row.total.unwrap_or(0)));
    }
}
