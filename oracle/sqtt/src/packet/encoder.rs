//! Packets back into bytes.

use super::Packet;

/// Builds a trace. It writes what it is given, so it can make malformed traces too.
#[derive(Clone, Debug, Default)]
pub struct Encoder {
    bytes: Vec<u8>,
    /// The low half of a byte that waits for its high half.
    half: Option<u8>,
}

impl Encoder {
    /// Appends a packet.
    pub fn push(&mut self, packet: Packet) {
        self.push_nibbles(packet.bits(), packet.layout().bits / 4);
    }

    /// Appends the low `count` groups of 4 bits of `bits`, lowest first.
    pub fn push_nibbles(&mut self, mut bits: u128, count: u8) {
        for _ in 0..count {
            let nibble = bits as u8 & 0xf;
            bits >>= 4;
            match self.half.take() {
                Some(low) => self.bytes.push(nibble << 4 | low),
                None => self.half = Some(nibble),
            }
        }
    }

    /// Hands over the whole bytes so far, so that a long trace can be written in pieces.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    /// The rest of the trace, filled up to a whole byte with zeros.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(self.half);
        self.bytes
    }
}

impl FromIterator<Packet> for Encoder {
    fn from_iter<I: IntoIterator<Item = Packet>>(packets: I) -> Self {
        let mut encoder = Self::default();
        packets.into_iter().for_each(|packet| encoder.push(packet));
        encoder
    }
}
