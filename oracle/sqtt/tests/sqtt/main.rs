//! The decoder and the text form, through their public interface.

mod corpus;
mod decoder;
mod limits;
mod text;

use proptest::prelude::*;
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::Packet;

/// Any bytes, mostly behind a header so that they are taken for packets.
fn any_trace(max_length: usize) -> impl Strategy<Value = Vec<u8>> {
    let header = prop::option::weighted(0.9, prop::sample::select(Architecture::ALL));
    let byte = prop_oneof![4 => any::<u8>(), 1 => Just(0)];
    (header, prop::collection::vec(byte, 0..max_length)).prop_map(|(architecture, body)| {
        let header = architecture.map(|it| (Packet::header(it).bits() as u64).to_le_bytes());
        header.into_iter().flatten().chain(body).collect()
    })
}
