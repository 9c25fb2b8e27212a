//! Sends the records of a source to one writer for each process in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::source::Source;
use super::{Converted, Destination, LeftOut};
use crate::rocpd_api::Error;
use crate::write::{Quirks, RunWriter, holds};
use crate::{
    Agent, Category, Contents, Event, FaultKind, Format, Process, Sink, peek, read, read_within,
};

/// Each writer has its own buffers and files, so a source with more processes is read again.
const WRITERS_AT_ONCE: usize = 4;

/// The faults after which every record has still been read as it was meant.
const HARMLESS: [FaultKind; 6] = [
    FaultKind::InvalidUtf8,
    FaultKind::UnescapedQuote,
    FaultKind::LoneQuote,
    FaultKind::HiddenRows,
    FaultKind::DeclaredEventCount,
    FaultKind::NoAcceleratorNode,
];

pub(super) fn convert(
    source: &Source,
    destination: &mut Destination,
) -> Result<Vec<Converted>, Error> {
    let mut split = Split::new(source, destination);
    let mut converted = Vec::new();
    loop {
        for file in &source.files {
            split.read(file)?;
        }
        let mut is_finished = true;
        for part in &mut split.parts {
            match std::mem::replace(&mut part.state, State::Done) {
                State::Writing(writer) => {
                    converted.push(part.finish(*writer, source, split.destination)?)
                }
                State::Waiting => (part.state, is_finished) = (State::Unseen, false),
                State::Unseen | State::Done => {}
            }
        }
        if is_finished {
            return Ok(converted);
        }
    }
}

enum State {
    Unseen,
    Waiting,
    Writing(Box<RunWriter>),
    Done,
}

struct Part {
    process: Process,
    threads: BTreeSet<u64>,
    counts: BTreeMap<Category, u64>,
    state: State,
}

impl Part {
    /// Whether a record with these ids is of this process; `None` if they do not tell.
    fn owns(&self, guid: Option<&str>, pid: Option<u64>) -> Option<bool> {
        let by_guid = guid.zip(self.process.guid.as_deref()).map(|(theirs, ours)| theirs == ours);
        by_guid.or(pid.zip(self.process.pid).map(|(theirs, ours)| theirs == ours))
    }

    fn finish(
        &self,
        writer: RunWriter,
        source: &Source,
        to: &Destination,
    ) -> Result<Converted, Error> {
        let formats = Format::ALL.iter().filter(|format| to.options.formats.contains(format));
        let left_out = formats.flat_map(|&format| {
            let lost = self.counts.iter().filter(move |(category, _)| !holds(format, category));
            lost.map(move |(category, &records)| LeftOut {
                format,
                category: category.clone(),
                records,
            })
        });
        Ok(Converted {
            sources: source.files.clone(),
            source_format: source.format,
            pid: self.process.pid,
            records: self.counts.values().sum(),
            files: writer.finish()?,
            left_out: left_out.collect(),
        })
    }
}

struct Split<'a, 'b> {
    source: &'a Source,
    destination: &'a mut Destination<'b>,
    /// For a source that has no table of agents.
    agents: Vec<Agent>,
    parts: Vec<Part>,
    file: PathBuf,
    quirks: Quirks,
    failure: Option<Error>,
}

impl<'a, 'b> Split<'a, 'b> {
    fn new(source: &'a Source, destination: &'a mut Destination<'b>) -> Self {
        let listed = source.agent_file().map(|file| read(&file, Format::Csv, &mut |_: &Event| {}));
        let process = listed.and_then(|contents| contents.processes.into_iter().next());
        let agents = process.map_or(Vec::new(), |process| process.agents);
        let (file, quirks) = (PathBuf::new(), Quirks::default());
        Self { source, destination, agents, parts: Vec::new(), file, quirks, failure: None }
    }

    fn read(&mut self, file: &Path) -> Result<(), Error> {
        let format = self.source.format;
        if format != Format::Json {
            let start = peek(file, format);
            self.quirks = Quirks::of(format, &start);
            // A database announces its processes itself, with all their symbols.
            if format != Format::Rocpd && !self.source.is_converted {
                start.processes.iter().for_each(|process| self.process(process));
            }
        }
        self.file = file.to_owned();
        let contents = read_within(file, format, self.destination.options.reader_memory(), self);
        self.failure.take().or_else(|| damage(contents)).map_or(Ok(()), Err)
    }

    fn part_of(&mut self, event: &Event) -> Result<usize, Error> {
        let (guid, pid) = (event.guid.as_deref(), event.pid);
        let find = |test: &dyn Fn(&Part) -> bool| self.parts.iter().rposition(test);
        if let Some(index) = find(&|part| part.owns(guid, pid) == Some(true)) {
            return Ok(index);
        }
        let Some(last) = find(&|part| part.owns(guid, pid).is_none()) else {
            self.process(&Process { guid: event.guid.clone(), pid, ..Process::default() });
            return Ok(self.parts.len() - 1);
        };
        let by_thread = || find(&|part| event.thread.is_some_and(|it| part.threads.contains(&it)));
        (self.parts.len() == 1).then_some(last).or_else(by_thread).ok_or_else(|| {
            let cause =
                format!("{}: the record does not say which process it is of", event.position);
            Error::input(&self.file, cause)
        })
    }

    fn write(&mut self, event: &Event) -> Result<(), Error> {
        let index = self.part_of(event)?;
        if matches!(self.parts[index].state, State::Unseen) {
            let writing = self.parts.iter().filter(|part| matches!(part.state, State::Writing(_)));
            self.parts[index].state = if writing.count() < WRITERS_AT_ONCE {
                let (process, is_alone) = (&self.parts[index].process, self.parts.len() == 1);
                State::Writing(Box::new(self.destination.writer(self.source, process, is_alone)?))
            } else {
                State::Waiting
            };
        }
        let part = &mut self.parts[index];
        part.threads.extend(event.thread);
        if let State::Writing(writer) = &mut part.state {
            *part.counts.entry(event.category.clone()).or_default() += 1;
            let mut event = event.clone();
            self.quirks.undo(&mut event);
            writer.event(event)?;
        }
        Ok(())
    }
}

impl Sink for Split<'_, '_> {
    fn process(&mut self, process: &Process) {
        let is_it =
            |part: &Part| (&part.process.guid, part.process.pid) == (&process.guid, process.pid);
        if self.parts.iter().any(is_it) {
            return;
        }
        let mut process = process.clone();
        if process.agents.is_empty() {
            process.agents.clone_from(&self.agents);
        }
        let (threads, counts) = Default::default();
        self.parts.push(Part { process, threads, counts, state: State::Unseen });
    }

    fn event(&mut self, event: &Event) {
        if self.failure.is_none() {
            self.failure = self.write(event).err();
        }
    }

    fn wants_arguments(&self) -> bool {
        let formats = &self.destination.options.formats;
        formats.contains(&Format::Json) || formats.contains(&Format::Rocpd)
    }

    fn statistics_limit(&self) -> usize {
        0
    }

    fn is_done(&self) -> bool {
        self.failure.is_some()
    }
}

pub(in crate::rocpd_api) fn damage(contents: Contents) -> Option<Error> {
    let mut faults = contents.faults.into_iter();
    let fault = faults.find(|fault| !contents.complete || !HARMLESS.contains(&fault.kind))?;
    fault.examples.into_iter().next().map(Error::Damaged)
}
