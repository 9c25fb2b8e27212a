//! Writing captures to a folder, whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rocprof_oracle_files::{StagingFolder, file_name};
use rocprof_oracle_records::Summary;

use super::timeline::Timeline;
use super::viewer::ViewerFiles;
use super::{Capture, Decode, Error, Target, export};
use crate::pairing::parent;
use crate::viewer::folder::Name;
use crate::viewer::model::statistics_name;

/// What a capture can be converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// rocprofv3's `ui_output_*` folder, and its `stats_*.csv`.
    Viewer,
    /// A Perfetto timeline of the waves and their instructions.
    Perfetto,
}

/// What was made of one capture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The path of its traces, with `*` for what differs.
    pub source: String,
    /// What the traces held.
    pub summary: Summary,
    /// The files and folders that were written.
    pub files: Vec<PathBuf>,
}

/// The outputs of one capture in `folder`.
struct Paths {
    viewer: Option<[PathBuf; 2]>,
    timeline: Option<PathBuf>,
}

impl Paths {
    fn new(capture: &Capture, formats: &[Format], folder: &Path) -> Self {
        let at = |name: &str| folder.join(&capture.subfolder).join(name);
        let viewer = format!("ui_output_{}", capture.name);
        let timeline = format!("timeline_{}.pftrace", capture.name);
        Self {
            viewer: (formats.contains(&Format::Viewer))
                .then(|| [at(&viewer), at(&statistics_name(&viewer))]),
            timeline: formats.contains(&Format::Perfetto).then(|| at(&timeline)),
        }
    }

    fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.viewer.iter().flatten().chain(&self.timeline)
    }

    fn create(&self) -> io::Result<Vec<Box<dyn Target>>> {
        self.all().try_for_each(|path| fs::create_dir_all(parent(path)))?;
        let mut targets: Vec<Box<dyn Target>> = Vec::new();
        if let Some([folder, statistics]) = &self.viewer {
            targets.push(Box::new(ViewerFiles::create(folder, statistics)?));
        }
        if let Some(path) = &self.timeline {
            targets.push(Box::new(Timeline::create(path)?));
        }
        Ok(targets)
    }
}

/// Writes each capture to `folder`. The outputs are finished in a hidden folder, and take their
/// names when all are complete.
pub fn convert<E: From<Error>>(
    captures: &[Capture],
    formats: &[Format],
    folder: &Path,
    decode: &mut Decode<'_, E>,
) -> Result<Vec<Converted>, E> {
    for capture in captures {
        let viewer = Paths::new(capture, formats, folder).viewer;
        viewer.iter().flatten().try_for_each(|path| ensure_replaceable(path, capture))?;
    }
    let staging = StagingFolder::new(folder).map_err(Error::at(folder))?;
    let (staged, replaced) = (staging.path().join("new"), staging.path().join("old"));
    let mut converted = Vec::new();
    for capture in captures {
        let targets = Paths::new(capture, formats, &staged).create().map_err(Error::at(folder))?;
        let summary = export(capture, decode, targets, folder)?.summary;
        let files = Paths::new(capture, formats, folder).all().cloned().collect();
        converted.push(Converted { source: capture.shown.clone(), summary, files });
    }
    if converted.iter().all(|it| it.summary.waves + it.summary.occupancy == 0) {
        let cause = "nothing was written, since no trace holds a wave or an occupancy record";
        return Err(Error::refusal(folder, cause).into());
    }
    for (capture, done) in captures.iter().zip(&converted) {
        for (from, to) in Paths::new(capture, formats, &staged).all().zip(&done.files) {
            replace(from, to, &replaced).map_err(Error::at(to))?;
        }
    }
    Ok(converted)
}

/// Refuses to replace what rocprofv3 wrote with the traces, or a folder that holds other files.
fn ensure_replaceable(path: &Path, capture: &Capture) -> Result<(), Error> {
    let Ok(existing) = path.canonicalize() else { return Ok(()) };
    let trace = capture.traces[0].1.canonicalize().unwrap_or_default();
    if trace.ancestors().skip(1).take(2).any(|folder| folder == parent(&existing)) {
        let cause = "this lies beside the traces, and is not replaced: choose another folder";
        return Err(Error::refusal(path, cause));
    }
    let mut entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    match entries.find(|entry| entry.is_dir() || Name::of(entry).is_none()) {
        Some(other) => {
            let cause = format!("it is not replaced, since it holds {}", file_name(&other));
            Err(Error::refusal(path, cause))
        }
        None => Ok(()),
    }
}

/// A folder cannot be renamed over another, so that one goes by way of `discarded`.
fn replace(from: &Path, to: &Path, discarded: &Path) -> io::Result<()> {
    fs::create_dir_all(parent(to))?;
    if !(from.is_dir() && to.is_dir()) {
        return fs::rename(from, to);
    }
    fs::rename(to, discarded)?;
    fs::rename(from, to)?;
    fs::remove_dir_all(discarded)
}
