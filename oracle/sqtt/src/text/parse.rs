//! Text to bytes.

use std::io::{self, BufRead, Read, Write};

use rocprof_oracle_records::Listing;

use super::{NO_ARCHITECTURE, SIGNATURE, VERSION};
use crate::Architecture;
use crate::error::find_by_name;
use crate::packet::{Encoder, Layout, Packet};

const MAX_LINE_BYTES: u64 = 1 << 20;
/// Four times rocprofv3's largest buffer.
const MAX_STREAMED_BYTES: u64 = 8 << 30;
const MAX_BYTES_IN_MEMORY: u64 = 64 << 20;

/// Why a text could not be assembled.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The text is at fault.
    #[error("line {line}: {cause}")]
    Syntax {
        /// The line, from 1.
        line: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What a text holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assembled {
    /// The trace.
    pub bytes: Vec<u8>,
    /// Its `code` lines.
    pub listing: Listing,
}

/// Assembles a trace of at most 64 MiB in memory.
pub fn assemble(text: &str) -> Result<Assembled, TextError> {
    let mut bytes = Vec::new();
    let listing = Assembler::new(&mut bytes, MAX_BYTES_IN_MEMORY).run(text.as_bytes())?;
    Ok(Assembled { bytes, listing })
}

/// Assembles a trace of at most 8 GiB into `trace`, and returns the `code` lines.
pub fn assemble_into(text: impl BufRead, trace: &mut dyn Write) -> Result<Listing, TextError> {
    Assembler::new(trace, MAX_STREAMED_BYTES).run(text)
}

struct Assembler<'a> {
    trace: &'a mut dyn Write,
    max_bytes: u64,
    nibbles: u64,
    encoder: Encoder,
    listing: Listing,
    /// The packets that may be named, once the first line has said which.
    layouts: Option<Vec<&'static Layout>>,
}

impl<'a> Assembler<'a> {
    fn new(trace: &'a mut dyn Write, max_bytes: u64) -> Self {
        let (encoder, listing) = Default::default();
        Self { trace, max_bytes, nibbles: 0, encoder, listing, layouts: None }
    }

    fn run(mut self, mut text: impl BufRead) -> Result<Listing, TextError> {
        let (mut bytes, mut line) = (Vec::new(), 0);
        while text.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            line += 1;
            let repeated = self.line(&bytes).map_err(|cause| TextError::Syntax { line, cause })?;
            if let Some((packet, count)) = repeated {
                for index in 1..=count {
                    self.encoder.push(packet);
                    if index % 4096 == 0 {
                        self.trace.write_all(&self.encoder.take_bytes())?;
                    }
                }
            }
            self.trace.write_all(&self.encoder.take_bytes())?;
            bytes.clear();
        }
        if self.layouts.is_none() {
            return Err(TextError::Syntax { line: line.max(1), cause: expected_first_line() });
        }
        self.trace.write_all(&self.encoder.finish())?;
        Ok(self.listing)
    }

    /// Takes one line, and returns the packet that it asks for and how often.
    fn line(&mut self, bytes: &[u8]) -> Result<Option<(Packet, u64)>, String> {
        if bytes.len() as u64 == MAX_LINE_BYTES {
            return Err(format!("longer than the limit of {MAX_LINE_BYTES} bytes"));
        }
        let line = str::from_utf8(bytes).map_err(|_| "not UTF-8 text; is this a binary trace?")?;
        let line = line.split_once('#').map_or(line, |(code, _comment)| code).trim();
        let mut words = line
            .split_whitespace()
            .skip_while(|word| word.starts_with('@') || word.starts_with("t="));
        match (words.next(), &self.layouts) {
            (None, _) => {}
            (Some(first), None) => self.layouts = Some(first_line(first, words)?),
            (Some("code"), _) => {
                let (_, entry) = line.split_once("code").unwrap_or_default();
                self.listing.add_line(entry.trim_start())?;
            }
            (Some("raw"), _) => {
                for digit in words.flat_map(str::chars) {
                    let nibble = digit.to_digit(16);
                    let nibble = nibble.ok_or_else(|| format!("{digit:?} is not a hex digit"))?;
                    self.reserve(1)?;
                    self.encoder.push_nibbles(nibble.into(), 1);
                }
            }
            (Some(_), Some(layouts)) if layouts.is_empty() => {
                return Err("without an architecture only `raw` lines can be assembled".into());
            }
            (Some(name), Some(layouts)) => {
                let layout = find_by_name("packet", name, layouts, |layout| layout.kind.name());
                let (packet, count) = packet(layout.map_err(|error| error.to_string())?, words)?;
                self.reserve(count.saturating_mul((packet.layout().bits / 4).into()))?;
                return Ok(Some((packet, count)));
            }
        }
        Ok(None)
    }

    fn reserve(&mut self, nibbles: u64) -> Result<(), String> {
        self.nibbles = self.nibbles.saturating_add(nibbles);
        if self.nibbles > 2 * self.max_bytes {
            return Err(format!("the trace would pass the limit of {} bytes", self.max_bytes));
        }
        Ok(())
    }
}

fn expected_first_line() -> String {
    format!("expected a first line such as `{SIGNATURE} {VERSION} gfx12`")
}

fn first_line<'a>(
    first: &str,
    mut words: impl Iterator<Item = &'a str>,
) -> Result<Vec<&'static Layout>, String> {
    let (SIGNATURE, Some(version), Some(name), None) =
        (first, words.next(), words.next(), words.next())
    else {
        return Err(expected_first_line());
    };
    if version.parse() != Ok(VERSION) {
        return Err(format!("this is version {version:.20} of the form; {VERSION} can be read"));
    }
    if name == NO_ARCHITECTURE {
        return Ok(Vec::new());
    }
    let architecture = name.parse::<Architecture>().map_err(|error| error.to_string())?;
    Ok(Layout::all(architecture).collect())
}

fn packet<'a>(
    layout: &'static Layout,
    settings: impl Iterator<Item = &'a str>,
) -> Result<(Packet, u64), String> {
    let (mut packet, mut count, mut seen) = (Packet::from_bits(layout, 0), 1, Vec::new());
    for setting in settings {
        let (name, value) = setting
            .split_once('=')
            .and_then(|(name, value)| Some((name, number(value)?)))
            .ok_or_else(|| format!("expected name=number, found `{setting:.40}`"))?;
        if seen.contains(&name) {
            return Err(format!("`{name}` is given twice"));
        }
        seen.push(name);
        match name {
            "repeat" => count = value.try_into().unwrap_or(u64::MAX),
            "unnamed" if value & !layout.unnamed_bits() != 0 => {
                return Err(format!("`unnamed` may set only bits {:#x}", layout.unnamed_bits()));
            }
            "unnamed" => packet = Packet::from_bits(layout, packet.bits() | value),
            _ => {
                let (field, bits) = find_by_name("field", name, layout.fields, |(f, _)| f.name())
                    .map_err(|error| error.to_string())?;
                if value > bits.max().into() {
                    return Err(format!("`{name}` holds at most {}, not {value}", bits.max()));
                }
                packet = packet.with(field, value as u64);
            }
        }
    }
    Ok((packet, count))
}

fn number(text: &str) -> Option<u128> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (text, 10),
    };
    u128::from_str_radix(digits, radix).ok()
}
