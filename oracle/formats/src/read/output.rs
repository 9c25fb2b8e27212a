//! Where a reader puts what it finds.

use std::io;
use std::mem::{self, Discriminant};
use std::path::Path;
use std::sync::Arc;

use super::Sink;
use super::text::repair;
use crate::id_table::Budget;
use crate::model::{
    ArgumentDigest, Category, Contents, Event, FaultKind, Faults, Interner, Name, Position,
    Process, Step, Stop, TrackSample,
};

/// The most names of unknown things, or columns of one table, that are kept.
const MAX_NAMES: usize = 256;

pub(super) struct Output<'a> {
    pub(super) sink: &'a mut dyn Sink,
    pub(super) faults: Faults,
    pub(super) names: Interner,
    /// For the file's tables of text.
    pub(super) text_budget: Arc<Budget>,
    /// For its kernel symbols, which the texts of markers must not crowd out.
    pub(super) symbol_budget: Arc<Budget>,
    pub(super) contents: Contents,
    /// Which of [`STEADY_FIELDS`] the first record of each category has.
    shapes: Vec<(Discriminant<Category>, Shape)>,
}

impl<'a> Output<'a> {
    pub(super) fn new(path: &Path, memory: u64, sink: &'a mut dyn Sink) -> Self {
        let half = || Budget::new(memory / 2, &std::env::temp_dir());
        Self {
            sink,
            faults: Faults::new(path),
            names: Interner::default(),
            text_budget: half(),
            symbol_budget: half(),
            contents: Contents::default(),
            shapes: Vec::new(),
        }
    }

    pub(super) fn check_budgets(&self) -> io::Result<()> {
        self.text_budget.check().and(self.symbol_budget.check())
    }

    pub(super) fn wants_arguments(&self) -> bool {
        self.sink.wants_arguments()
    }

    pub(super) fn is_done(&self) -> bool {
        self.sink.is_done()
    }

    pub(super) fn process(&mut self, process: Process) {
        self.sink.process(&process);
        self.contents.processes.push(process);
    }

    pub(super) fn event(&mut self, event: &Event) -> Step {
        if !matches!(event.category, Category::Other(_)) {
            self.check_fields(event);
        }
        self.sink.event(event);
        if self.is_done() { Err(Stop) } else { Ok(()) }
    }

    /// Passes on the arguments that were found with `event`.
    #[inline]
    pub(super) fn arguments(&mut self, event: &Event, digest: ArgumentDigest) {
        if let Some(id) =
            event.correlation.filter(|_| digest.count > 0 && self.sink.compares_formats())
        {
            self.sink.argument_digest(&event.category, id, digest);
        }
    }

    pub(super) fn track_sample(&mut self, sample: &TrackSample) -> Step {
        self.sink.track_sample(sample);
        if self.is_done() { Err(Stop) } else { Ok(()) }
    }

    /// Interns text that should be UTF-8.
    pub(super) fn name(&mut self, bytes: &[u8], position: Position) -> Name {
        match str::from_utf8(bytes) {
            Ok(text) => self.names.intern(text),
            Err(_) => self.names.intern(&repair(bytes, position, &mut self.faults)),
        }
    }

    pub(super) fn unknown(&mut self, what: impl Into<String>) {
        if self.contents.unknown.len() < MAX_NAMES {
            self.contents.unknown.insert(what.into());
        }
    }

    /// Notes that the file has a place for `category`.
    pub(super) fn declare(&mut self, category: &Category) {
        let declared = &mut self.contents.categories;
        if declared.len() < MAX_NAMES && !declared.contains(category) {
            declared.push(category.clone());
        }
    }

    pub(super) fn column(&mut self, table: &str, column: &str) {
        if self.contents.columns.len() < MAX_NAMES || self.contents.columns.contains_key(table) {
            let columns = self.contents.columns.entry(table.to_owned()).or_default();
            if columns.len() < MAX_NAMES {
                columns.insert(column.to_owned());
            }
        }
    }

    pub(super) fn finish(self, outcome: Step) -> Contents {
        Contents { faults: self.faults.finish(), complete: outcome.is_ok(), ..self.contents }
    }

    /// An absent field is not compared with other formats, so one that goes missing from some
    /// records must be caught here.
    fn check_fields(&mut self, event: &Event) {
        let (category, at) = (&event.category, event.position);
        // ROCm 6.2 gives counters no times.
        let lacks_time = match category {
            Category::CounterCollection => false,
            Category::SpmCounterCollection => event.counters.iter().any(|it| it.time.is_none()),
            _ => event.start.is_none() || event.end.is_none(),
        };
        // A time that a spreadsheet rounded has been reported with its cause.
        if lacks_time && !self.faults.has(FaultKind::LostDigits) {
            let cause = format_args!("a {category} record lacks its start or end");
            self.faults.add(FaultKind::BadValue, at, cause);
        }
        let (key, shape) = (mem::discriminant(category), shape_of(event));
        match self.shapes.iter().find(|(known, _)| *known == key) {
            None => self.shapes.push((key, shape)),
            Some((_, first)) if *first == shape => {}
            Some((_, first)) => {
                let index = (0..shape.len()).find(|&index| first[index] != shape[index]);
                let field = STEADY_FIELDS[index.unwrap_or_default()];
                let cause = format_args!("the {field} is missing from some {category} records");
                self.faults.add(FaultKind::BadValue, at, cause);
            }
        }
    }
}

/// Fields that a file has for all the records of a category, or for none.
const STEADY_FIELDS: [&str; 14] = [
    "thread",
    "correlation id",
    "dispatch id",
    "kernel id",
    "grid size",
    "workgroup size",
    "LDS size",
    "scratch size",
    "size in bytes",
    "register count",
    "source agent",
    "agent",
    "queue",
    "stream",
];

type Shape = [bool; STEADY_FIELDS.len()];

fn shape_of(event: &Event) -> Shape {
    let is_kernel =
        matches!(event.category, Category::KernelDispatch | Category::CounterCollection);
    let is_gpu_work = is_kernel || matches!(event.category, Category::MemoryCopy);
    [
        event.thread.is_some(),
        event.correlation.is_some(),
        event.dispatch_id.is_some(),
        event.kernel_id.is_some(),
        event.grid.is_some(),
        event.workgroup.is_some(),
        event.lds_size.is_some(),
        event.scratch_size.is_some(),
        event.bytes.is_some(),
        event.vgpr_count.and(event.sgpr_count).is_some(),
        event.source_agent.is_some(),
        is_gpu_work && event.agent.is_some(),
        is_kernel && event.queue.is_some(),
        is_gpu_work && event.stream.is_some(),
    ]
}
