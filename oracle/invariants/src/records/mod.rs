//! The rules that one record can break alone, or against the tables of its process.

mod counters;
mod ids;
mod instructions;
mod kernels;
mod memory;
mod samples;
mod times;

use std::fmt::Display;

use rocprof_oracle_files::file_name;
use rocprof_oracle_formats::{Event, Format, Name};

pub(crate) use counters::CounterSet;
pub(crate) use times::{CLOCK_SKEW, check_track_sample};

use crate::processes::Tables;
use crate::role::Role;
use crate::violations::{Defect, Violations};

/// Kernel names run to many kilobytes.
const MAX_SHOWN_CHARS: usize = 60;

/// One record, and what it is checked against.
pub(crate) struct Record<'a> {
    pub(crate) event: &'a Event,
    pub(crate) role: Role,
    pub(crate) format: Format,
    /// Whether `rocpd convert` wrote it.
    pub(crate) is_converted: bool,
    pub(crate) process: Option<usize>,
    pub(crate) tables: &'a Tables,
    pub(crate) violations: &'a mut Violations,
}

impl Record<'_> {
    /// Counts the record as having `defect`. `detail` follows its place and name in an example.
    #[cold]
    fn add(&mut self, defect: Defect, detail: impl Display) {
        self.add_as(self.role, defect, detail);
    }

    #[cold]
    fn add_as(&mut self, role: Role, defect: Defect, detail: impl Display) {
        let (event, file) = (self.event, self.violations.file.clone());
        self.violations.add(defect, role, || {
            let file = file.as_deref().map(file_name).unwrap_or_default();
            let instruction = event.pc_sample.as_ref().and_then(|it| it.instruction.as_deref());
            let name = event.name.as_deref().or(instruction).filter(|name| !name.is_empty());
            let name = name.map_or_else(|| "the record".to_owned(), quoted);
            format!("{file}, {}: {name} {detail}", event.position)
        });
    }

    /// What a copy or a memory record does, such as `MEMORY_COPY_HOST_TO_DEVICE`.
    fn operation(&self) -> &str {
        self.event.name.as_deref().unwrap_or_default()
    }
}

/// `text` in quotes, on one line, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// Whether a memory operation of this name gives memory back.
pub(crate) fn is_free(operation: &str) -> bool {
    operation.ends_with("FREE") || operation.ends_with("RECLAIM")
}

/// The little that these rules remember from one record to the next.
#[derive(Default)]
pub(crate) struct RecordChecks {
    queues: kernels::Queues,
    counters: counters::Counters,
    classes: instructions::Classes,
}

impl RecordChecks {
    /// Returns which counters the record has.
    pub(crate) fn check(&mut self, record: &mut Record) -> CounterSet {
        if record.role == Role::StreamingCounters {
            counters::check_streamed(record);
            return CounterSet::default();
        }
        ids::check(record);
        times::check(record);
        match record.role {
            Role::Kernel | Role::Counters => {
                kernels::check(record, &mut self.queues);
                return self.counters.check(record);
            }
            Role::Copy => memory::check_copy(record),
            Role::Allocation => memory::check_allocation(record),
            Role::Scratch => memory::check_scratch(record),
            Role::Sample => samples::check(record, &mut self.classes),
            _ => {}
        }
        CounterSet::default()
    }

    /// Returns the names of the counters, unless there are too many to keep.
    pub(crate) fn finish(self, violations: &mut Violations) -> Option<Vec<Name>> {
        self.counters.finish(violations)
    }
}
