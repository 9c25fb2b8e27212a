//! The reader of `results.json`.

mod arguments;
mod details;
mod entries;
mod hardware;
mod record;
mod scanner;
mod schema;
mod summary;
mod tables;

use std::collections::BTreeSet;
use std::path::Path;

use record::Record;
use scanner::Scanner;
pub(super) use schema::{agent_handle, agent_properties};
use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::Value;
use tables::{TABLE_KEYS, Tables};

use super::Output;
use crate::id_table::IdTable;
use crate::model::{
    Category, Event, FaultKind, Faults, HostFunction, Position, Properties, Step, Writer,
};

const ROOT_KEY: &str = "rocprofiler-sdk-tool";

/// Whether the first key of the file is rocprofv3's.
pub(super) fn is_rocprofv3(path: &Path) -> bool {
    let faults = &mut Faults::new(path);
    let mut first_key = || -> Step<Option<String>> {
        let mut scanner = Scanner::open(path, faults)?;
        let mut root = scanner.object(faults)?;
        scanner.key(&mut root, faults)
    };
    first_key().is_ok_and(|key| key.as_deref() == Some(ROOT_KEY))
}

/// Whether it is the file of `--output-config`, whose one process has only `metadata`.
pub(super) fn is_configuration(path: &Path) -> bool {
    let faults = &mut Faults::new(path);
    let mut scan = || -> Step<bool> {
        let mut scanner = Scanner::open(path, faults)?;
        let mut root = scanner.object(faults)?;
        scanner.key(&mut root, faults)?;
        let mut processes = scanner.array(faults)?;
        scanner.next(&mut processes, faults)?;
        let mut keys = scanner.object(faults)?;
        if scanner.key(&mut keys, faults)?.as_deref() != Some("metadata") {
            return Ok(false);
        }
        scanner.skip(faults)?;
        Ok(scanner.key(&mut keys, faults)?.is_none()
            && !scanner.next(&mut processes, faults)?
            && scanner.key(&mut root, faults)?.is_none())
    };
    scan().unwrap_or(false)
}

/// Whether the file is sound JSON that lacks rocprofv3's key.
pub(super) fn is_other_document(path: &Path) -> bool {
    let faults = &mut Faults::new(path);
    let mut scan = || -> Step<bool> {
        let mut scanner = Scanner::open(path, faults)?;
        if scanner.peek(faults)? == Some(b'[') {
            return Ok(true);
        }
        let mut root = scanner.object(faults)?;
        while let Some(key) = scanner.key(&mut root, faults)? {
            if key == ROOT_KEY {
                return Ok(false);
            }
            scanner.skip(faults)?;
        }
        Ok(true)
    };
    scan().unwrap_or(false)
}

pub(super) fn read(path: &Path, output: &mut Output<'_>) -> Step {
    let mut scanner = Scanner::open(path, &mut output.faults)?;
    let foreign = |faults: &mut Faults| {
        let cause = format_args!("not rocprofv3's JSON, which is an object with {ROOT_KEY:?}");
        faults.stop(FaultKind::Foreign, Position::Byte(0), cause)
    };
    if scanner.peek(&mut output.faults)? != Some(b'{') {
        return Err(foreign(&mut output.faults));
    }
    let mut root = scanner.object(&mut output.faults)?;
    while let Some(key) = scanner.key(&mut root, &mut output.faults)? {
        if key == ROOT_KEY {
            output.contents.writer = Some(Writer::Direct);
            read_processes(path, &mut scanner, output)?;
        } else {
            output.unknown(format!("key {key}"));
            scanner.skip(&mut output.faults)?;
        }
    }
    if output.contents.writer.is_none() {
        return Err(foreign(&mut output.faults));
    }
    match scanner.peek(&mut output.faults)? {
        None => Ok(()),
        Some(_) => Err(scanner.unexpected("the end of the file", &mut output.faults)),
    }
}

fn read_processes(path: &Path, scanner: &mut Scanner, output: &mut Output<'_>) -> Step {
    let mut follower = Follower { path, scanner: None };
    // Scripts often unwrap the array of one process.
    if scanner.peek(&mut output.faults)? == Some(b'{') {
        return read_process(scanner, &mut follower, output);
    }
    let mut processes = scanner.array(&mut output.faults)?;
    while scanner.next(&mut processes, &mut output.faults)? {
        read_process(scanner, &mut follower, output)?;
    }
    Ok(())
}

/// A second pass over the file, for records that precede their tables, as after `jq --sort-keys`.
struct Follower<'a> {
    path: &'a Path,
    scanner: Option<Scanner>,
}

impl Follower<'_> {
    fn read(&mut self, offset: u64, tables: &Tables, output: &mut Output<'_>) -> Step {
        // The first pass has reported the faults in the text that is skipped.
        let skipped = &mut Faults::new(self.path);
        let scanner = match &mut self.scanner {
            Some(scanner) => scanner,
            none => none.insert(Scanner::open(self.path, skipped)?),
        };
        scanner.advance_to(offset, skipped)?;
        read_categories(scanner, tables, output)
    }
}

fn read_process(
    scanner: &mut Scanner,
    follower: &mut Follower<'_>,
    output: &mut Output<'_>,
) -> Step {
    let mut state = ProcessState::default();
    let first_statistic = output.contents.statistics.len();
    let outcome = state.read_keys(scanner, output);
    if !state.is_published {
        state.tables.publish(output);
    }
    if let Some(process) = output.contents.processes.last_mut() {
        process.host_functions = Some(state.host_functions.into());
    }
    for statistic in &mut output.contents.statistics[first_statistic..] {
        statistic.pid = state.tables.pid;
    }
    outcome?;
    state.postponed.iter().try_for_each(|&offset| follower.read(offset, &state.tables, output))
}

#[derive(Default)]
struct ProcessState {
    tables: Tables,
    tables_read: BTreeSet<String>,
    is_published: bool,
    /// The offsets of records that came before a table.
    postponed: Vec<u64>,
    host_functions: IdTable<HostFunction>,
}

impl ProcessState {
    fn read_keys(&mut self, scanner: &mut Scanner, output: &mut Output<'_>) -> Step {
        let mut keys = scanner.object(&mut output.faults)?;
        while let Some(key) = scanner.key(&mut keys, &mut output.faults)? {
            match key.as_str() {
                "buffer_records" | "callback_records" if self.is_published => {
                    read_categories(scanner, &self.tables, output)?;
                }
                "buffer_records" | "callback_records" => {
                    self.postponed.push(scanner.offset());
                    scanner.skip(&mut output.faults)?;
                }
                "summary" => summary::read(scanner, output)?,
                "host_functions" => self.read_host_functions(&key, scanner, output)?,
                _ if TABLE_KEYS.contains(&key.as_str()) => self.read_table(key, scanner, output)?,
                _ => {
                    output.unknown(format!("key {key}"));
                    scanner.skip(&mut output.faults)?;
                }
            }
        }
        Ok(())
    }

    fn read_host_functions(
        &mut self,
        key: &str,
        scanner: &mut Scanner,
        output: &mut Output<'_>,
    ) -> Step {
        let budget = output.text_budget.clone();
        entries::read(key, scanner, output, |_, function: HostFunction| {
            // The table is indexed by id, and has blank entries for the ids that are not in use.
            if function.host_function_id != 0 {
                self.host_functions.insert(function.host_function_id, function, &budget);
            }
        })
    }

    fn read_table(&mut self, key: String, scanner: &mut Scanner, output: &mut Output<'_>) -> Step {
        if self.tables_read.contains(&key) {
            let cause = format_args!("the process has the key {key:?} twice");
            return Err(output.faults.stop(FaultKind::Corrupt, scanner.position(), cause));
        }
        self.tables.read(&key, scanner, output)?;
        self.tables_read.insert(key);
        if self.tables_read.len() == TABLE_KEYS.len() {
            self.tables.publish(output);
            self.is_published = true;
        }
        Ok(())
    }
}

fn read_categories(scanner: &mut Scanner, tables: &Tables, output: &mut Output<'_>) -> Step {
    let mut categories = scanner.object(&mut output.faults)?;
    while let Some(key) = scanner.key(&mut categories, &mut output.faults)? {
        let category = Category::from_name(&key);
        let is_array = scanner.peek(&mut output.faults)? == Some(b'[');
        if is_array || !matches!(category, Category::Other(_)) {
            read_records(category, scanner, tables, output)?;
        } else {
            output.unknown(format!("key {key}"));
            scanner.skip(&mut output.faults)?;
        }
    }
    Ok(())
}

fn read_records(
    category: Category,
    scanner: &mut Scanner,
    tables: &Tables,
    output: &mut Output<'_>,
) -> Step {
    let is_known = category.has_fixed_layout();
    output.declare(&category);
    let mut record = Record::new(Event::new(category.clone()), output.wants_arguments());
    let mut records = scanner.array(&mut output.faults)?;
    let mut has_columns = false;
    while scanner.next(&mut records, &mut output.faults)? {
        if !has_columns {
            has_columns = true;
            note_columns(category.as_str(), "", &scanner.preview(&mut output.faults)?, output);
        }
        let position = scanner.position();
        let parsed = scanner.parse(&mut output.faults, |parser| {
            record.clear();
            if is_known { record.deserialize(parser) } else { parse_unknown(&mut record, parser) }
        })?;
        if parsed.is_some() {
            record.event.position = position;
            tables.resolve(&mut record, &mut output.faults);
            for key in record.details.unknown.drain(..).filter(|_| is_known) {
                output.unknown(format!("key {category}.{key}"));
            }
            output.arguments(&record.event, record.arguments);
            output.event(&record.event)?;
        }
    }
    Ok(())
}

/// A new category may give an old key a new meaning. Only that key is then passed over.
fn parse_unknown(record: &mut Record, parser: &mut scanner::Parser<'_>) -> serde_json::Result<()> {
    let text = <&serde_json::value::RawValue>::deserialize(parser)?.get();
    if record.deserialize(&mut scanner::Parser::from_str(text)).is_err() {
        record.clear();
        for member in serde_json::from_str::<Properties>(text).unwrap_or_default() {
            let _ = record.deserialize(Value::from_iter([member]));
        }
    }
    Ok(())
}

/// Lists the keys of a record, with dots between the levels.
fn note_columns(table: &str, path: &str, value: &Value, output: &mut Output<'_>) {
    let Some(object) = value.as_object().filter(|_| path != "retval") else {
        return output.column(table, path);
    };
    for (key, value) in object {
        let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
        note_columns(table, &path, value, output);
    }
}
