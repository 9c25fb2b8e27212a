//! JSON objects written field by field, and arrays that wait on disk.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

/// An object that is being written. Keys are plain words.
pub(super) struct Object<'a>(&'a mut Vec<u8>);

impl Object<'_> {
    /// Appends to `bytes` the object that `fill` describes.
    pub(super) fn write(bytes: &mut Vec<u8>, fill: impl FnOnce(&mut Object)) {
        bytes.push(b'{');
        fill(&mut Object(bytes));
        bytes.push(b'}');
    }

    fn key(&mut self, key: &str) {
        if self.0.last() != Some(&b'{') {
            self.0.push(b',');
        }
        for part in ["\"", key, "\":"] {
            self.0.extend_from_slice(part.as_bytes());
        }
    }

    /// Adds the field, if there is a value.
    pub(super) fn field(&mut self, key: &str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.key(key);
            serde_json::to_writer(&mut *self.0, &value).expect("plain data goes into memory");
        }
    }

    /// Adds `{"handle": handle}`, if there is one.
    pub(super) fn handle(&mut self, key: &str, handle: Option<u64>) {
        if handle.is_some() {
            self.object(key, |object| object.field("handle", handle));
        }
    }

    pub(super) fn object(&mut self, key: &str, fill: impl FnOnce(&mut Object)) {
        self.key(key);
        Self::write(self.0, fill);
    }

    pub(super) fn array<T>(&mut self, key: &str, items: &[T], fill: impl Fn(&mut Object, &T)) {
        self.key(key);
        self.0.push(b'[');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.0.push(b',');
            }
            Self::write(self.0, |object| fill(object, item));
        }
        self.0.push(b']');
    }
}

/// Writes an array whose items `write` writes.
pub(super) fn write_array<W: Write, T>(
    output: &mut W,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    output.write_all(b"[")?;
    for (index, item) in items.into_iter().enumerate() {
        output.write_all(if index == 0 { b"" } else { b"," })?;
        write(output, item)?;
    }
    output.write_all(b"]")
}

/// An array of any length, kept in a nameless file until its place in the document is reached.
pub(super) struct SpooledArray {
    folder: PathBuf,
    items: Option<BufWriter<File>>,
}

impl SpooledArray {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), items: None }
    }

    pub(super) fn push_json(&mut self, item: &[u8]) -> io::Result<()> {
        match &mut self.items {
            Some(items) => items.write_all(b",").and_then(|()| items.write_all(item)),
            None => {
                let file = tempfile::tempfile_in(&self.folder)?;
                self.items.insert(BufWriter::with_capacity(1 << 16, file)).write_all(item)
            }
        }
    }

    pub(super) fn push(&mut self, item: &impl Serialize) -> io::Result<()> {
        self.push_json(&serde_json::to_vec(item)?)
    }

    /// Writes `before`, then the array.
    pub(super) fn write_after(self, before: &str, output: &mut impl Write) -> io::Result<()> {
        output.write_all(before.as_bytes())?;
        self.write_with_head(&[], output)
    }

    /// Writes one array of `head` and the items.
    pub(super) fn write_with_head(self, head: &[&str], output: &mut impl Write) -> io::Result<()> {
        output.write_all(serde_json::to_string(head)?.trim_end_matches(']').as_bytes())?;
        if let Some(items) = self.items {
            output.write_all(if head.is_empty() { b"" } else { b"," })?;
            let mut file = items.into_inner().map_err(io::IntoInnerError::into_error)?;
            file.rewind()?;
            io::copy(&mut file, output)?;
        }
        output.write_all(b"]")
    }
}
