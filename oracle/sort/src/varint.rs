//! Integers in few bytes. Only our own output is ever decoded.
//!
//! A small value is one byte. A larger one is a byte that gives its length, and then its bytes, so
//! that digests and times take one load and not a loop.

/// The first byte of a value of one more byte. Each of the seven above it stands for another.
const LONG: u8 = u8::MAX - 7;

/// Appends `value`.
#[inline]
pub fn put(out: &mut Vec<u8>, value: u64) {
    if value < LONG.into() {
        return out.push(value as u8);
    }
    let unused = value.leading_zeros() as u8 / 8;
    out.push(u8::MAX - unused);
    out.extend_from_slice(&value.to_le_bytes());
    out.truncate(out.len() - usize::from(unused));
}

/// Reads what [`put`] wrote, and advances `bytes`.
#[inline]
pub fn take(bytes: &mut &[u8]) -> u64 {
    let first = bytes.split_off_first().copied().unwrap_or(0);
    if first < LONG {
        return first.into();
    }
    let word = match bytes.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    let unused = u8::MAX - first;
    *bytes = bytes.get(usize::from(8 - unused)..).unwrap_or_default();
    word & u64::MAX >> (8 * unused)
}

/// Writes `value` as its distance from `base`, in either direction.
#[inline]
pub fn put_near(out: &mut Vec<u8>, value: u64, base: u64) {
    let distance = value.wrapping_sub(base) as i64;
    put(out, ((distance << 1) ^ (distance >> 63)) as u64);
}

/// Reads what [`put_near`] wrote with the same `base`.
#[inline]
pub fn take_near(bytes: &mut &[u8], base: u64) -> u64 {
    let folded = take(bytes);
    base.wrapping_add((folded >> 1) ^ (folded & 1).wrapping_neg())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_length_come_back_in_the_middle_and_at_the_end() {
        let around_powers = (0..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits]);
        for value in around_powers.chain(0..=300).chain([u64::MAX]) {
            let mut out = Vec::new();
            [value, u64::MAX, value].into_iter().for_each(|value| put(&mut out, value));
            let mut bytes = &out[..];
            assert_eq!([(); 3].map(|()| take(&mut bytes)), [value, u64::MAX, value]);
            assert!(bytes.is_empty());
        }
    }
}
