//! Bytes to text.

use std::io::{self, Read, Write};

use rocprof_oracle_records::Listing;

use super::{NO_ARCHITECTURE, SIGNATURE, VERSION};
use crate::architecture::HEADER_BYTES;
use crate::packet::{Kind, Layout, Located, Reader};
use crate::{Architecture, Behaviours, Profile};

const RAW_BYTES_PER_LINE: u64 = 32;

/// Writes `listing` and every packet of `trace`, with times as `profile` counts them.
pub fn print(
    trace: impl Read,
    listing: &Listing,
    profile: Profile,
    out: &mut dyn Write,
) -> io::Result<()> {
    print_with(trace, listing, profile.into(), out)
}

/// As [`print()`], with any switches.
pub fn print_with(
    mut trace: impl Read,
    listing: &Listing,
    behaviours: Behaviours,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut header = Vec::new();
    trace.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut header)?;
    let architecture = Architecture::detect(&header);
    let name = architecture.map_or(NO_ARCHITECTURE, Architecture::name);
    writeln!(out, "{SIGNATURE} {VERSION} {name}")?;
    for line in listing.to_string().lines() {
        writeln!(out, "code {line}")?;
    }
    let trace = header.chain(trace);
    match architecture {
        Some(_) => print_packets(
            Reader::with_behaviours(trace, behaviours).map_err(io::Error::other)?,
            out,
        ),
        None => print_raw(trace, out),
    }
}

/// The same for a trace in memory, with the default profile's times.
pub fn to_string(trace: &[u8], listing: &Listing) -> String {
    let mut text = Vec::new();
    if let Err(error) = print(trace, listing, Profile::default(), &mut text) {
        // Memory cannot fail to be read, so this is a stated limit: keep the text from assembling.
        text.extend_from_slice(format!("error {error}\n").as_bytes());
    }
    String::from_utf8_lossy(&text).into_owned()
}

fn print_packets(reader: Reader<'_>, out: &mut dyn Write) -> io::Result<()> {
    let architecture = reader.architecture();
    let mut packets = reader.peekable();
    while let Some(located) = packets.next().transpose().map_err(io::Error::other)? {
        let Located { packet, bit_offset, bits_present, time } = located;
        let half = if bit_offset % 8 == 0 { "" } else { ".5" };
        write!(out, "@{}{half} t={time} ", bit_offset / 8)?;
        let is_cut = bits_present < packet.layout().bits;
        if is_cut || Layout::of(architecture, packet.kind()) != Some(packet.layout()) {
            out.write_all(b"raw ")?;
            for shift in (0..bits_present).step_by(4) {
                write!(out, "{:x}", packet.bits() >> shift & 0xf)?;
            }
            let why = match packet.kind() {
                _ if is_cut => "cut off: ",
                Kind::Unknown => "",
                _ => "under another tag: ",
            };
            writeln!(out, "  # {why}{packet}")?;
            continue;
        }
        // A buffer can end in gigabytes of zeros.
        let repeats = |next: &Result<Located, _>| {
            next.as_ref().is_ok_and(|next| {
                packet.bits() == 0 && (next.packet, next.bits_present) == (packet, bits_present)
            })
        };
        match std::iter::from_fn(|| packets.next_if(repeats)).count() {
            0 => writeln!(out, "{packet}")?,
            more => writeln!(out, "{packet} repeat={}", more + 1)?,
        }
    }
    Ok(())
}

fn print_raw(mut trace: impl Read, out: &mut dyn Write) -> io::Result<()> {
    let (mut line, mut offset) = (Vec::new(), 0);
    while trace.by_ref().take(RAW_BYTES_PER_LINE).read_to_end(&mut line)? > 0 {
        write!(out, "@{offset} raw ")?;
        offset += line.len();
        for byte in line.drain(..) {
            write!(out, "{:02x}", byte.rotate_left(4))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
