//! The corpus inside the program: `built-in/` links to the repository's fixtures and recordings.

use std::path::Path;
use std::{fs, io};

use include_dir::{Dir, include_dir};

/// What reports call it.
pub(crate) const NAME: &str = "(built-in)";
pub(super) const FIXTURES: &str = "fixtures";
pub(super) const RECORDINGS: &str = "recordings";

static CORPUS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/built-in");

pub(super) fn write(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    CORPUS.extract(folder)
}
