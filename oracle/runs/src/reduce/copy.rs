//! Writes a part of an excerpt as the files of a run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rocprof_oracle_formats::write::{Options, write_run};
use rocprof_oracle_formats::{Event, FaultKind, Format, Process};

use super::excerpt::{Excerpt, File, Record};
use super::scrub::essentials;
use crate::rules;

/// The names of the original files may hold a host name.
const PREFIX: &str = "run";
const JOURNAL_MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

#[derive(Clone)]
pub(super) struct Selection {
    pub(super) files: BTreeSet<usize>,
    /// Sorted.
    pub(super) groups: Vec<usize>,
}

impl Selection {
    pub(super) fn all(excerpt: &Excerpt) -> Self {
        // A table of statistics is about all records, so it is wrong for any fewer.
        let is_statistics =
            |it: &File| it.format == Format::Csv && !it.contents.statistics.is_empty();
        let files = (0..excerpt.files.len()).filter(|index| !is_statistics(&excerpt.files[*index]));
        Self { files: files.collect(), groups: (0..excerpt.groups).collect() }
    }

    pub(super) fn records_of<'a>(&self, excerpt: &'a Excerpt, file: usize) -> Vec<&'a Record> {
        let is_selected =
            |it: &&Record| it.file == file && self.groups.binary_search(&it.group).is_ok();
        excerpt.records.iter().filter(is_selected).collect()
    }
}

/// Returns the files that `check` would find.
pub(super) fn write(
    excerpt: &Excerpt,
    selection: &Selection,
    folder: &Path,
) -> io::Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    for &index in &selection.files {
        let file = &excerpt.files[index];
        let records = selection.records_of(excerpt, index);
        let folder = if file.is_origin { folder.join("source") } else { folder.to_owned() };
        fs::create_dir_all(&folder)?;
        if file.format == Format::Csv {
            written.push(write_rows(file, index, &records, &folder)?);
            continue;
        }
        let processes = processes(file, &records);
        let has_many = processes.len() > 1 || (file.is_origin && has_many_origins(excerpt));
        for process in processes {
            let prefix =
                process.pid.filter(|_| has_many).map_or(PREFIX.to_owned(), |pid| pid.to_string());
            let events = records.iter().map(|it| &it.event).filter(|it| belongs(it, &process));
            let paths = write_events(file.format, &process, events, &folder, prefix)?;
            paths.iter().try_for_each(|path| reenact(file, path))?;
            written.extend(paths);
        }
    }
    Ok(written)
}

fn has_many_origins(excerpt: &Excerpt) -> bool {
    excerpt.files.iter().filter(|it| it.is_origin && it.format == Format::Rocpd).count() > 1
}

/// The processes of `records`, or the first of the file if there are none.
fn processes(file: &File, records: &[&Record]) -> Vec<Process> {
    let known = &file.contents.processes;
    let mut processes: Vec<Process> = Vec::new();
    for event in records.iter().map(|record| &record.event) {
        if !processes.iter().any(|process| belongs(event, process)) {
            let mut process =
                known.iter().find(|it| belongs(event, it)).map(essentials).unwrap_or_default();
            process.pid = process.pid.or(event.pid);
            processes.push(process);
        }
    }
    if processes.is_empty() {
        processes.push(known.first().map(essentials).unwrap_or_default());
    }
    processes
}

fn belongs(event: &Event, process: &Process) -> bool {
    event.pid.is_none() || event.pid == process.pid
}

fn write_events<'a>(
    format: Format,
    process: &Process,
    events: impl Iterator<Item = &'a Event>,
    folder: &Path,
    prefix: String,
) -> io::Result<Vec<PathBuf>> {
    let mut options = Options::new(&[format]);
    options.prefix = Some(prefix);
    match write_run(folder, &options, process, events.cloned()) {
        // The format cannot hold such a record, so the copy goes without this file.
        Err(error) if error.cause.kind() == io::ErrorKind::InvalidData => Ok(Vec::new()),
        written => written.map_err(|error| error.cause),
    }
}

fn write_rows(
    file: &File,
    index: usize,
    records: &[&Record],
    folder: &Path,
) -> io::Result<PathBuf> {
    let name = match &file.stem {
        Some(stem) => format!("{PREFIX}_{stem}.csv"),
        None => format!("table-{index}.csv"),
    };
    let rows = records.iter().map(|record| record.row.as_slice());
    let path = folder.join(name);
    fs::write(
        &path,
        [file.header.as_slice()].into_iter().chain(rows).collect::<Vec<_>>().concat(),
    )?;
    Ok(path)
}

/// Whether [`reenact`] may be what makes a copy fail `rule`.
pub(super) fn is_reenacted(rule: &str) -> bool {
    [&rules::EMPTY_FILE, &rules::TRUNCATED, &rules::UNFINISHED_WRITE].iter().any(|it| it.id == rule)
}

/// Does to the copy at `path` what happened to `file`, where that needs none of its bytes.
fn reenact(file: &File, path: &Path) -> io::Result<()> {
    for fault in &file.contents.faults {
        let bytes = fs::read(path)?;
        match fault.kind {
            FaultKind::Empty => fs::write(path, [])?,
            // Any of the formats ends in more than three bytes that it cannot do without.
            FaultKind::Truncated => fs::write(path, &bytes[..bytes.len().saturating_sub(3)])?,
            FaultKind::UnfinishedWrite => {
                fs::write(path.with_extension("db-journal"), JOURNAL_MAGIC)?
            }
            FaultKind::InvalidUtf8 => fs::write(path, without_replacements(bytes))?,
            _ => {}
        }
    }
    Ok(())
}

/// Turns the characters that the reader put in place of bad bytes back into bad bytes.
fn without_replacements(mut bytes: Vec<u8>) -> Vec<u8> {
    let replacement = "\u{fffd}".as_bytes();
    for start in 0..bytes.len() {
        if bytes[start..].starts_with(replacement) {
            bytes[start..start + replacement.len()].fill(0xff);
        }
    }
    bytes
}
