//! Tables from ids to names and symbols, of which a run can have one for each record.
//!
//! The tables of one [`Budget`] keep their entries in memory while it lasts, and the further ones
//! in a nameless SQLite database.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fmt, io, iter};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, params};
use rustc_hash::FxHashMap;

use crate::Name;

/// The file is never committed, so it needs no journal, and no name once it is open.
const CREATE: &str = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE;
    CREATE TABLE entry (owner INTEGER, id INTEGER, value BLOB, PRIMARY KEY (owner, id)) WITHOUT ROWID";
const PUT: &str = "REPLACE INTO entry VALUES (?, ?, ?)";
const FIRST_FROM: &str =
    "SELECT id, value FROM entry WHERE owner = ? AND id >= ? ORDER BY id LIMIT 1";

/// What an [`IdTable`] can hold.
pub(crate) trait Entry: Clone {
    /// About how much memory it points to.
    fn heap_bytes(&self) -> usize;

    fn encode(&self) -> Vec<u8>;

    /// Reads what [`encode`](Self::encode) wrote.
    fn decode(bytes: &[u8]) -> Option<Self>;
}

impl Entry for Name {
    fn heap_bytes(&self) -> usize {
        const COUNTS_AND_ALLOCATOR: usize = 32;
        self.len() + COUNTS_AND_ALLOCATOR
    }

    fn encode(&self) -> Vec<u8> {
        self.as_bytes().to_vec()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        str::from_utf8(bytes).ok().map(Self::from)
    }
}

impl<const N: usize> Entry for [u64; N] {
    fn heap_bytes(&self) -> usize {
        0
    }

    fn encode(&self) -> Vec<u8> {
        self.map(u64::to_ne_bytes).as_flattened().to_vec()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let words: [_; N] = bytes.as_chunks().0.try_into().ok()?;
        Some(words.map(u64::from_ne_bytes))
    }
}

/// The memory and the database that some tables share.
///
/// A failure of the database is kept for [`check`](Self::check), so that tables need no `Result`.
pub(crate) struct Budget {
    free_bytes: AtomicUsize,
    folder: PathBuf,
    database: Mutex<Option<Connection>>,
    spilled_tables: AtomicI64,
    failure: OnceLock<String>,
}

impl Budget {
    /// A budget of `bytes`, whose database goes to `folder`.
    pub(crate) fn new(bytes: u64, folder: &Path) -> Arc<Self> {
        Arc::new(Self {
            free_bytes: AtomicUsize::new(bytes.try_into().unwrap_or(usize::MAX)),
            folder: folder.to_owned(),
            database: Mutex::default(),
            spilled_tables: AtomicI64::new(0),
            failure: OnceLock::new(),
        })
    }

    /// Fails if entries were lost.
    pub(crate) fn check(&self) -> io::Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(io::Error::other(cause.clone())))
    }

    fn take(&self, bytes: usize) -> bool {
        self.free_bytes.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).is_ok()
    }

    #[cold]
    fn query<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Option<T> {
        self.check().ok()?;
        let mut database = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        let run = || -> Result<T, Box<dyn std::error::Error>> {
            if let Some(connection) = &*database {
                return Ok(query(connection)?);
            }
            let file = tempfile::NamedTempFile::new_in(&self.folder)?.into_temp_path();
            let connection = Connection::open(&file)?;
            // Otherwise SQLite plans a look-up again for each id that is bound to it.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
            connection.execute_batch(CREATE)?;
            Ok(query(database.insert(connection))?)
        };
        run().map_err(|error| self.failure.get_or_init(|| error.to_string())).ok()
    }
}

/// A map from ids. Once an entry has not fitted in memory, all new ones go to the database.
pub(crate) struct IdTable<V> {
    held: FxHashMap<u64, V>,
    held_bytes: usize,
    budget: Option<Arc<Budget>>,
    /// The table's number in the database, if it has entries there.
    owner: Option<i64>,
}

impl<V> Default for IdTable<V> {
    fn default() -> Self {
        Self { held: FxHashMap::default(), held_bytes: 0, budget: None, owner: None }
    }
}

impl<V> Drop for IdTable<V> {
    fn drop(&mut self) {
        self.budget.iter().for_each(|it| _ = it.free_bytes.fetch_add(self.held_bytes, Relaxed));
    }
}

impl<V> fmt::Debug for IdTable<V> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("IdTable").finish_non_exhaustive()
    }
}

impl<V: Entry + PartialEq> PartialEq for IdTable<V> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().count() == other.iter().count()
            && self.iter().all(|(id, value)| other.get(id) == Some(value))
    }
}

impl<V: Entry> IdTable<V> {
    /// Adds or replaces an entry. The first call says which budget the table belongs to.
    pub(crate) fn insert(&mut self, id: u64, value: V, budget: &Arc<Budget>) {
        if let Some(held) = self.held.get_mut(&id) {
            *held = value;
            return;
        }
        let budget = self.budget.get_or_insert_with(|| budget.clone());
        // A hash table that is growing has three slots for each entry.
        let bytes = 3 * size_of::<(u64, V)>() + value.heap_bytes();
        if self.owner.is_none() && budget.take(bytes) {
            self.held_bytes += bytes;
            self.held.insert(id, value);
            return;
        }
        let owner = *self.owner.get_or_insert_with(|| budget.spilled_tables.fetch_add(1, Relaxed));
        budget.query(|it| it.prepare_cached(PUT)?.execute(params![owner, key(id), value.encode()]));
    }

    #[inline]
    pub(crate) fn get(&self, id: u64) -> Option<V> {
        let spilled = || self.first_spilled_from(id).filter(|(found, _)| *found == id);
        self.held.get(&id).cloned().or_else(|| Some(spilled()?.1))
    }

    pub(crate) fn has_spilled(&self) -> bool {
        self.owner.is_some()
    }

    /// The entries in memory by id, and then the [`spilled`](Self::spilled) ones.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, V)> {
        let mut ids = Vec::from_iter(self.held.keys().copied());
        ids.sort_unstable();
        ids.into_iter().map(|id| (id, self.held[&id].clone())).chain(self.spilled())
    }

    /// The entries in the database, by id.
    pub(crate) fn spilled(&self) -> impl Iterator<Item = (u64, V)> {
        let next = |(id, _): &(u64, V)| self.first_spilled_from(id.checked_add(1)?);
        iter::successors(self.first_spilled_from(0), next)
    }

    fn first_spilled_from(&self, id: u64) -> Option<(u64, V)> {
        let owner = self.owner?;
        let entry = |row: &rusqlite::Row<'_>| {
            let id = row.get::<_, i64>(0)?.cast_unsigned() ^ SIGN;
            Ok(V::decode(row.get_ref(1)?.as_blob()?).map(|value| (id, value)))
        };
        let budget = self.budget.as_ref()?;
        budget.query(|it| {
            it.prepare_cached(FIRST_FROM)?.query_row([owner, key(id)], entry).optional()
        })??
    }
}

const SIGN: u64 = 1 << 63;

/// SQLite's integers are signed. This keeps the order of ids.
fn key(id: u64) -> i64 {
    (id ^ SIGN).cast_signed()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(rocprof_oracle_testkit::seeded(48))]

        #[test]
        fn two_tables_equal_two_maps_however_much_they_spill(
            entries in prop::collection::vec((0..2usize, -4..4i64, ".{0,3}"), 0..30),
            bytes in 0..1500u64,
        ) {
            let folder = tempfile::tempdir()?;
            let budget = Budget::new(bytes, folder.path());
            let mut tables: [(IdTable<Name>, BTreeMap<u64, Name>); 2] = Default::default();
            for (index, id, text) in entries {
                tables[index].0.insert(id.cast_unsigned(), text.as_str().into(), &budget);
                tables[index].1.insert(id.cast_unsigned(), text.into());
            }
            for (table, map) in &tables {
                for id in (-5..5).map(i64::cast_unsigned) {
                    prop_assert_eq!(table.get(id), map.get(&id).cloned());
                }
                prop_assert_eq!(table.iter().count(), map.len());
                prop_assert_eq!(&BTreeMap::from_iter(table.iter()), map);
            }
            budget.check()?;
            prop_assert_eq!(folder.path().read_dir()?.count(), 0);
        }
    }

    #[test]
    fn a_database_that_cannot_be_made_is_an_error() {
        let (budget, mut table) = (Budget::new(0, "/no/such/folder".as_ref()), IdTable::default());
        table.insert(1, [2], &budget);
        assert_eq!(table.get(1), None);
        assert!(budget.check().is_err());
    }
}
