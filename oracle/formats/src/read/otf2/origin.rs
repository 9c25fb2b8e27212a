//! Tells which writer made an archive. None of rocprofv3's three signs its work.

use super::anchor::Anchor;
use super::definitions::Definitions;
use crate::model::Writer;
use crate::read::ORACLE_MARK;

pub(super) fn writer(anchor: &Anchor, definitions: &Definitions) -> Option<Writer> {
    if anchor.creator.starts_with(ORACLE_MARK) {
        return Some(Writer::Oracle);
    }
    definitions.category_attribute()?;
    let has_location = |words: &str| {
        definitions
            .locations
            .values()
            .any(|location| definitions.text(location.name).contains(words))
    };
    let is_hash = |id: u64| id == string_hash(definitions.text(id).as_bytes());
    // Python numbers its strings from 0. For the name of an agent, the C++ converter takes a hash
    // of the text as its id, and rocprofv3 an address.
    Some(if has_location(", Memory Operation at ") {
        Writer::Direct
    } else if definitions.highest_string <= anchor.definitions {
        Writer::ConvertedPython
    } else if has_location(", Memory Allocate at ")
        || definitions.accelerators().any(|(_, group)| is_hash(group.name))
    {
        Writer::ConvertedCpp
    } else {
        Writer::Direct
    })
}

/// The low half of libstdc++'s `std::hash` of a string, which is 64-bit MurmurHash2.
fn string_hash(bytes: &[u8]) -> u64 {
    const FACTOR: u64 = 0xc6a4_a793_5bd1_e995;
    const SEED: u64 = 0xc70f_6907;
    let fold = |value: u64| value ^ (value >> 47);
    let (words, tail) = bytes.as_chunks();
    let mut hash = SEED ^ (bytes.len() as u64).wrapping_mul(FACTOR);
    for &word in words {
        let mixed = fold(u64::from_le_bytes(word).wrapping_mul(FACTOR)).wrapping_mul(FACTOR);
        hash = (hash ^ mixed).wrapping_mul(FACTOR);
    }
    if !tail.is_empty() {
        let rest = tail.iter().rev().fold(0, |rest, &byte| rest << 8 | u64::from(byte));
        hash = (hash ^ rest).wrapping_mul(FACTOR);
    }
    fold(fold(hash).wrapping_mul(FACTOR)) & u64::from(u32::MAX)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hash_gives_the_ids_of_real_archives() {
        assert_eq!(super::string_hash(b"category"), 883_379_048);
        assert_eq!(super::string_hash(b"Thread 41000"), 1_842_537_905);
    }
}
