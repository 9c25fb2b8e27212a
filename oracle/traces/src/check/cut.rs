//! Telling that a trace was truncated, which decoders pass over in silence.

use std::path::Path;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_sqtt::packet::{Kind, Located, Reader};
use rocprof_oracle_sqtt::{Architecture, Profile};

use crate::capture::file_name;
use crate::{Trace, rules};

/// A longer trace is read a second time only if there are other signs of a cut.
const ALWAYS_SCANNED_BYTES: u64 = 1 << 20;

pub(super) fn finding(path: &Path, trace: &Trace<'_>, has_open_waves: bool) -> Option<Finding> {
    let (name, length) = (file_name(path), trace.bytes());
    let Some(architecture) = trace.architecture() else {
        let message = format!("{name}: byte {length}: the file is cut off inside its header");
        return (length < 8).then(|| rules::CUT.finding(message).in_file(path));
    };
    let is_whole = is_whole_buffer(architecture, length);
    let is_suspect = has_open_waves && !is_whole;
    let finding = match (is_suspect || length <= ALWAYS_SCANNED_BYTES).then(|| cut_packet(trace)).flatten() {
        Some(last) => {
            let rule = if is_whole { rules::POSSIBLY_CUT } else { rules::CUT };
            let offset = last.bit_offset / 8;
            rule.finding(format!("{name}: byte {offset}: the file is cut off inside a packet, at {length} bytes"))
        }
        None if is_suspect => rules::POSSIBLY_CUT.finding(format!(
            "{name}: byte {length}: the file seems cut off: waves are running, and no GPU writes this length"
        )),
        None => return None,
    };
    Some(finding.in_file(path))
}

/// Real captures come in units of 32 bytes; on gfx9 of 16, after a header that software adds.
fn is_whole_buffer(architecture: Architecture, length: u64) -> bool {
    match architecture {
        Architecture::Gfx9 => length % 16 == 8,
        _ => length.is_multiple_of(32),
    }
}

fn cut_packet(trace: &Trace<'_>) -> Option<Located> {
    let last = Reader::new(trace.reader().ok()?, Profile::default()).ok()?.last()?.ok()?;
    // gfx9 pads with zeros too, which it reads as `misc` packets.
    let is_padding = last.packet.kind() == Kind::Nop || last.packet.bits() == 0;
    (last.bits_present < last.packet.layout().bits && !is_padding).then_some(last)
}
