//! The code that a trace enters, as a listing that needs no disassembler.

use std::io;
use std::ops::Range;
use std::path::Path;

use rocprof_oracle_files::first_bytes;
use rocprof_oracle_records::{Batch, Isa, Listing, Pc};
use rocprof_oracle_sqtt::{Architecture, Decoder, Profile};

use crate::{Program, UsedCode};

const WORD_BYTES: u64 = 4;

impl Program {
    /// Every function that the trace at `path` enters, whole, since a faulty decoder may ask for
    /// instructions that never ran. See [`findings`](Self::findings) for what could not be read.
    pub fn entered_code(&self, path: &Path) -> io::Result<Listing> {
        let architecture = Architecture::detect(&first_bytes(rocprof_oracle_files::open(path)?)?);
        let usual = architecture.map(Profile::default_for).unwrap_or_default();
        let used = UsedCode::of(self);
        // Releases differ in the markers that they honour, and so in the code that they enter.
        for profile in [Profile::ALL[0], usual, Profile::ALL[Profile::ALL.len() - 1]] {
            let trace = rocprof_oracle_files::open(path)?;
            let result = Decoder::new(profile, &used).decode_reader(trace, &mut |_: Batch<'_>| {});
            if profile == usual {
                result.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
            }
        }
        let used = used.so_far();
        let (mut listing, mut listed) = (used.clone(), (0, 0..0));
        for (pc, ..) in used.iter() {
            if (listed.0 != pc.code_object || !listed.1.contains(&pc.address))
                && let Some(addresses) = self.code_around(pc)
            {
                self.list(pc.code_object, addresses.clone(), &mut listing);
                listed = (pc.code_object, addresses);
            }
        }
        Ok(listing)
    }

    fn list(&self, id: u64, addresses: Range<u64>, listing: &mut Listing) {
        for pc in addresses.step_by(WORD_BYTES as usize).map(|address| Pc::new(id, address)) {
            if let Some(instruction) = self.instruction_at(pc) {
                listing.insert(pc, instruction.size, instruction.text);
            }
        }
    }
}
