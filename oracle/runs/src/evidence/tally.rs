//! Totals for each function, kernel and text of a source: for statistics and expectations.

use std::collections::BTreeSet;

use rocprof_oracle_formats::{AgentRef, Category, Event, Name, NameChecksum, Position};
use rustc_hash::FxHashMap;

const BYTES_PER_TALLY: usize = 320;
/// Stands for the names that the memory budget has no room for.
pub(crate) const OVERFLOW_NAME: &str = "(further names)";

/// The moments of some durations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Durations {
    pub(crate) count: u64,
    pub(crate) total: u64,
    pub(crate) squares: u128,
    pub(crate) min: u64,
    pub(crate) max: u64,
}

impl Default for Durations {
    fn default() -> Self {
        Self { count: 0, total: 0, squares: 0, min: u64::MAX, max: 0 }
    }
}

impl Durations {
    fn of(event: &Event) -> Self {
        let total = event.end.zip(event.start).map_or(0, |(end, start)| end.wrapping_sub(start));
        Self { count: 1, total, squares: u128::from(total).pow(2), min: total, max: total }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.total = self.total.wrapping_add(other.total);
        self.squares = self.squares.wrapping_add(other.squares);
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }
}

/// What a record says of its process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner {
    pub(crate) pid: Option<u64>,
    /// The text key of the process's guid.
    pub(crate) guid: Option<u64>,
}

impl Owner {
    pub(super) fn of(event: &Event) -> Self {
        Self { pid: event.pid, guid: event.guid.as_ref().map(super::text_key) }
    }
}

/// The records of one name.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    pub(crate) owner: Owner,
    pub(crate) category: Category,
    /// What users see: a kernel's new name, or a marker's text.
    pub(crate) shown: Name,
    /// What the tables of rocpd call it: the kernel's own name, or the marker's operation.
    pub(crate) plain: Name,
    pub(crate) is_instant: bool,
    /// Whether the records are rows of `rocpd_region`.
    pub(crate) is_region: bool,
    pub(crate) durations: Durations,
    /// If it stands for further names, the checksums of their shown and their plain forms.
    further_names: Option<Box<[NameChecksum; 2]>>,
}

impl Tally {
    /// The checksum of its records, under their plain names or their shown ones.
    pub(crate) fn checksum(&self, is_plain: bool) -> NameChecksum {
        let name = if is_plain { &self.plain } else { &self.shown };
        match &self.further_names {
            Some(checksums) => checksums[usize::from(is_plain)],
            None => NameChecksum::of(name, self.durations.count, self.durations.total),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Tallies {
    by_name: FxHashMap<u64, Tally>,
    bytes: usize,
    room: usize,
    overflow_name: Name,
    /// The categories with so many names that the later ones were counted as one.
    pub(crate) overflowed: BTreeSet<Category>,
    /// The records on each agent, and the total time of its kernels and copies.
    pub(crate) agents: FxHashMap<(Owner, AgentRef), (u64, u64)>,
}

impl Tallies {
    pub(super) fn new(bytes: usize) -> Self {
        Self {
            by_name: FxHashMap::default(),
            bytes,
            room: bytes,
            overflow_name: OVERFLOW_NAME.into(),
            overflowed: BTreeSet::new(),
            agents: FxHashMap::default(),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Tally> {
        self.by_name.values()
    }

    /// `lane` stands for the category.
    pub(super) fn add(&mut self, event: &Event, lane: usize, shown: &Name, plain: &Name) {
        let (owner, durations) = (Owner::of(event), Durations::of(event));
        let process = owner.guid.unwrap_or(0) ^ owner.pid.unwrap_or(0);
        let place = (lane as u64) << 1 | u64::from(event.instant);
        let key_of =
            |shown: &Name, plain: &Name| mix([process, place, shown.digest(), plain.digest()]);
        let (mut key, mut names) = (key_of(shown, plain), (shown, plain));
        let mut is_further = false;
        if !self.by_name.contains_key(&key) {
            let cost = BYTES_PER_TALLY + shown.len();
            // Markers leave half of the room to kernels, and those some to the other categories.
            let reserve = match event.category {
                Category::MarkerApi => self.by_name.len() * BYTES_PER_TALLY,
                Category::KernelDispatch => self.bytes / 8,
                _ => 0,
            };
            if self.room >= cost + reserve {
                self.room -= cost;
            } else {
                self.overflowed.insert(event.category.clone());
                names = (&self.overflow_name, &self.overflow_name);
                (key, is_further) = (key_of(names.0, names.1), true);
            }
        }
        let tally = self.by_name.entry(key).or_insert_with(|| Tally {
            owner,
            category: event.category.clone(),
            shown: names.0.clone(),
            plain: names.1.clone(),
            is_instant: event.instant,
            is_region: matches!(event.position, Position::Row("rocpd_region", _)),
            durations: Durations::default(),
            further_names: is_further.then(Box::default),
        });
        if let Some(checksums) = &mut tally.further_names {
            for (checksum, name) in checksums.iter_mut().zip([shown, plain]) {
                checksum.add(NameChecksum::of(name, 1, durations.total));
            }
        }
        tally.durations.add(&durations);
        if let Some(agent) = event.agent {
            let (count, busy) = self.agents.entry((owner, agent)).or_default();
            *count += 1;
            if matches!(event.category, Category::KernelDispatch | Category::MemoryCopy) {
                *busy = busy.wrapping_add(durations.total);
            }
        }
    }
}

/// A hash of `words` that never changes, since goldens hold it.
pub(crate) fn mix<const N: usize>(words: [u64; N]) -> u64 {
    words.into_iter().fold(0x243f_6a88_85a3_08d3, |state, word| {
        let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    })
}
