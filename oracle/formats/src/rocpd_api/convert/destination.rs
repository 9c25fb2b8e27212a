//! The output folder: what each process's files are called, and what they must not replace.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::source::{Source, folder_of, prefix_of};
use crate::rocpd_api::Error;
use crate::write::{Options, RunWriter, Staging, WriteError};
use crate::{Format, Process, recognise};

pub(super) struct Destination<'a> {
    pub(super) options: &'a Options,
    sources: &'a [Source],
    staging: Staging,
    /// The folder that holds all sources. Their places below it are kept, so that the passes and
    /// hosts of a job stay apart.
    root: PathBuf,
    prefixes: BTreeSet<String>,
}

impl<'a> Destination<'a> {
    pub(super) fn new(
        folder: &Path,
        sources: &'a [Source],
        options: &'a Options,
    ) -> Result<Self, Error> {
        let holds_all = |root: &&Path| sources.iter().all(|it| it.folder.starts_with(root));
        let root = sources.first().and_then(|first| first.folder.ancestors().find(holds_all));
        let root = root.map(PathBuf::from).unwrap_or_default();
        Ok(Self {
            options,
            sources,
            staging: Staging::new(folder)?,
            root,
            prefixes: BTreeSet::new(),
        })
    }

    /// Starts the files of `process`, which `is_alone` in its source as far as is known.
    pub(super) fn writer(
        &mut self,
        source: &Source,
        process: &Process,
        is_alone: bool,
    ) -> Result<RunWriter, Error> {
        let place = source.folder.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let own = source.prefix.as_deref().filter(|_| is_alone && !source.is_converted);
        let wanted = place.join(self.options.prefix_for(process, own)).display().to_string();
        let mut prefix = wanted.clone();
        for number in 2.. {
            if self.prefixes.insert(prefix.clone()) {
                break;
            } else if self.options.prefix.is_some() {
                let cause =
                    "several processes would get this prefix; put %pid% or %hostname% in it";
                return Err(refusal(&self.staging.target().join(prefix), cause));
            }
            prefix = format!("{wanted}-{number}");
        }
        Ok(RunWriter::create(&self.staging, &prefix, self.options, process)?)
    }

    pub(super) fn commit(self, names: Vec<PathBuf>) -> Result<(), Error> {
        let inputs: BTreeSet<_> = self
            .sources
            .iter()
            .flat_map(|source| &source.files)
            .flat_map(|file| file.canonicalize())
            .collect();
        let runs: BTreeSet<_> =
            self.sources.iter().map(|it| (it.folder.clone(), it.prefix.clone())).collect();
        let targets: BTreeSet<_> =
            Staging::parts(&names).iter().map(|it| self.staging.target().join(it)).collect();
        for target in &targets {
            if let Ok(existing) = target.canonicalize()
                && (inputs.contains(&existing)
                    || runs.contains(&(folder_of(target), prefix_of(target))))
            {
                let cause =
                    "it belongs to a run that is being read; choose another folder or prefix";
                return Err(refusal(target, cause));
            }
        }
        if let Some(stale) = stale_csv(&targets) {
            let cause = "it is left from another run, and would be mixed with this one; remove it";
            return Err(refusal(&stale, cause));
        }
        self.staging.commit(&names)?;
        Ok(())
    }
}

/// A CSV file that has the prefix of new ones, and that none of them replaces.
fn stale_csv(targets: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let is_csv = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "csv");
    let run_of = |file: &PathBuf| (file.parent().map(PathBuf::from), prefix_of(file));
    let runs: BTreeSet<_> = targets.iter().filter(is_csv).map(run_of).collect();
    let folders: BTreeSet<_> = runs.iter().flat_map(|(folder, _)| folder).collect();
    let entries = folders.into_iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
    entries.map(|entry| entry.path()).find(|file| {
        runs.contains(&run_of(file))
            && !targets.contains(file)
            && recognise(file) == Some(Format::Csv)
    })
}

fn refusal(path: &Path, cause: &str) -> Error {
    WriteError::at(path)(io::Error::new(ErrorKind::AlreadyExists, cause)).into()
}
