//! One recognised file, and what its name and first bytes tell.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::{
    Category, Contents, Event, FileName, Format, Name, Process, Sink, Writer, peek, read_within,
    recognise,
};

/// Reads a file for a few of its records, with little memory for its tables of names.
pub(crate) fn skim(path: &Path, format: Format, sink: &mut dyn Sink) -> Contents {
    read_within(path, format, 16 << 20, sink)
}

/// A file that rocprofv3, or a converter, wrote.
#[derive(Clone, Debug)]
pub(crate) struct InputFile {
    pub(crate) path: PathBuf,
    pub(crate) format: Format,
    pub(crate) writer: Option<Writer>,
    pub(crate) bytes: u64,
    /// What precedes rocprofv3's part of the name; `None` if the file was renamed.
    pub(crate) prefix: Option<String>,
    /// The place that it fills in a run, which has at most one file for each.
    pub(crate) part: String,
    /// The category of a CSV file of records that has only one.
    category: Option<Category>,
    pub(super) pids: BTreeSet<u64>,
    pub(super) guids: BTreeSet<Name>,
    pub(super) hosts: BTreeSet<String>,
    /// When its processes were profiled.
    pub(super) lifetimes: Vec<(u64, u64)>,
}

impl InputFile {
    pub(super) fn probe(path: &Path) -> Option<Self> {
        let format = recognise(path)?;
        let contents = peek(path, format);
        let processes = || contents.processes.iter();
        let name = path.file_name()?.to_string_lossy();
        let (prefix, stem) = FileName::parse(&name).map(|name| (name.prefix, name.stem)).unzip();
        let part = match format {
            Format::Csv => stem.unwrap_or_else(|| csv_part(&contents.categories, &name)),
            _ => "results".to_owned(),
        };
        let is_agent_table = part == "agent_info"
            || (format == Format::Csv && processes().any(|process| !process.agents.is_empty()));
        let category = match &contents.categories[..] {
            [category] if format == Format::Csv && !part.ends_with("_stats") => {
                Some(category.clone())
            }
            _ => None,
        };
        Some(Self {
            path: path.to_owned(),
            format,
            writer: contents.writer,
            bytes: path.metadata().map_or(0, |metadata| metadata.len()),
            prefix,
            part: if is_agent_table { "agent_info".to_owned() } else { part },
            category,
            pids: processes().filter_map(|process| process.pid).collect(),
            guids: processes().filter_map(|process| process.guid.clone()).collect(),
            hosts: processes()
                .filter_map(|one| Some(one.node.as_ref()?.hostname.clone()))
                .collect(),
            lifetimes: processes().filter_map(|one| one.init_time.zip(one.fini_time)).collect(),
        })
    }

    /// What the `<prefix>_config.json` of `--output-config` beside the file says of its process.
    pub(crate) fn configuration(&self) -> Option<Process> {
        let name = format!("{}_config.json", self.prefix.as_deref()?);
        let paths = [name.clone(), name + ".gz"].map(|name| self.path.with_file_name(name));
        let path = paths.into_iter().find(|path| path.is_file())?;
        let process = peek(&path, Format::Json).processes.pop()?;
        // One that is left from an earlier run with the same prefix says nothing of this one.
        let is_of_it = |pid| self.pids.is_empty() || self.pids.contains(&pid);
        process.pid.is_none_or(is_of_it).then_some(process)
    }

    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Whether a run can hold only one of the two, as of a file and its renamed copy.
    pub(super) fn competes_with(&self, other: &Self) -> bool {
        let is_renamed = self.prefix.is_none() || other.prefix.is_none();
        let is_alike = is_renamed && self.category.is_some() && self.category == other.category;
        self.format == other.format && (self.part == other.part || is_alike)
    }

    pub(crate) fn is_agent_table(&self) -> bool {
        self.part == "agent_info"
    }

    /// The start of its first record.
    pub(super) fn first_time(&self) -> Option<u64> {
        let mut first = FirstEvent(None);
        skim(&self.path, self.format, &mut first);
        first.0.flatten()
    }
}

struct FirstEvent(Option<Option<u64>>);

impl Sink for FirstEvent {
    fn event(&mut self, event: &Event) {
        self.0.get_or_insert(event.start);
    }

    fn statistics_limit(&self) -> usize {
        0
    }

    fn is_done(&self) -> bool {
        self.0.is_some()
    }
}

fn csv_part(categories: &[Category], name: &str) -> String {
    match categories {
        [category] => format!("{category} records"),
        _ => name.to_owned(),
    }
}
