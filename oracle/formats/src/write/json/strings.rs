//! The tables through which the records of a JSON file refer to text.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde_json::json;

use super::object::{SpooledArray, write_array};
use super::records::Record;
use crate::write::interner::Interner;
use crate::write::run::Run;
use crate::write::{FileSet, vocabulary};
use crate::{Event, Kind, Name};

/// Past this, the numbers of operations are forgotten, and a name can get a second one.
const MAX_OPERATION_BYTES: usize = 1 << 20;
const BYTES_PER_OPERATION: usize = 96;

/// A kind, and the operations that the process's table lacks.
struct GrowingKind {
    known: Kind,
    added: SpooledArray,
    count: usize,
}

impl GrowingKind {
    fn new(known: Kind, folder: &Path) -> Self {
        Self { count: known.operations.len(), known, added: SpooledArray::new(folder) }
    }
}

pub(super) struct Strings {
    folder: PathBuf,
    kinds: Vec<GrowingKind>,
    operation_bytes: usize,
    operations: FxHashMap<(usize, Name), usize>,
    markers: SpooledArray,
    renames: SpooledArray,
    known_renames: Interner,
    instructions: SpooledArray,
    comments: SpooledArray,
    known_instructions: Interner,
}

impl Strings {
    pub(super) fn new(files: &FileSet, run: &Run) -> Self {
        let (folder, kinds) = (&files.folder, &run.process.kinds);
        let kinds = if kinds.is_empty() { vocabulary::standard_kinds() } else { kinds.clone() };
        Self {
            folder: folder.clone(),
            kinds: kinds.into_iter().map(|kind| GrowingKind::new(kind, folder)).collect(),
            operation_bytes: 0,
            operations: FxHashMap::default(),
            markers: SpooledArray::new(folder),
            renames: SpooledArray::new(folder),
            known_renames: files.interner(),
            instructions: SpooledArray::new(folder),
            comments: SpooledArray::new(folder),
            known_instructions: files.interner(),
        }
    }

    /// Enters the texts of `event`.
    pub(super) fn number<'a>(&mut self, event: &'a Event, run: &'a Run) -> io::Result<Record<'a>> {
        let has_kind = event.category.has_durations();
        let kind = event.kind.as_ref().filter(|_| has_kind).map(|kind| self.kind(kind));
        let operation = match (&event.text, event.correlation) {
            (Some(text), Some(key)) => {
                self.markers.push(&json!({ "key": key, "value": **text }))?;
                &event.operation
            }
            // A marker's text is found by its correlation id; without one it has to be the name.
            (Some(_), None) => &event.text,
            (None, _) => &event.operation,
        };
        Ok(Record {
            event,
            run,
            kind,
            operation: kind
                .zip(operation.as_ref())
                .map(|(kind, name)| self.operation(kind, name))
                .transpose()?,
            external_correlation: self.external_correlation(event)?,
            instruction: self.instruction(event)?,
        })
    }

    fn kind(&mut self, name: &Name) -> usize {
        self.kinds.iter().position(|kind| kind.known.name == *name).unwrap_or_else(|| {
            let kind = Kind { name: name.clone(), operations: Vec::new() };
            self.kinds.push(GrowingKind::new(kind, &self.folder));
            self.kinds.len() - 1
        })
    }

    fn operation(&mut self, kind: usize, name: &Name) -> io::Result<usize> {
        let key = (kind, name.clone());
        if let Some(number) = self.operations.get(&key) {
            return Ok(*number);
        }
        let GrowingKind { known, added, count } = &mut self.kinds[kind];
        // A longer list is one of markers, which is not worth searching.
        let listed = known.operations.iter().take(1024).position(|known| known == name);
        let number = listed.unwrap_or(*count);
        if listed.is_none() {
            added.push(&name.as_str())?;
            *count += 1;
        }
        self.operation_bytes += name.len() + BYTES_PER_OPERATION;
        if self.operation_bytes > MAX_OPERATION_BYTES {
            (self.operations, self.operation_bytes) = Default::default();
        }
        self.operations.insert(key, number);
        Ok(number)
    }

    /// The key of a kernel's new name.
    fn external_correlation(&mut self, event: &Event) -> io::Result<Option<u64>> {
        let Some(rename) = &event.rename else { return Ok(event.external_correlation) };
        let key = event.external_correlation.filter(|key| *key != 0);
        // Like rocprofv3's, a key of our own is a hash; 53 bits are safe in every JSON parser.
        let key = key.unwrap_or(rename.digest() >> 11);
        if self.known_renames.intern(&key.to_ne_bytes()).1 {
            self.renames.push(&json!({ "key": key, "value": **rename }))?;
        }
        Ok(Some(key))
    }

    fn instruction(&mut self, event: &Event) -> io::Result<Option<u64>> {
        let Some(sample) = &event.pc_sample else { return Ok(None) };
        let Some(text) = sample.instruction.as_deref() else { return Ok(None) };
        let comment = sample.comment.as_deref().unwrap_or_default();
        let (index, is_new) = self.known_instructions.intern([text, comment].join("\0").as_bytes());
        if is_new {
            self.instructions.push(&text)?;
            self.comments.push(&comment)?;
        }
        Ok(Some(index))
    }

    /// Writes the member `strings`.
    pub(super) fn write(self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(br#""strings":{"callback_records":[],"buffer_records":"#)?;
        write_array(output, self.kinds, |output, GrowingKind { known, added, .. }| {
            write!(output, r#"{{"kind":{},"operations":"#, json!(*known.name))?;
            added.write_with_head(
                &Vec::from_iter(known.operations.iter().map(Name::as_str)),
                output,
            )?;
            output.write_all(b"}")
        })?;
        self.markers.write_after(r#","marker_api":"#, output)?;
        self.renames.write_after(r#","correlation_id":{"external":"#, output)?;
        self.instructions.write_after(r#"},"pc_sample_instructions":"#, output)?;
        self.comments.write_after(r#","pc_sample_comments":"#, output)?;
        output.write_all(b"}")
    }
}
