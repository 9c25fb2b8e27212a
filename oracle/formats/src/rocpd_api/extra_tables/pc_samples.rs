//! The table `pc_samples`, from whichever format of each run has them.

use std::path::Path;

use rusqlite::{Connection, Statement, params};

use super::{RunFiles, Table};
use crate::rocpd_api::Error;
use crate::rocpd_api::convert::damage;
use crate::{Category, Event, Format, Process, peek, read, recognise};

pub(super) const TABLE: Table = Table { name: "pc_samples", columns: COLUMNS, copy };

const COLUMNS: &[&str] = &[
    "guid TEXT",
    "pid INTEGER",
    "method TEXT",
    "timestamp INTEGER",
    "dispatch_id INTEGER",
    "stack_id INTEGER",
    "exec_mask INTEGER",
    "active_lanes INTEGER",
    "instruction TEXT",
    "comment TEXT",
    "source_line INTEGER",
    "code_object_id INTEGER",
    "code_object_offset INTEGER",
    "wave_issued INTEGER",
    "instruction_type TEXT",
    "stall_reason TEXT",
    "wave_count INTEGER",
    "chiplet INTEGER",
    "simd INTEGER",
    "wave_slot INTEGER",
    "workgroup_x INTEGER",
    "workgroup_y INTEGER",
    "workgroup_z INTEGER",
    "wave_in_group INTEGER",
];

fn copy(run: &RunFiles, _: &Connection, insert: &mut Statement) -> Result<(), Error> {
    let databases = run.databases.iter().map(|database| peek(database, Format::Rocpd));
    let processes: Vec<_> = databases.flat_map(|contents| contents.processes).collect();
    for format in [Format::Json, Format::Csv, Format::Rocpd] {
        let files = run.files.iter().filter(|file| may_hold_samples(file, format));
        let samples = files.map(|file| copy_file(file, format, &processes, insert));
        if samples.sum::<Result<u64, _>>()? > 0 {
            break;
        }
    }
    Ok(())
}

fn method(category: &Category) -> Option<&str> {
    category.as_str().strip_prefix("pc_sample_")
}

fn may_hold_samples(file: &Path, format: Format) -> bool {
    let names_a_method = || peek(file, format).categories.iter().any(|it| method(it).is_some());
    recognise(file) == Some(format) && (format != Format::Csv || names_a_method())
}

/// Returns the number of samples in `file`.
fn copy_file(
    file: &Path,
    format: Format,
    processes: &[Process],
    insert: &mut Statement,
) -> Result<u64, Error> {
    let (mut samples, mut outcome) = (0, Ok(()));
    let contents = read(file, format, &mut |event: &Event| {
        if event.pc_sample.is_some() && outcome.is_ok() {
            samples += 1;
            outcome = add(event, owner(event, processes), insert);
        }
    });
    outcome.map_err(Error::sql)?;
    damage(contents).map_or(Ok(samples), Err)
}

/// CSV does not say which process a sample is of.
fn owner<'a>(sample: &Event, processes: &'a [Process]) -> Option<&'a Process> {
    match processes {
        [only] => Some(only),
        _ if sample.guid.is_some() => processes.iter().find(|it| it.guid == sample.guid),
        _ => processes.iter().find(|process| process.pid == sample.pid),
    }
}

fn add(event: &Event, process: Option<&Process>, insert: &mut Statement) -> rusqlite::Result<()> {
    let Some(sample) = &event.pc_sample else { return Ok(()) };
    let stored = |number: Option<u64>| number.map(u64::cast_signed);
    let workgroup = |axis: usize| stored(sample.workgroup.map(|place| place[axis]));
    let line = |comment: &str| comment.rsplit_once(':')?.1.trim().parse::<u32>().ok();
    insert.execute(params![
        process.and_then(|process| process.guid.as_deref()),
        stored(process.and_then(|process| process.pid).or(event.pid)),
        method(&event.category),
        stored(event.start),
        stored(event.dispatch_id),
        stored(event.correlation),
        stored(sample.exec_mask),
        sample.exec_mask.map(u64::count_ones),
        sample.instruction.as_deref(),
        sample.comment.as_deref(),
        sample.comment.as_deref().and_then(line),
        stored(sample.code_object_id),
        stored(sample.code_object_offset),
        sample.wave_issued,
        sample.instruction_type.as_deref().map(|name| after(name, "_INSTRUCTION_TYPE_")),
        sample.stall_reason.as_deref().map(|name| after(name, "_NOT_ISSUED_REASON_")),
        stored(sample.wave_count),
        stored(sample.chiplet),
        stored(sample.simd),
        stored(sample.wave_slot),
        workgroup(0),
        workgroup(1),
        workgroup(2),
        stored(sample.wave_in_group),
    ])?;
    Ok(())
}

/// The name of an enumerator without the prefix that all of them share.
fn after<'a>(name: &'a str, prefix_end: &str) -> &'a str {
    name.split_once(prefix_end).map_or(name, |(_, rest)| rest)
}
