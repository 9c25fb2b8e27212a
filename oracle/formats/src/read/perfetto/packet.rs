//! The fields of a `TracePacket` that rocprofv3's traces use.

use super::wire::{self, Fields, Malformed, Value};

#[derive(Default)]
pub(super) struct Packet<'a> {
    pub(super) timestamp: Option<u64>,
    pub(super) clock_id: Option<u64>,
    pub(super) sequence_id: u64,
    pub(super) clears_state: bool,
    pub(super) follows_loss: bool,
    pub(super) interned: Option<&'a [u8]>,
    pub(super) defaults: Option<&'a [u8]>,
    pub(super) clock_snapshot: Option<&'a [u8]>,
    pub(super) track_descriptor: Option<&'a [u8]>,
    pub(super) track_event: Option<&'a [u8]>,
    pub(super) other: Option<Other<'a>>,
}

/// The payloads that are rare.
pub(super) enum Other<'a> {
    Config(&'a [u8]),
    Stats(&'a [u8]),
    SystemInfo,
    Zlib(&'a [u8]),
    Zstd(&'a [u8]),
    Unknown(u64),
}

impl<'a> Packet<'a> {
    #[inline]
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let (mut fields, mut packet) = (Fields(bytes), Self::default());
        while let Some(field) = fields.next()? {
            match field {
                (6, Value::Bytes(bytes)) => packet.clock_snapshot = Some(bytes),
                (8, Value::Varint(time)) => packet.timestamp = Some(time),
                (10, Value::Varint(id)) => packet.sequence_id = id,
                (11, Value::Bytes(bytes)) => packet.track_event = Some(bytes),
                (12, Value::Bytes(bytes)) => packet.interned = Some(bytes),
                (13 | 41, Value::Varint(flags)) => packet.clears_state |= flags & 1 != 0,
                (33, Value::Bytes(bytes)) => packet.other = Some(Other::Config(bytes)),
                (35, Value::Bytes(bytes)) => packet.other = Some(Other::Stats(bytes)),
                (42, Value::Varint(flag)) => packet.follows_loss = flag != 0,
                (45, Value::Bytes(_)) => packet.other = Some(Other::SystemInfo),
                (50, Value::Bytes(bytes)) => packet.other = Some(Other::Zlib(bytes)),
                (58, Value::Varint(id)) => packet.clock_id = Some(id),
                (59, Value::Bytes(bytes)) => packet.defaults = Some(bytes),
                (60, Value::Bytes(bytes)) => packet.track_descriptor = Some(bytes),
                (133, Value::Bytes(bytes)) => packet.other = Some(Other::Zstd(bytes)),
                // The synchronisation marker, service events and the trace's uuid.
                (36 | 69 | 89, _) => {}
                (number, Value::Bytes(_)) => {
                    packet.other = packet.other.or(Some(Other::Unknown(number)))
                }
                _ => {}
            }
        }
        Ok(packet)
    }
}

const BUFFER_LOSSES: [(u64, &str); 5] = [
    (3, "chunks_overwritten"),
    (6, "patches_failed"),
    (9, "abi_violations"),
    (18, "chunks_discarded"),
    (19, "trace_writer_packet_loss"),
];
const SERVICE_LOSSES: [(u64, &str); 3] =
    [(8, "chunks_discarded"), (9, "patches_discarded"), (10, "invalid_packets")];

/// The counters of a `TraceStats` that tell of lost data and are not zero.
pub(super) fn losses(stats: &[u8]) -> Result<Vec<String>, Malformed> {
    fn collect<const N: usize>(
        message: &[u8],
        counters: [(u64, &str); N],
        found: &mut Vec<String>,
    ) -> Result<(), Malformed> {
        let values = wire::integers(message, counters.map(|(number, _)| number))?;
        for ((_, name), value) in counters.into_iter().zip(values) {
            found.extend(value.filter(|&count| count > 0).map(|count| format!("{name} = {count}")));
        }
        Ok(())
    }
    let mut found = Vec::new();
    wire::each(stats, 1, |buffer| collect(buffer, BUFFER_LOSSES, &mut found))?;
    collect(stats, SERVICE_LOSSES, &mut found)?;
    Ok(found)
}
