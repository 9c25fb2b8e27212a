//! Protobuf's wire format, borrowed in place.
//!
//! A large trace has millions of annotations, and generated decoders allocate for each of them.

/// Why bytes are not protobuf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Malformed(pub(super) &'static str);

const CUT: Malformed = Malformed("a field runs past the end of its message");

#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'a> {
    Varint(u64),
    Fixed64(u64),
    Fixed32,
    Bytes(&'a [u8]),
}

/// The fields of a message that are yet to be read.
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    /// The next field's number and value.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<Option<(u64, Value<'a>)>, Malformed> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let tag = self.varint()?;
        let value = match tag & 7 {
            _ if tag < 8 => return Err(Malformed("a field has the number 0")),
            0 => Value::Varint(self.varint()?),
            1 => Value::Fixed64(u64::from_le_bytes(self.fixed()?)),
            2 => {
                let length = usize::try_from(self.varint()?).map_err(|_| CUT)?;
                Value::Bytes(self.0.split_off(..length).ok_or(CUT)?)
            }
            5 => self.fixed::<4>().map(|_| Value::Fixed32)?,
            _ => return Err(Malformed("a field has an invalid wire type")),
        };
        Ok(Some((tag >> 3, value)))
    }

    #[inline(always)]
    pub(super) fn varint(&mut self) -> Result<u64, Malformed> {
        if let [byte @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return Ok(u64::from(*byte));
        }
        let mut value = 0;
        for (index, &byte) in self.0.iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                self.0 = &self.0[index + 1..];
                return Ok(value);
            }
        }
        Err(if self.0.len() < 10 { CUT } else { Malformed("a number is longer than 10 bytes") })
    }

    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(CUT)?;
        self.0 = rest;
        Ok(*bytes)
    }
}

/// The last value of each of these integer fields of a message.
pub(super) fn integers<const N: usize>(
    message: &[u8],
    numbers: [u64; N],
) -> Result<[Option<u64>; N], Malformed> {
    let (mut fields, mut values) = (Fields(message), [None; N]);
    while let Some((number, value)) = fields.next()? {
        if let (Some(index), Value::Varint(value)) =
            (numbers.iter().position(|&n| n == number), value)
        {
            values[index] = Some(value);
        }
    }
    Ok(values)
}

/// Calls `visit` with each string or message that has this field number.
pub(super) fn each<'a>(
    message: &'a [u8],
    wanted: u64,
    mut visit: impl FnMut(&'a [u8]) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut fields = Fields(message);
    while let Some((number, value)) = fields.next()? {
        match value {
            Value::Bytes(bytes) if number == wanted => visit(bytes)?,
            _ => {}
        }
    }
    Ok(())
}

/// The last string or message that has this field number.
pub(super) fn last(message: &[u8], number: u64) -> Result<Option<&[u8]>, Malformed> {
    let mut found = None;
    each(message, number, |bytes| {
        found = Some(bytes);
        Ok(())
    })?;
    Ok(found)
}
