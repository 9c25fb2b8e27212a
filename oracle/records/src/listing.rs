//! The `isa.txt` format: `<code object id> <address> <size> <text>`, one instruction a line.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Isa, IsaInstruction, Pc};

/// A program held in memory. It parses from, and displays as, the text of an `isa.txt`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// Size and text by code object and address.
    instructions: BTreeMap<(u64, u64), (u64, String)>,
}

/// Why a listing could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ListingError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: String,
}

impl Listing {
    /// Puts an instruction at `pc`, in place of any that was there.
    pub fn insert(&mut self, pc: Pc, size: u64, text: impl Into<String>) {
        self.instructions.insert((pc.code_object, pc.address), (size, text.into()));
    }

    /// How many instructions it holds.
    pub fn len(&self) -> usize {
        self.instructions.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.instructions.is_empty()
    }

    /// Place, size and text of each instruction, by code object and address.
    pub fn iter(&self) -> impl Iterator<Item = (Pc, u64, &str)> {
        (self.instructions.iter())
            .map(|(&(id, address), (size, text))| (Pc::new(id, address), *size, text.as_str()))
    }

    /// Adds one line of the text form, or says what is wrong with it.
    pub fn add_line(&mut self, mut line: &str) -> Result<(), String> {
        let mut number = |what: &str| {
            let (word, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            line = rest.trim_start();
            word.parse::<u64>()
                .map_err(|_| format!("expected the {what} in decimal, found `{word:.40}`"))
        };
        let pc = Pc::new(number("code object id")?, number("address")?);
        let size = number("size")?;
        if size == 0 {
            return Err("the size is 0".into());
        }
        if line.is_empty() {
            return Err("the instruction text is missing".into());
        }
        if self.instruction_at(pc).is_some_and(|known| known.size != size || known.text != line) {
            return Err(format!("an earlier line has another instruction at {pc}"));
        }
        self.insert(pc, size, line);
        Ok(())
    }
}

impl FromStr for Listing {
    type Err = ListingError;

    fn from_str(text: &str) -> Result<Self, ListingError> {
        let mut listing = Self::default();
        for (index, line) in text.lines().enumerate() {
            let line = line.trim();
            if !line.is_empty() && !line.starts_with('#') {
                listing.add_line(line).map_err(|cause| ListingError { line: index + 1, cause })?;
            }
        }
        Ok(listing)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|(pc, size, text)| {
            writeln!(f, "{} {} {size} {text}", pc.code_object, pc.address)
        })
    }
}

impl Isa for Listing {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let (size, text) = self.instructions.get(&(pc.code_object, pc.address))?;
        Some(IsaInstruction { text: Cow::Borrowed(text), size: *size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_listing_saved_on_windows() {
        let listing: Listing =
            "# kernel\r\n2 256 4 s_branch 65535\r\n\r\n0\t8  8 v_nop\r\n".parse().unwrap();
        assert_eq!(listing.to_string(), "0 8 8 v_nop\n2 256 4 s_branch 65535\n");
        assert_eq!(listing.instruction_at(Pc::new(2, 260)), None);
    }

    #[test]
    fn names_the_line_and_the_cause() {
        for (text, message) in [
            ("0 4 4 s_nop\n0 0x8 4 s_nop", "line 2: expected the address in decimal, found `0x8`"),
            ("0 4 0 s_nop", "line 1: the size is 0"),
            ("0 4 4", "line 1: the instruction text is missing"),
            (
                "0 4 4 s_nop\n0 4 4 v_nop",
                "line 2: an earlier line has another instruction at 0:0x4",
            ),
        ] {
            assert_eq!(text.parse::<Listing>().unwrap_err().to_string(), message);
        }
    }
}
