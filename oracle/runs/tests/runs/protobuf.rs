//! Edits the slices of a Perfetto file that this project wrote.

use crate::lab::Lab;

const PACKET: u64 = 1;
const TRACK_EVENT: u64 = 11;
const ANNOTATION: u64 = 4;
const CATEGORY: u64 = 22;
const FLOW: u64 = 47;

/// Each field's number, wire type and bytes.
pub(crate) struct Message(Vec<(u64, u64, Vec<u8>)>);

impl Message {
    fn parse(mut bytes: &[u8]) -> Self {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let tag = take_varint(&mut bytes);
            let length = match tag & 7 {
                0 => 1 + bytes.iter().position(|byte| *byte < 0x80).unwrap(),
                1 => 8,
                _ => take_varint(&mut bytes) as usize,
            };
            fields.push((tag >> 3, tag & 7, bytes.split_off(..length).unwrap().to_vec()));
        }
        Self(fields)
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (number, wire_type, value) in &self.0 {
            put_varint(&mut bytes, number << 3 | wire_type);
            if *wire_type == 2 {
                put_varint(&mut bytes, value.len() as u64);
            }
            bytes.extend(value);
        }
        bytes
    }

    fn edit_each(&mut self, number: u64, mut edit: impl FnMut(&mut Self)) {
        for (.., bytes) in self.0.iter_mut().filter(|field| field.0 == number) {
            let mut message = Self::parse(bytes);
            edit(&mut message);
            *bytes = message.encode();
        }
    }

    pub(crate) fn set_flow(&mut self, flow: Option<u64>) {
        self.0.retain(|field| field.0 != FLOW);
        self.0.extend(flow.map(|flow| (FLOW, 1, flow.to_le_bytes().to_vec())));
    }

    pub(crate) fn add_argument(&mut self, name: &str, value: &str) {
        let annotation = Self(vec![(10, 2, name.into()), (6, 2, value.into())]);
        self.0.push((ANNOTATION, 2, annotation.encode()));
    }
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let length = 1 + bytes.iter().position(|byte| *byte < 0x80).unwrap();
    let digits = bytes.split_off(..length).unwrap().iter().rev();
    digits.fold(0, |number, digit| number << 7 | u64::from(digit & 0x7f))
}

fn put_varint(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Calls `edit` with the index and the first event of each slice of `category`.
pub(crate) fn edit_slices(lab: &Lab, category: &str, mut edit: impl FnMut(usize, &mut Message)) {
    let mut count = 0;
    lab.edit_bytes(".pftrace", |bytes| {
        let mut trace = Message::parse(bytes);
        trace.edit_each(PACKET, |packet| {
            packet.edit_each(TRACK_EVENT, |event| {
                if event.0.contains(&(CATEGORY, 2, category.into())) {
                    edit(count, event);
                    count += 1;
                }
            });
        });
        *bytes = trace.encode();
    });
    assert!(count > 1, "too few {category} slices");
}
