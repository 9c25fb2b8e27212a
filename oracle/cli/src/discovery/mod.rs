//! Finding what there is to check under the PATHs of a command.
//!
//! Public for the command alone, and no part of the library's interface.

mod archive;
mod built_in;
mod by_name;
mod copies;
mod other_tools;
mod renamed;
mod reproduce;
mod search;
mod walk;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rocprof_oracle_files::{Scratch, folder_shown_as, shown_path};
use rocprof_oracle_findings::Finding;

pub(crate) use built_in::NAME as BUILT_IN;
use search::Search;

use crate::pattern::PathPattern;
use crate::rules::OTHER_TOOL;

/// What was found. Files from archives can be opened for as long as this lives.
#[derive(Default)]
pub struct Inputs {
    /// Thread traces outside fixture folders.
    pub traces: Vec<PathBuf>,
    /// Files in one of rocprofv3's five formats.
    pub run_files: Vec<PathBuf>,
    /// The CSV files of `rocpd summary`.
    pub(crate) summaries: Vec<PathBuf>,
    /// rocprofiler-systems' Perfetto traces and databases. The databases are run files too.
    pub(crate) systems_files: Vec<PathBuf>,
    /// Viewer files and instruction statistics.
    pub viewer_files: Vec<PathBuf>,
    /// Saved counter listings.
    pub catalogs: Vec<PathBuf>,
    /// Fixture folders and packet text files.
    pub fixtures: Vec<PathBuf>,
    /// The files and folders that `--exclude` left out.
    pub(crate) excluded: Vec<PathBuf>,
    /// Where recordings are, other than beside their traces.
    pub(crate) recordings: Vec<PathBuf>,
    /// What could not be listed or unpacked.
    pub findings: Vec<Finding>,
    /// The PATHs that gave none of the above.
    pub(crate) empty_roots: Vec<PathBuf>,
    /// The PATHs, as they are shown.
    pub(crate) roots: Vec<PathBuf>,
    unpacked: Vec<Unpacked>,
}

/// A scratch folder that stands for an archive, or for the built-in corpus.
struct Unpacked {
    folder: PathBuf,
    shown: PathBuf,
    _scratch: Scratch,
}

/// How to search.
#[derive(Default)]
pub(crate) struct Options {
    /// What one archive may unpack to.
    pub(crate) unpack_limit: Option<u64>,
    /// What to leave out, below each PATH.
    pub(crate) exclude: Vec<PathPattern>,
    /// Whether a copy of a trace or a run's file is an input of its own.
    pub(crate) keeps_copies: bool,
}

impl Options {
    /// With the patterns of `--exclude`.
    pub(crate) fn excluding(patterns: &[String]) -> Result<Self> {
        let parse = |text: &String| text.parse().with_context(|| format!("--exclude {text}"));
        let exclude = patterns.iter().map(parse).collect::<Result<_>>()?;
        Ok(Self { exclude, ..Self::default() })
    }
}

/// Searches `paths`, and fails if one of them does not exist.
pub fn discover(paths: &[PathBuf]) -> Result<Inputs> {
    discover_with(paths, Options::default())
}

pub(crate) fn discover_with(paths: &[PathBuf], options: Options) -> Result<Inputs> {
    let mut search = Search::new(options);
    for path in paths {
        let kind = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(kind.is_dir() || kind.is_file(), "{} is not a file or a folder", path.display());
    }
    paths.iter().try_for_each(|path| search.add_root(path))?;
    Ok(search.finish())
}

/// Unpacks the corpus that is part of the program.
pub(crate) fn built_in() -> Result<Inputs> {
    let mut search = Search::default();
    let folder = search.inputs.add_scratch(built_in::NAME.into())?;
    built_in::write(&folder).context("cannot unpack the built-in corpus")?;
    search.add_root(&folder.join(built_in::FIXTURES))?;
    search.inputs.recordings.push(folder.join(built_in::RECORDINGS));
    Ok(search.finish())
}

impl Inputs {
    /// `path` below the PATH that it was found under; for a PATH that is a file, its name.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let shown = shown_path(path);
        let below = self.roots.iter().filter_map(|root| shown.strip_prefix(root).ok());
        let below = below.map(Path::as_os_str).find(|rest| !rest.is_empty());
        below.or(shown.file_name()).unwrap_or_default().into()
    }

    /// What to add when there is nothing to work on: whose output was passed over, and what could
    /// not be opened or was excluded.
    pub fn passed_over(&self) -> String {
        let line = |finding: &Finding| match finding
            .path
            .as_ref()
            .filter(|_| finding.rule != OTHER_TOOL.id)
        {
            Some(path) => format!("; {path}: {}", finding.message),
            None => format!("; {}", finding.message),
        };
        self.findings.iter().take(3).map(line).collect()
    }

    /// The folder that holds the files of `root`, which differs from it for an archive.
    pub(crate) fn folder_of<'a>(&'a self, root: &'a Path) -> &'a Path {
        self.unpacked.iter().find(|it| it.shown == root).map_or(root, |it| &it.folder)
    }

    /// A folder, and the files in it that `root` stands for, whether or not they were recognised.
    pub(crate) fn files_of<'a>(&'a self, root: &'a Path) -> (&'a Path, Vec<PathBuf>) {
        match self.folder_of(root) {
            folder if folder.is_dir() => {
                (folder, walk::files_under(folder, |_| false, &mut Vec::new()))
            }
            file => (file.parent().unwrap_or(file), vec![file.to_owned()]),
        }
    }

    fn add_scratch(&mut self, shown: PathBuf) -> Result<PathBuf> {
        let create = || {
            let scratch = Scratch::new()?;
            let folder = folder_shown_as(&scratch.path().canonicalize()?, &shown);
            fs::create_dir_all(&folder).map(|()| Unpacked { folder, shown, _scratch: scratch })
        };
        let unpacked = create().with_context(|| {
            format!("cannot make a scratch folder in {}", std::env::temp_dir().display())
        })?;
        let folder = unpacked.folder.clone();
        self.unpacked.push(unpacked);
        Ok(folder)
    }
}
