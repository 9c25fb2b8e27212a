//! The funcmaps that go with a trace or a viewer folder. Each folder is listed once, and each set of
//! code objects is read once, however many traces share them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rocprof_oracle_files::{entries, file_name};
use rocprof_oracle_findings::Finding;

use super::code_objects::{Funcmaps, is_code_object};
use super::source::Found;

/// Finds funcmaps, from any number of threads.
#[derive(Debug, Default)]
pub struct FuncmapFinder {
    in_folder: Cache<Folder>,
    in_tree: Cache<CodeObjects>,
}

/// Some code objects, whose funcmaps are read when they are first needed.
#[derive(Debug, Default)]
pub(super) struct CodeObjects {
    files: Vec<PathBuf>,
    loaded: OnceLock<(Funcmaps, Vec<Finding>)>,
}

#[derive(Debug, Default)]
struct Folder {
    all: Arc<CodeObjects>,
    by_process: BTreeMap<String, Arc<CodeObjects>>,
}

#[derive(Debug, Default)]
struct Cache<T>(Mutex<HashMap<PathBuf, Arc<T>>>);

impl FuncmapFinder {
    /// The code objects in the trace's folder, or else in the one above. Where several processes
    /// wrote there, only those whose name starts as the trace's does.
    pub(super) fn beside(&self, trace: &Path) -> Option<Arc<CodeObjects>> {
        let folders = trace.ancestors().skip(1).take(2);
        let mut folders = folders.map(|folder| self.in_folder.get(folder, Folder::read));
        let folder = folders.find(|folder| !folder.all.files.is_empty())?;
        Some(Arc::clone(folder.by_process.get(&process_of(trace)).unwrap_or(&folder.all)))
    }

    /// The code objects in `folder`, at any depth.
    pub(super) fn under(&self, folder: &Path) -> Arc<CodeObjects> {
        let folder = if folder == "" { Path::new(".") } else { folder };
        let search = |folder: &Path| Found::under(folder).unwrap_or_default().code_objects;
        self.in_tree.get(folder, |folder| CodeObjects::new(search(folder)))
    }
}

impl CodeObjects {
    fn new(files: Vec<PathBuf>) -> Self {
        Self { files, loaded: OnceLock::new() }
    }

    /// `None` unless one is instrumented. Only then are the unreadable ones added to `findings`.
    pub(super) fn funcmaps(&self, findings: &mut Vec<Finding>) -> Option<&Funcmaps> {
        let (funcmaps, faults) = self.loaded.get_or_init(|| Funcmaps::load(&self.files, true));
        (!funcmaps.is_empty()).then(|| {
            let unseen: Vec<_> = faults.iter().filter(|it| !findings.contains(it)).collect();
            findings.extend(unseen.into_iter().cloned());
            funcmaps
        })
    }
}

impl Folder {
    fn read(path: &Path) -> Self {
        let mut files = entries(path);
        files.retain(|file| is_code_object(file) && file.is_file());
        let mut by_process = BTreeMap::<_, Vec<_>>::new();
        for file in &files {
            by_process.entry(process_of(file)).or_default().push(file.clone());
        }
        let shared = |files| Arc::new(CodeObjects::new(files));
        let by_process = by_process.into_iter().map(|(process, files)| (process, shared(files)));
        Self { by_process: by_process.collect(), all: shared(files) }
    }
}

impl<T> Cache<T> {
    fn get(&self, path: &Path, make: impl FnOnce(&Path) -> T) -> Arc<T> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(values.entry(path.to_owned()).or_insert_with(|| Arc::new(make(path))))
    }
}

fn process_of(file: &Path) -> String {
    file_name(file).split('_').next().unwrap_or_default().to_owned()
}
