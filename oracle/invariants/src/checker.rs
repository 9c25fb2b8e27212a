//! The sink that applies the rules to the files of one format.

use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_formats::{
    Category, Contents, Event, FaultKind, Format, Name, Process, Sink, TrackSample, Writer,
};
use rocprof_oracle_sort::Store;

use crate::joins::Joins;
use crate::processes::Processes;
use crate::records::{Record, RecordChecks, check_track_sample};
use crate::role::{ByRole, Role};
use crate::tables;
use crate::violations::{Violation, Violations};

/// After these faults, which are errors of their own, a file's values prove nothing.
const DAMAGE: [FaultKind; 8] = [
    FaultKind::BadValue,
    FaultKind::DanglingKey,
    FaultKind::RowWidth,
    FaultKind::LostDigits,
    FaultKind::Integrity,
    FaultKind::UnfinishedWrite,
    FaultKind::Unbalanced,
    FaultKind::DataLoss,
];

/// Checks the files of one format of a run, in memory that does not grow with their records.
///
/// Put each file's reading between [`begin_file`](Self::begin_file) and
/// [`end_file`](Self::end_file), and give a CSV table of agents first.
pub struct Checker {
    format: Format,
    is_converted: bool,
    checks_records: bool,
    /// The role of the previous record's category, since records come in long runs of one.
    last_role: (Category, Option<Role>),
    files: usize,
    processes: Processes,
    records: RecordChecks,
    joins: Joins,
    violations: Violations,
    checked: Checked,
}

/// What a [`Checker`] found, before the rest of the run has had its say.
#[derive(Debug, Default)]
pub struct Checked {
    pub(crate) violations: Vec<Violation>,
    pub(crate) counts: ByRole<u64>,
    pub(crate) is_damaged: ByRole<bool>,
    pub(crate) only_file: Option<Arc<Path>>,
    /// `None` if there are too many to keep.
    pub(crate) counter_names: Option<Vec<Name>>,
    pub(crate) was_paused: bool,
    pub(crate) is_ours: bool,
}

impl Checker {
    /// For files of `format` by `writer`, in a run that also has the more exact formats `before`.
    ///
    /// It passes over the records where those formats hold all that this one can.
    pub fn new(format: Format, writer: Writer, before: &[Format], store: &Arc<Store>) -> Self {
        // rocpd may lack the PC samples that CSV has, and CSV may be kept only in part.
        let holds_all = |other: &Format| match other {
            Format::Json => true,
            Format::Rocpd => format != Format::Csv,
            _ => false,
        };
        let is_converted = matches!(writer, Writer::ConvertedCpp | Writer::ConvertedPython);
        Self {
            format,
            is_converted,
            checks_records: !before.iter().any(holds_all),
            last_role: (Category::HipApi, Some(Role::Call)),
            files: 0,
            processes: Processes::new(is_converted),
            records: RecordChecks::default(),
            joins: Joins::new(store, format, is_converted),
            violations: Violations::default(),
            checked: Checked { is_ours: writer == Writer::Oracle, ..Checked::default() },
        }
    }

    /// Names the file that the next records are from.
    pub fn begin_file(&mut self, path: &Path) {
        self.violations.file = Some(path.into());
        self.files += 1;
    }

    /// Takes what reading the file gave besides its records.
    pub fn end_file(&mut self, contents: &Contents) {
        let is_damaged =
            !contents.complete || contents.faults.iter().any(|it| DAMAGE.contains(&it.kind));
        match (self.format, is_damaged) {
            (Format::Csv, true) => {
                let roles = contents.categories.iter().filter_map(Role::of);
                roles.for_each(|role| self.checked.is_damaged[role] = true);
            }
            (_, true) => self.checked.is_damaged.fill(true),
            (Format::Json | Format::Rocpd, false) => {
                contents.processes.iter().for_each(|process| self.check_tables(process));
            }
            (_, false) => {
                for process in contents.processes.iter().filter(|it| !it.agents.is_empty()) {
                    self.process(process);
                    self.check_tables(process);
                }
            }
        }
    }

    fn check_tables(&mut self, process: &Process) {
        if self.checks_records {
            self.checked.counts[Role::Agent] += process.agents.len() as u64;
            self.checked.counts[Role::Entry] += 1;
            tables::check(process, self.checked.is_ours, &mut self.violations);
        }
    }

    /// Applies the rules that span records. A failure to spill is left in the store.
    pub fn finish(mut self) -> Checked {
        let only_file = self.violations.file.take().filter(|_| self.files == 1);
        let counter_names = self.records.finish(&mut self.violations);
        if !self.processes.are_mixed {
            self.joins.finish(&self.processes, &mut self.violations);
        }
        Checked { violations: self.violations.all, only_file, counter_names, ..self.checked }
    }
}

impl Sink for Checker {
    fn process(&mut self, process: &Process) {
        if self.checks_records {
            self.processes.declare(process);
        }
    }

    fn event(&mut self, event: &Event) {
        if !self.checks_records {
            return;
        }
        if self.last_role.0 != event.category {
            self.last_role = (event.category.clone(), Role::of(&event.category));
        }
        let Some(role) = self.last_role.1 else { return };
        self.checked.counts[role] += 1;
        if role == Role::Marker {
            let operation = event.operation.as_deref().or(event.name.as_deref());
            self.checked.was_paused |=
                matches!(operation, Some("roctxProfilerPause" | "roctxProfilerResume"));
        }
        let process = self.processes.number_of(event);
        let mut record = Record {
            event,
            role,
            format: self.format,
            is_converted: self.is_converted,
            process,
            tables: self.processes.tables(process),
            violations: &mut self.violations,
        };
        let counters = self.records.check(&mut record);
        if let Some(process) = process {
            self.joins.add(event, role, process as u64, counters);
        }
        // Perfetto's counters are on its kernels.
        if role == Role::Kernel && !event.counters.is_empty() {
            self.checked.counts[Role::Counters] += 1;
        }
    }

    fn track_sample(&mut self, sample: &TrackSample) {
        if sample.category.is_some() {
            self.checked.counts[Role::Track] += 1;
            check_track_sample(sample, &mut self.violations);
        }
    }
}
