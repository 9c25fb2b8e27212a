//! The tables through which the records of a JSON file refer to text.

use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::object::SpooledArray;
use super::records::Record;
use crate::write::interner::Interner;
use crate::write::run::Run;
use crate::write::vocabulary;
use crate::{Event, Kind, Name};

pub(super) struct Strings {
    kinds: Vec<Kind>,
    operations: FxHashMap<(usize, Name), usize>,
    markers: SpooledArray,
    renames: SpooledArray,
    known_renames: Interner,
    instructions: SpooledArray,
    comments: SpooledArray,
    known_instructions: Interner,
}

impl Strings {
    pub(super) fn new(folder: &Path, run: &Run) -> Self {
        let kinds = &run.process.kinds;
        Self {
            kinds: if kinds.is_empty() { vocabulary::standard_kinds() } else { kinds.clone() },
            operations: FxHashMap::default(),
            markers: SpooledArray::new(folder),
            renames: SpooledArray::new(folder),
            known_renames: Interner::default(),
            instructions: SpooledArray::new(folder),
            comments: SpooledArray::new(folder),
            known_instructions: Interner::default(),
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
            operation: kind.zip(operation.as_ref()).map(|(kind, name)| self.operation(kind, name)),
            external_correlation: self.external_correlation(event)?,
            instruction: self.instruction(event)?,
        })
    }

    fn kind(&mut self, name: &Name) -> usize {
        self.kinds.iter().position(|kind| kind.name == *name).unwrap_or_else(|| {
            self.kinds.push(Kind { name: name.clone(), operations: Vec::new() });
            self.kinds.len() - 1
        })
    }

    fn operation(&mut self, kind: usize, name: &Name) -> usize {
        let operations = &mut self.kinds[kind].operations;
        *self.operations.entry((kind, name.clone())).or_insert_with(|| {
            // Only the head of the list can have come with the process, unknown to the map.
            operations.iter().take(1024).position(|known| known == name).unwrap_or_else(|| {
                operations.push(name.clone());
                operations.len() - 1
            })
        })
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
        let kinds = self.kinds.iter().map(|kind| {
            let operations: Vec<&str> = kind.operations.iter().map(Name::as_str).collect();
            json!({ "kind": *kind.name, "operations": operations })
        });
        let kinds: Value = kinds.collect();
        write!(output, r#""strings":{{"callback_records":[],"buffer_records":{kinds}"#)?;
        self.markers.write_after(r#","marker_api":"#, output)?;
        self.renames.write_after(r#","correlation_id":{"external":"#, output)?;
        self.instructions.write_after(r#"},"pc_sample_instructions":"#, output)?;
        self.comments.write_after(r#","pc_sample_comments":"#, output)?;
        output.write_all(b"}")
    }
}
