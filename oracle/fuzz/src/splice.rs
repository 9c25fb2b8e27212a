//! Edits of a trace at its packet boundaries. Places are counted in nibbles, as packets are.

use std::ops::Range;

use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_sqtt::packet::{Encoder, Located, Packet, Reader};

/// The packets of `trace`, the header first; none if it has no known header.
pub(crate) fn packets(trace: &[u8]) -> impl Iterator<Item = Located> {
    Reader::new(trace, Profile::default()).into_iter().flatten().map_while(Result::ok)
}

/// Cuts what follows the header into runs of whole packets, each of at least `nibbles` but the
/// last. A trace with no known header is cut into runs of bytes.
pub(crate) fn chunks(trace: &[u8], nibbles: usize) -> Vec<Range<usize>> {
    let end = 2 * trace.len();
    let mut packets = packets(trace);
    let mut starts: Vec<usize> = Vec::new();
    if packets.next().is_none() {
        starts.extend((0..end).step_by(nibbles.next_multiple_of(2)));
    }
    for start in packets.map(|located| extent(&located).start) {
        if starts.last().is_none_or(|last| start - last >= nibbles) {
            starts.push(start);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([end]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}

pub(crate) fn without(trace: &[u8], dropped: Range<usize>) -> Vec<u8> {
    spliced(trace, dropped, None)
}

/// `trace` with `packet` in place of `old`.
pub(crate) fn replaced(trace: &[u8], old: &Located, packet: Packet) -> Vec<u8> {
    spliced(trace, extent(old), Some(packet))
}

fn spliced(trace: &[u8], dropped: Range<usize>, inserted: Option<Packet>) -> Vec<u8> {
    let nibble = |index: usize| u128::from(trace[index / 2] >> (index % 2 * 4));
    let mut seam = Encoder::default();
    if dropped.start % 2 == 1 {
        seam.push_nibbles(nibble(dropped.start - 1), 1);
    }
    inserted.into_iter().for_each(|packet| seam.push(packet));
    if dropped.end % 2 == 1 {
        seam.push_nibbles(nibble(dropped.end), 1);
    }
    let mut spliced = [&trace[..dropped.start / 2], &seam.take_bytes()].concat();
    let rest = &trace[dropped.end.div_ceil(2)..];
    match seam.finish().pop() {
        None => spliced.extend_from_slice(rest),
        // The rest moves by half a byte.
        Some(mut carry) => {
            spliced.extend(
                rest.iter().map(|byte| byte << 4 | std::mem::replace(&mut carry, byte >> 4)),
            );
            spliced.push(carry);
        }
    }
    spliced
}

pub(crate) fn extent(located: &Located) -> Range<usize> {
    let start = (located.bit_offset / 4) as usize;
    start..start + usize::from(located.bits_present / 4)
}

#[cfg(test)]
mod tests {
    use rocprof_oracle_sqtt::text::assemble;

    use super::*;

    fn trace(packets: &str) -> Vec<u8> {
        assemble(&format!("sqtt 1 gfx11\nheader version=3\n{packets}")).unwrap().bytes
    }

    #[test]
    fn the_packets_after_a_dropped_one_keep_their_meaning_across_half_bytes() {
        let whole = trace("valu slot=1\ninst op=33\nimm_one slot=2\nvalu slot=3");
        let chunks = chunks(&whole, 1);
        assert_eq!(chunks, [16..19, 19..24, 24..27, 27..30]);
        assert_eq!(
            without(&whole, chunks[1].clone()),
            trace("valu slot=1\nimm_one slot=2\nvalu slot=3")
        );
    }

    #[test]
    fn a_trace_without_a_header_is_cut_into_bytes() {
        assert_eq!(chunks(&[0xff; 3], 1), [0..2, 2..4, 4..6]);
    }
}
