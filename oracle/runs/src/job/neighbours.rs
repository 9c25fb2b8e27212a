//! Whether other runs hold anything, which decides how much an empty run matters.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rocprof_oracle_formats::{Event, Format, Sink};

use super::file::skim;
use super::{InputFile, Run};

/// The files of several runs. They are read only if one of the runs turns out to be empty.
#[derive(Debug, Default)]
pub(crate) struct Neighbours {
    files: Vec<(PathBuf, Format)>,
    hold_anything: OnceLock<bool>,
}

impl Neighbours {
    fn of<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Arc<Self> {
        let files = runs.into_iter().flat_map(|run| &run.own);
        let files = files.map(|file| (file.path.clone(), file.format)).collect();
        Arc::new(Self { files, hold_anything: OnceLock::new() })
    }

    /// Whether any of the files has a record, or statistics that stand for records.
    pub(crate) fn hold_anything(&self) -> bool {
        let holds_anything = |(path, format): &(PathBuf, Format)| {
            let mut sink = AnyEvent(false);
            let contents = skim(path, *format, &mut sink);
            sink.0 || (*format == Format::Csv && !contents.statistics.is_empty())
        };
        *self.hold_anything.get_or_init(|| self.files.iter().any(holds_anything))
    }
}

struct AnyEvent(bool);

impl Sink for AnyEvent {
    fn event(&mut self, _: &Event) {
        self.0 = true;
    }

    fn is_done(&self) -> bool {
        self.0
    }
}

/// Tells each run of the runs in its output folder, and of those of the whole job.
pub(super) fn introduce(runs: &mut [Run]) {
    let mut folders = BTreeMap::<_, Vec<&Run>>::new();
    for run in &*runs {
        folders.entry(output_folder(&run.own).to_owned()).or_default().push(run);
    }
    let folders: BTreeMap<_, _> =
        folders.into_iter().map(|(folder, runs)| (folder, Neighbours::of(runs))).collect();
    let job = Neighbours::of(&*runs);
    for run in runs {
        (run.beside, run.in_job) = (folders[output_folder(&run.own)].clone(), job.clone());
    }
}

/// The folder of rocprofv3's `-d`. By default each machine has a folder of its own below it.
fn output_folder(files: &[InputFile]) -> &Path {
    let folder = files[0].folder();
    let mut hosts = files.iter().flat_map(|file| &file.hosts);
    let is_of_a_host = hosts.any(|host| !host.is_empty() && folder.ends_with(host));
    folder.parent().filter(|_| is_of_a_host).unwrap_or(folder)
}
