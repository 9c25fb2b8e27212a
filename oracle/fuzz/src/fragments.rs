//! A trace cut at its packet boundaries, so that packets can be dropped or changed.

use std::ops::Range;

use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_sqtt::packet::{Encoder, Packet, Reader};

/// A packet, or as much of it as the trace holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fragment {
    pub(crate) packet: Packet,
    nibbles: u8,
}

/// The packets of `trace`, the header first; none if it has no known header.
pub(crate) fn split(trace: &[u8]) -> impl Iterator<Item = Fragment> {
    let packets =
        Reader::new(trace, Profile::default()).into_iter().flatten().map_while(Result::ok);
    packets.map(|located| Fragment { packet: located.packet, nibbles: located.bits_present / 4 })
}

pub(crate) fn join(fragments: impl IntoIterator<Item = Fragment>) -> Vec<u8> {
    let mut encoder = Encoder::default();
    for Fragment { packet, nibbles } in fragments {
        encoder.push_nibbles(packet.bits(), nibbles);
    }
    encoder.finish()
}

/// `trace` without the packets at these positions.
pub(crate) fn without(trace: &[u8], dropped: Range<usize>) -> Vec<u8> {
    let numbered = split(trace).enumerate();
    join(numbered.filter(|(index, _)| !dropped.contains(index)).map(|(_, fragment)| fragment))
}
