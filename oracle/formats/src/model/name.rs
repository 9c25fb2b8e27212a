//! Shared text.

use std::cmp::Ordering;
use std::collections::hash_map::Entry;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// Text from a run. Cloning, hashing and telling two apart take constant time.
#[derive(Clone)]
pub struct Name {
    text: Arc<str>,
    digest: u64,
}

impl Name {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A hash of the text, which is the same in every file and on every machine.
    pub fn digest(&self) -> u64 {
        self.digest
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self { text: text.into(), digest: xxh3_64(text.as_bytes()) }
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl Default for Name {
    fn default() -> Self {
        "".into()
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
            && (Arc::ptr_eq(&self.text, &other.text) || self.text == other.text)
    }
}

impl Eq for Name {}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

/// Hands out one allocation for each distinct text, in bounded memory.
#[derive(Default)]
pub(crate) struct Interner {
    names: FxHashMap<u64, Name>,
    bytes: usize,
}

impl Interner {
    /// Past this it starts afresh, since a run can give every marker its own text.
    const MAX_BYTES: usize = 2 << 20;
    const BYTES_PER_ENTRY: usize = 64;

    pub(crate) fn intern(&mut self, text: &str) -> Name {
        if self.bytes > Self::MAX_BYTES {
            *self = Self::default();
        }
        let digest = xxh3_64(text.as_bytes());
        match self.names.entry(digest) {
            Entry::Occupied(known) if known.get().as_str() == text => known.get().clone(),
            entry => {
                self.bytes += text.len() + Self::BYTES_PER_ENTRY;
                entry.insert_entry(Name { text: text.into(), digest }).get().clone()
            }
        }
    }
}
