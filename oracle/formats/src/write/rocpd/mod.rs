//! `results.db`, in rocpd's schema 3.

mod additions;
mod database;
mod dispatches;
mod info;
pub(crate) mod schema;

use std::collections::BTreeSet;
use std::io;

use rusqlite::Result;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::run::{Run, node_id};
use super::{FileSet, FormatWriter, times, vocabulary};
use crate::read::ORACLE_MARK;
use crate::{AgentRef, Category, Event, Name};
use database::Database;

const STEM: &str = "results.db";

pub(super) struct RocpdWriter {
    database: Database,
    mentioned: info::Mentioned,
    /// The track of marks of each thread and kind.
    tracks: FxHashMap<(Option<u64>, Option<Name>), u64>,
    has_stand_ins: bool,
    last_dispatch: Option<u64>,
    /// The dispatch id and replay pass of the last counters.
    last_counters: Option<(u64, u64)>,
    later_tables: BTreeSet<&'static str>,
}

impl RocpdWriter {
    pub(super) fn create(files: &FileSet, run: &Run) -> io::Result<Self> {
        let create = || {
            let (guid, pid) = (guid(run), run.process.pid.unwrap_or(0));
            let (path, strings) = (files.path(STEM), files.interner());
            let mut database = Database::create(&path, strings, &guid, info::node_id(run), pid)?;
            let suffix = database.suffix.clone();
            for (tag, value) in [
                ("schema_version", schema::VERSION),
                ("uuid", &suffix),
                ("guid", &guid),
                ("writer", ORACLE_MARK),
            ] {
                database.insert("metadata", &[("tag", &tag), ("value", &value)])?;
            }
            Result::<_>::Ok(database)
        };
        Ok(Self {
            database: create().map_err(io::Error::other)?,
            mentioned: info::Mentioned::default(),
            tracks: FxHashMap::default(),
            has_stand_ins: false,
            last_dispatch: None,
            last_counters: None,
            later_tables: BTreeSet::new(),
        })
    }

    /// Writes the row of `rocpd_event` and the arguments, and returns its id.
    fn shared_fields(&mut self, event: &Event) -> Result<u64> {
        self.mentioned.threads.extend(event.thread);
        let kind = self.database.string(event.kind.as_deref())?;
        let extdata = match event.category {
            Category::Kfd => Some(additions::kfd_extdata(event).to_string()),
            _ => event.text.as_deref().map(|text| json!({ "message": text }).to_string()),
        };
        let id = self.database.insert(
            "event",
            &[
                ("category_id", &kind),
                ("stack_id", &event.correlation),
                ("parent_stack_id", &event.ancestor),
                ("correlation_id", &event.external_correlation),
                ("extdata", &extdata.as_deref().unwrap_or("{}")),
            ],
        )?;
        for (argument, position) in event.arguments.iter().zip(0_u64..) {
            self.database.insert(
                "arg",
                &[
                    ("event_id", &id),
                    ("position", &position),
                    ("type", &argument.type_name),
                    ("name", &argument.name),
                    ("value", &argument.value),
                ],
            )?;
        }
        Ok(id)
    }

    fn queue_and_stream(&mut self, event: &Event) -> (Option<u64>, Option<u64>) {
        // rocprofv3's views hide a kernel without a stream. One that has a correlation id and no
        // stream is from before streams were traced, and so gets the default stream.
        let predates_streams = event.category == Category::KernelDispatch;
        let stream = event.stream.or(event.correlation.filter(|_| predates_streams).and(Some(0)));
        self.mentioned.queues.extend(event.queue);
        self.mentioned.streams.extend(stream);
        (event.queue, stream)
    }

    fn region(&mut self, event: &Event) -> Result<u64> {
        let event_id = self.shared_fields(event)?;
        let name = self.database.string(event.operation.as_deref().or(event.name.as_deref()))?;
        self.database.insert(
            "region",
            &[
                ("tid", &event.thread),
                ("start", &event.start),
                ("end", &event.end),
                ("name_id", &name),
                ("event_id", &event_id),
            ],
        )
    }

    fn mark(&mut self, event: &Event) -> Result<u64> {
        let event_id = self.shared_fields(event)?;
        let track = self.track(event.thread, event.kind.as_ref())?;
        self.sample(track, event.start, event_id)
    }

    /// The id of the thread's track of samples with this name.
    fn track(&mut self, thread: Option<u64>, name: Option<&Name>) -> Result<u64> {
        let key = (thread, name.cloned());
        if !self.tracks.contains_key(&key) {
            let name = self.database.string(name.map(Name::as_str))?;
            let row: [(_, &dyn database::Stored); 2] = [("tid", &thread), ("name_id", &name)];
            self.tracks.insert(key.clone(), self.database.insert("track", &row)?);
        }
        Ok(self.tracks[&key])
    }

    fn sample(&mut self, track: u64, time: Option<u64>, event_id: u64) -> Result<u64> {
        self.database.insert(
            "sample",
            &[("track_id", &track), ("timestamp", &time), ("event_id", &event_id)],
        )
    }

    fn copy(&mut self, event: &Event) -> Result<u64> {
        let event_id = self.shared_fields(event)?;
        let name = self.database.string(event.name.as_deref())?;
        let (queue, stream) = self.queue_and_stream(event);
        self.insert_record(
            &Category::MemoryCopy,
            &[
                ("tid", &event.thread),
                ("start", &event.start),
                ("end", &event.end),
                ("name_id", &name),
                ("dst_agent_id", &agent(event.agent)),
                ("dst_address", &event.address),
                ("src_agent_id", &agent(event.source_agent)),
                ("src_address", &event.source_address),
                ("size", &event.bytes),
                ("queue_id", &queue),
                ("stream_id", &stream),
                ("event_id", &event_id),
            ],
            event,
        )
    }

    fn allocation(&mut self, event: &Event) -> Result<u64> {
        let event_id = self.shared_fields(event)?;
        let (queue, stream) = self.queue_and_stream(event);
        let name = event.name.as_deref().unwrap_or_default();
        let level = match event.category {
            Category::ScratchMemory => "SCRATCH",
            _ if name.contains("_VMEM_") => "VIRTUAL",
            _ => "REAL",
        };
        let action =
            if vocabulary::allocates(name) { Some("ALLOC") } else { name.rsplit('_').next() };
        let extdata = event.flags.map_or(json!({}), |flags| json!({ "flags": flags }));
        self.database.insert(
            "memory_allocate",
            &[
                ("tid", &event.thread),
                ("agent_id", &agent(event.agent)),
                ("type", &action),
                ("level", &level),
                ("start", &event.start),
                ("end", &event.end),
                ("address", &event.address),
                ("size", &event.bytes),
                ("queue_id", &queue),
                ("stream_id", &stream),
                ("event_id", &event_id),
                ("extdata", &extdata.to_string()),
            ],
        )
    }
}

impl FormatWriter for RocpdWriter {
    fn event(&mut self, event: &Event, _: &Run) -> io::Result<()> {
        if event.category == Category::CounterCollection {
            return self.counters(event).map_err(io::Error::other);
        }
        if event.category == Category::SpmCounterCollection {
            return self.streamed_counters(event).map_err(io::Error::other);
        }
        let (start, end) = times(event)?;
        match event.category {
            Category::KernelDispatch => self.dispatch(event).map(drop),
            Category::MemoryCopy => self.copy(event).map(drop),
            Category::MemoryAllocation | Category::ScratchMemory => {
                self.allocation(event).map(drop)
            }
            _ if vocabulary::is_mark(event) && start == end => self.mark(event).map(drop),
            _ => match event.category.definition() {
                Ok(row) if !event.category.is_region() => self.in_later_table(row.table, event),
                _ => self.region(event),
            }
            .map(drop),
        }
        .map_err(io::Error::other)
    }

    fn finish(mut self: Box<Self>, run: &Run) -> io::Result<Vec<String>> {
        self.drop_stand_ins().map_err(io::Error::other)?;
        info::write(&mut self.database, run, &self.mentioned).map_err(io::Error::other)?;
        self.database.finish().map_err(io::Error::other)?;
        Ok(vec![STEM.into()])
    }
}

fn agent(agent: Option<AgentRef>) -> Option<u64> {
    match agent {
        Some(AgentRef::Dangling(key)) => Some(key),
        _ => node_id(agent),
    }
}

/// The process's own guid, if it is safe within a table's name; else one made from its identity.
fn guid(run: &Run) -> String {
    let is_safe = |guid: &&str| {
        guid.len() == 36 && guid.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
    };
    run.process.guid.as_deref().filter(is_safe).map(String::from).unwrap_or_else(|| {
        let (pid, digest) = (run.process.pid.unwrap_or(0) as u32, run.digest());
        format!("{pid:08x}-0000-8000-{:04x}-{:012x}", digest >> 48, digest & ((1 << 48) - 1))
    })
}
