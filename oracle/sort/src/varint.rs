//! Integers in as few bytes as they need. Only our own output is ever decoded.

/// Appends `value`.
#[inline]
pub fn put(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Reads what [`put`] wrote, and advances `bytes`.
#[inline]
pub fn take(bytes: &mut &[u8]) -> u64 {
    let (mut value, mut shift) = (0, 0);
    while let Some((&byte, rest)) = bytes.split_first() {
        *bytes = rest;
        value |= u64::from(byte & 0x7f).wrapping_shl(shift);
        if byte < 0x80 {
            break;
        }
        shift += 7;
    }
    value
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
