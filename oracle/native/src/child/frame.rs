//! One value on the socket: a marker, a 64-bit length, and the value as postcard.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Tells a frame from whatever a library may write to a descriptor that is not its own.
const MARKER: [u8; 4] = *b"\xf0orc";
const HEADER_BYTES: usize = MARKER.len() + size_of::<u64>();
/// Room for one wave of some hundred million instructions.
const MAX_BYTES: u64 = 8 << 30;

pub(super) fn write(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(value, vec![0; HEADER_BYTES]).map_err(io::Error::other)?;
    let length = (frame.len() - HEADER_BYTES) as u64;
    frame[..MARKER.len()].copy_from_slice(&MARKER);
    frame[MARKER.len()..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    output.write_all(&frame)
}

pub(super) fn read<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<T> {
    let (mut marker, mut length) = ([0; MARKER.len()], [0; size_of::<u64>()]);
    input.read_exact(&mut marker)?;
    if marker != MARKER {
        return Err(io::ErrorKind::InvalidData.into());
    }
    input.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut body = Vec::with_capacity(length.min(1 << 20) as usize);
    if (input.take(length).read_to_end(&mut body)? as u64) < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&body).map_err(|_| io::ErrorKind::InvalidData.into())
}
