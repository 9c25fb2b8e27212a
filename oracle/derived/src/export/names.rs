//! The names that a trace does not hold, from the files that rocprofv3 wrote with it.

use rocprof_oracle_records::Pc;
use rustc_hash::FxHashMap;

use crate::Output;
use crate::viewer::code::Code;
use crate::viewer::folder::{Folder, Name};
use crate::viewer::statistics::Statistics;

#[derive(Debug, Default)]
pub(super) struct Names {
    /// The symbol of each function, by where it starts.
    pub(super) functions: FxHashMap<Pc, String>,
    /// What the columns of counter samples stand for.
    pub(super) counters: Vec<String>,
}

impl Names {
    /// A file that cannot be read gives no names: `check` reports it.
    pub(super) fn read(output: &Output) -> Self {
        let folder = output.folder.as_deref().map(|path| Folder::open(path, &mut Vec::new()));
        let Folder { files, index, .. } = folder.unwrap_or_default();
        let code = files.get(&Name::Code).and_then(|path| Some(Code::read(path).ok()?.statistics));
        let statistics = code.or_else(|| Statistics::from_csv(&output.statistics).ok());
        let labels = statistics.unwrap_or_default().labels.into_iter();
        let functions = labels.filter(|(name, _)| !name.starts_with("label"));
        Self {
            functions: functions.map(|(name, start)| (start, name)).collect(),
            counters: index.and_then(|index| index.counter_names).unwrap_or_default(),
        }
    }
}
