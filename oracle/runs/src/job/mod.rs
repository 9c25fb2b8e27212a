//! Grouping files into runs.

mod file;
mod file_set;
mod neighbours;
mod origins;
mod stable_names;
mod summaries;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocprof_oracle_files::file_name;
use rocprof_oracle_formats::{Category, FileName, is_summary};

pub(crate) use file::{InputFile, skim};
use file_set::FileSet;
use neighbours::Neighbours;
use origins::Origin;
pub(crate) use summaries::SummaryFile;

/// The runs among some files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// The runs, sorted by name.
    pub runs: Vec<Run>,
}

/// The files that should tell the same story: those of one process in one counter pass, or
/// converted files together with what they were made from.
#[derive(Clone, Debug)]
pub struct Run {
    name: PathBuf,
    pub(crate) own: Vec<InputFile>,
    /// The files that `own` were made from.
    pub(crate) origin: Vec<InputFile>,
    pub(crate) repeats_others: bool,
    /// The runs in the same output folder.
    pub(crate) beside: Arc<Neighbours>,
    /// All the runs of the job.
    pub(crate) in_job: Arc<Neighbours>,
    pub(crate) summaries: Vec<SummaryFile>,
    /// The categories whose CSV files are there, but were not to be read.
    pub(crate) excluded: Vec<Category>,
}

impl Run {
    /// The run's folder and the prefix of its files, such as `out/node/41000`.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The run's files. An OTF2 archive is given by its anchor.
    pub fn files(&self) -> Vec<&Path> {
        self.own.iter().chain(&self.origin).map(|file| file.path.as_path()).collect()
    }

    /// Those of its [`files`](Self::files) that the others were converted from.
    pub fn origin(&self) -> impl Iterator<Item = &Path> {
        self.origin.iter().map(|file| file.path.as_path())
    }

    /// The size of [`files`](Self::files).
    pub fn bytes(&self) -> u64 {
        self.own.iter().chain(&self.origin).map(|file| file.bytes).sum()
    }
}

impl Job {
    /// Tells the runs of the `files` that the user left out, so that those do not count as lost.
    #[doc(hidden)]
    pub fn note_excluded(&mut self, files: &[PathBuf]) {
        let mut categories = HashMap::<_, Vec<_>>::new();
        for file in files {
            if let Some(FileName { prefix, stem, category: Some(category), .. }) =
                FileName::parse(&file_name(file))
                && !stem.ends_with("_stats")
            {
                categories.entry((file.parent(), Some(prefix))).or_default().push(category);
            }
        }
        for run in &mut self.runs {
            let places: BTreeSet<_> = (run.own.iter().chain(&run.origin))
                .map(|file| (file.path.parent(), file.prefix.clone()))
                .collect();
            run.excluded = places
                .iter()
                .filter_map(|place| categories.get(place))
                .flatten()
                .cloned()
                .collect();
        }
    }
}

/// Recognises `files` by their content, and groups them into runs. Foreign ones are left out.
pub fn group(files: &[PathBuf]) -> Job {
    let files = files.iter().collect::<BTreeSet<_>>();
    let recognised = files.iter().filter_map(|path| InputFile::probe(path)).collect();
    let mut runs = runs_of(&file_set::file_sets(recognised));
    runs.sort_by(|one, other| one.name.cmp(&other.name));
    neighbours::introduce(&mut runs);
    summaries::attach(files.into_iter().filter(|path| is_summary(path)).cloned(), &mut runs);
    Job { runs }
}

fn runs_of(sets: &[FileSet]) -> Vec<Run> {
    let origins = origins::origins(sets);
    let mut absorbed = BTreeSet::<usize>::new();
    let mut runs = Vec::new();
    for (index, (set, origin)) in sets.iter().zip(&origins).enumerate() {
        // An origin needs no run of its own when this run reads all its files.
        let is_read_whole = |source: &usize| {
            (matches!(origin, Origin::Set(_)) || sets[*source].files.len() == 1)
                && origins[*source].sets().is_empty()
                && !absorbed.contains(source)
        };
        let absorbs = origin.sets().iter().all(is_read_whole);
        if absorbs {
            absorbed.extend(origin.sets());
        }
        let origin = match origin {
            Origin::Set(source) => sets[*source].files.clone(),
            _ => origin.sets().iter().filter_map(|db| sets[*db].database().cloned()).collect(),
        };
        let (name, own) = (set.name.clone(), set.files.clone());
        let (beside, in_job, summaries, excluded) = Default::default();
        let repeats_others = !absorbs;
        runs.push((
            index,
            Run { name, own, origin, repeats_others, beside, in_job, summaries, excluded },
        ));
    }
    runs.into_iter().filter(|(index, _)| !absorbed.contains(index)).map(|(_, run)| run).collect()
}

/// The folder of the counter pass that `path` is in, such as `pass_2` or `pmc_2`.
pub(crate) fn counter_pass(path: &Path) -> Option<&str> {
    path.iter().rev().filter_map(|part| part.to_str()).find(|part| {
        let number = part.strip_prefix("pass_").or(part.strip_prefix("pmc_"));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    })
}
