//! Packets, the decoder and packet text.

use std::io::{self, Read};

use rocprof_oracle_records::{Listing, Records};
use rocprof_oracle_sqtt::text::{self, Assembled};
use rocprof_oracle_sqtt::{Architecture, Decoder, Profile};

use crate::{Target, fixtures, joined, split};

pub(crate) const PACKETS: Target = Target {
    name: "packets",
    run: packets,
    inputs: || assembled_fixtures().map(|fixture| fixture.bytes).collect(),
};
pub(crate) const DECODER: Target = Target { name: "decoder", run: decoder, inputs: decoder_inputs };
pub(crate) const PACKET_TEXT: Target =
    Target { name: "packet-text", run: packet_text, inputs: || fixtures("traces", ".sqtt") };

/// `repeat=` can ask for gigabytes, which would leave no time for other inputs.
const MAX_ASSEMBLED_BYTES: usize = 16 << 10;

fn assembled_fixtures() -> impl Iterator<Item = Assembled> {
    let assemble = |source: Vec<u8>| text::assemble(&String::from_utf8_lossy(&source));
    fixtures("traces", ".sqtt").into_iter().map(assemble).map(|one| one.expect("a sound fixture"))
}

/// Any bytes, printed as text, assemble to the same bytes.
fn packets(trace: &[u8]) -> bool {
    let printed = text::to_string(trace, &Listing::default());
    assert_eq!(text::assemble(&printed).expect("printed text assembles").bytes, trace);
    Architecture::detect(trace).is_some()
}

fn packet_text(source: &[u8]) -> bool {
    text::assemble_into(source, &mut &mut [0; MAX_ASSEMBLED_BYTES][..]).is_ok()
}

/// The profile's place in the list, the listing, and the trace.
fn decoder_inputs() -> Vec<Vec<u8>> {
    let input = |Assembled { bytes, listing, .. }| {
        let profile = Architecture::detect(&bytes).map(Profile::default_for);
        let place = Profile::ALL.iter().position(|&known| Some(known) == profile).unwrap_or(0);
        [vec![place as u8], joined(&[listing.to_string().into_bytes(), bytes])].concat()
    };
    assembled_fixtures().map(input).collect()
}

/// A trace decodes the same from memory as from a reader that gives it in pieces.
fn decoder(input: &[u8]) -> bool {
    let Some((&place, rest)) = input.split_first() else { return false };
    let profile = Profile::ALL[usize::from(place) % Profile::ALL.len()];
    let (code, trace) = split(rest);
    let mut listing = Listing::default();
    String::from_utf8_lossy(code).lines().for_each(|line| _ = listing.add_line(line));

    let (mut whole, mut streamed) = (Records::default(), Records::default());
    let outcome = Decoder::new(profile, &listing).decode(trace, &mut whole);
    _ = Decoder::new(profile, &listing).decode_reader(Trickle(trace), &mut streamed);
    assert_eq!(whole, streamed);
    outcome.is_ok() && !trace.is_empty()
}

/// Gives so few bytes at a time that packets straddle the reads.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(37).read(buffer)
    }
}
