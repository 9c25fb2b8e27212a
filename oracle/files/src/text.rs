//! The one place where bytes become text.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// `bytes` as UTF-8 without a byte-order mark. Bytes that are not UTF-8 pass through, for the
/// readers of runs, to which they are a finding.
pub fn utf8_reader(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The text of `bytes`, with U+FFFD for what is not text.
pub fn text(bytes: &[u8]) -> String {
    let mut utf8 = Vec::with_capacity(bytes.len());
    utf8_reader(bytes).read_to_end(&mut utf8).expect("a slice can be read");
    String::from_utf8_lossy(&utf8).into_owned()
}

/// The [`text`] of a file of at most `limit` bytes, gzipped or not.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    Ok(text(&crate::read_limited(path, limit)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_the_same_however_an_editor_saved_it() {
        for bytes in [&b"a\xc3\xa9"[..], b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0"] {
            assert_eq!(text(bytes), "aé");
        }
        assert_eq!(text(b"a\xe9"), "a\u{fffd}");
    }
}
