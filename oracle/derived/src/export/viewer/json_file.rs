//! JSON files whose long lists are written as their items come.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

pub(super) fn write(path: &Path, contents: &impl Serialize) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    serde_json::to_writer(&mut file, contents)?;
    file.flush()
}

/// A file that holds one object. Keys are the writer's own, and need no escaping.
pub(super) struct JsonFile {
    out: BufWriter<File>,
    /// Whether the innermost open object has a member.
    has_member: bool,
    /// The key of the list that is open.
    list: Option<String>,
}

impl JsonFile {
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        let mut out = BufWriter::new(File::create(path)?);
        out.write_all(b"{")?;
        Ok(Self { out, has_member: false, list: None })
    }

    /// Adds to the list under `key`, whose items must come together.
    pub(super) fn push(&mut self, key: &str, item: &(impl Serialize + ?Sized)) -> io::Result<()> {
        if self.list.as_deref() == Some(key) {
            self.out.write_all(b",")?;
        } else {
            self.start_member(key)?;
            self.out.write_all(b"[")?;
            self.list = Some(key.to_owned());
        }
        Ok(serde_json::to_writer(&mut self.out, item)?)
    }

    pub(super) fn insert(
        &mut self,
        key: &str,
        value: &(impl Serialize + ?Sized),
    ) -> io::Result<()> {
        self.start_member(key)?;
        Ok(serde_json::to_writer(&mut self.out, value)?)
    }

    /// Adds an object under `key`, whose members `fill` writes.
    pub(super) fn insert_object(
        &mut self,
        key: &str,
        fill: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.start_member(key)?;
        self.out.write_all(b"{")?;
        self.has_member = false;
        fill(self)?;
        self.has_member = true;
        self.end_object()
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.end_object()?;
        self.out.flush()
    }

    fn start_member(&mut self, key: &str) -> io::Result<()> {
        self.end_list()?;
        let separator = if std::mem::replace(&mut self.has_member, true) { "," } else { "" };
        write!(self.out, "{separator}\"{key}\":")
    }

    fn end_object(&mut self) -> io::Result<()> {
        self.end_list()?;
        self.out.write_all(b"}")
    }

    fn end_list(&mut self) -> io::Result<()> {
        self.list.take().map_or(Ok(()), |_| self.out.write_all(b"]"))
    }
}
