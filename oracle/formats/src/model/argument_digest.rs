//! The arguments of a call, in a form that is cheap to keep and to compare.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Sums of hashes over the arguments of one call, so their order does not matter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentDigest {
    /// The number of arguments.
    pub count: u32,
    /// Of the names.
    pub names: u32,
    /// Of each name with its value.
    pub values: u32,
    /// Of each name with its type, as the file spells it; 0 if the file has no types.
    pub types: u32,
    /// Whether an argument is a C string. Each writer reads that from the program's memory at
    /// exit, so its value need not be the same in two files.
    pub has_string: bool,
}

impl ArgumentDigest {
    /// Takes in one more argument.
    #[inline]
    pub fn add(&mut self, name: &[u8], type_name: &[u8], value: &[u8]) {
        let seed = xxh3_64(name);
        self.count = self.count.wrapping_add(1);
        self.names = self.names.wrapping_add(seed as u32);
        self.values = self.values.wrapping_add(xxh3_64_with_seed(value, seed) as u32);
        if !type_name.is_empty() {
            self.types = self.types.wrapping_add(xxh3_64_with_seed(type_name, seed) as u32);
        }
        self.has_string |= matches!(type_name, b"Pc" | b"PKc" | b"char*" | b"char const*");
    }
}
