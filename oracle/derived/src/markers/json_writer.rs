//! Address traces as JSON, spelled as upstream's `sqtt_memory_trace.py` spells it.

use std::io::{self, Write};

use super::block::{AddressTrace, Kind, Layout, Slot};

/// Writes a JSON list of address traces, one at a time.
#[derive(Debug)]
pub struct JsonWriter<W> {
    out: W,
    count: u64,
}

impl<W: Write> JsonWriter<W> {
    /// Nothing is written before the first trace or the end.
    pub fn new(out: W) -> Self {
        Self { out, count: 0 }
    }

    /// How many address traces have been written.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Appends one address trace.
    pub fn add(&mut self, trace: &AddressTrace<'_>) -> io::Result<()> {
        let AddressTrace { kind, marker_id, time, exec_mask, addresses, .. } = *trace;
        let Slot { shader_engine, cu, simd, wave } = trace.slot;
        let out = &mut self.out;
        writeln!(out, "{}\n  {{", if self.count == 0 { '[' } else { ',' })?;
        writeln!(out, "    \"kind\": \"{kind}\",\n    \"marker_id\": {marker_id},")?;
        writeln!(out, "    \"time\": {time},\n    \"shader_engine\": {shader_engine},")?;
        writeln!(out, "    \"cu\": {cu},\n    \"simd\": {simd},\n    \"wave\": {wave},")?;
        writeln!(out, "    \"exec_mask\": \"{exec_mask:#018x}\",")?;
        write!(out, "    \"active_lanes\": {},\n    \"addresses\": [", addresses.len())?;
        let is_narrow = Kind::named(kind).is_some_and(|kind| kind.layout == Layout::Narrow);
        let digits = if is_narrow { 8 } else { 16 };
        for (lane, address) in addresses.iter().enumerate() {
            let comma = if lane == 0 { "" } else { "," };
            write!(out, "{comma}\n      \"0x{address:0digits$x}\"")?;
        }
        write!(out, "{}]", if addresses.is_empty() { "" } else { "\n    " })?;
        if let Some(source) = trace.source {
            write!(out, ",\n    \"source\": ")?;
            write_ascii_string(out, source)?;
        }
        self.count += 1;
        write!(out, "\n  }}")
    }

    /// Closes the list.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(if self.count == 0 { b"[]\n" } else { b"\n]\n" })?;
        self.out.flush()
    }
}

/// Python escapes whatever is not printable ASCII.
fn write_ascii_string(out: &mut impl Write, text: &str) -> io::Result<()> {
    for unit in serde_json::to_string(text)?.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7f) => out.write_all(&[byte])?,
            _ => write!(out, "\\u{unit:04x}")?,
        }
    }
    Ok(())
}
