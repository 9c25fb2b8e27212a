//! Finding what there is to check under the PATHs of a command.

mod archive;
mod built_in;
mod renamed;
mod walk;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rocprof_oracle_files::Scratch;
use rocprof_oracle_findings::Finding;

use crate::rules::{ARCHIVE_DAMAGED, ARCHIVE_ESCAPE, ARCHIVE_LIMIT, LEFT_OUT};
use archive::{Allowance, Fault, Unpacker};

/// An artefact service zips what it is given, which is often a tar file of tar files.
const MAX_ARCHIVE_DEPTH: usize = 3;

/// What was found. Files from archives can be opened for as long as this lives.
#[derive(Default)]
pub(crate) struct Inputs {
    /// Thread traces outside fixture folders.
    pub(crate) traces: Vec<PathBuf>,
    /// Files in one of rocprofv3's five formats.
    pub(crate) run_files: Vec<PathBuf>,
    /// Viewer files and instruction statistics.
    pub(crate) viewer_files: Vec<PathBuf>,
    /// Saved counter listings.
    pub(crate) catalogs: Vec<PathBuf>,
    /// Fixture folders and packet text files.
    pub(crate) fixtures: Vec<PathBuf>,
    /// Where recordings are, other than beside their traces.
    pub(crate) recordings: Vec<PathBuf>,
    /// What could not be listed or unpacked.
    pub(crate) findings: Vec<Finding>,
    /// The PATHs that gave none of the above.
    pub(crate) barren: Vec<PathBuf>,
    /// The PATHs, as they are shown.
    pub(crate) roots: Vec<PathBuf>,
    unpacked: Vec<Unpacked>,
}

/// A scratch folder that stands for an archive, or for the built-in corpus.
pub(crate) struct Unpacked {
    pub(crate) folder: PathBuf,
    pub(crate) shown: PathBuf,
    _scratch: Scratch,
}

/// Searches `paths`, and fails if one of them does not exist.
pub(crate) fn discover(paths: &[PathBuf]) -> Result<Inputs> {
    discover_within(paths, None)
}

/// As [`discover`], with the user's limit on what one archive may unpack to.
pub(crate) fn discover_within(paths: &[PathBuf], unpack_limit: Option<u64>) -> Result<Inputs> {
    let mut search = Search { unpack_limit, ..Search::default() };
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
    /// `path` as users know it: inside its archive, and not in a scratch folder.
    pub(crate) fn shown(&self, path: &Path) -> PathBuf {
        let inside = |unpacked: &Unpacked| {
            let rest = path.strip_prefix(&unpacked.folder).ok()?;
            Some(unpacked.shown.components().chain(rest.components()).collect())
        };
        self.unpacked.iter().find_map(inside).unwrap_or_else(|| path.to_owned())
    }

    /// `path` below the PATH that it was found under; for a PATH that is a file, its name.
    pub(crate) fn relative(&self, path: &Path) -> PathBuf {
        let shown = self.shown(path);
        let below = self.roots.iter().filter_map(|root| shown.strip_prefix(root).ok());
        let below = below.map(Path::as_os_str).find(|rest| !rest.is_empty());
        below.or(shown.file_name()).unwrap_or_default().into()
    }

    pub(crate) fn unpacked(&self) -> &[Unpacked] {
        &self.unpacked
    }

    fn add_scratch(&mut self, shown: PathBuf) -> Result<PathBuf> {
        let create = || {
            let scratch = Scratch::new()?;
            // One level down, since an ISA listing is also looked for above a trace's folder.
            let folder = scratch.path().canonicalize()?.join("contents");
            fs::create_dir(&folder).map(|()| Unpacked { folder, shown, _scratch: scratch })
        };
        let unpacked = create().with_context(|| {
            format!("cannot make a scratch folder in {}", std::env::temp_dir().display())
        })?;
        let folder = unpacked.folder.clone();
        self.unpacked.push(unpacked);
        Ok(folder)
    }
}

#[derive(Default)]
struct Search {
    inputs: Inputs,
    unpack_limit: Option<u64>,
    /// Whether each file met so far was of use, by its true path: PATHs may overlap.
    met: HashMap<PathBuf, bool>,
    /// What is left to the outermost archive that is being searched, and the depth in it.
    nesting: Option<(Allowance, usize)>,
}

impl Search {
    fn add_root(&mut self, path: &Path) -> Result<()> {
        self.inputs.roots.push(self.inputs.shown(path));
        let is_of_use =
            if path.is_dir() { self.add_folder(path)? } else { self.add_once(path, true)? };
        if !is_of_use {
            self.inputs.barren.push(path.to_owned());
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<bool> {
        let files = walk::files_under(folder, &mut self.inputs.findings);
        let mut fixtures: HashSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
        fixtures.retain(|folder| rocprof_oracle_fuzz::is_fixture(folder));
        let mut is_of_use = !fixtures.is_empty();
        for file in &files {
            if !file.ancestors().any(|folder| fixtures.contains(folder)) {
                is_of_use |= self.add_once(file, false)?;
            }
        }
        self.inputs.fixtures.extend(fixtures.into_iter().map(Path::to_owned));
        Ok(is_of_use)
    }

    /// Adds a file, which `is_named` if it is a PATH itself, and says whether it is of use.
    fn add_once(&mut self, file: &Path, is_named: bool) -> Result<bool> {
        let absolute = std::path::absolute(file)?;
        let folder = absolute.parent().and_then(|folder| folder.canonicalize().ok());
        let identity = folder.zip(file.file_name()).map_or(absolute, |(at, name)| at.join(name));
        if let Some(&is_of_use) = self.met.get(&identity) {
            return Ok(is_of_use);
        }
        let is_of_use = self.add_file(file, is_named)?;
        self.met.insert(identity, is_of_use);
        Ok(is_of_use)
    }

    fn add_file(&mut self, file: &Path, is_named: bool) -> Result<bool> {
        let list = if rocprof_oracle_traces::is_trace(file) {
            &mut self.inputs.traces
        } else if rocprof_oracle_fuzz::is_fixture(file) {
            &mut self.inputs.fixtures
        } else if rocprof_oracle_derived::is_output(file) {
            &mut self.inputs.viewer_files
        } else if let Some(kind) = archive::Kind::of(file) {
            return self.add_archive(file, kind);
        } else if rocprof_oracle_catalog::is_listing(file) {
            &mut self.inputs.catalogs
        } else if rocprof_oracle_formats::recognise(file).is_some() {
            &mut self.inputs.run_files
        } else if rocprof_oracle_traces::looks_like_trace(file)
            && (is_named || renamed::decodes_as_trace(file))
        {
            &mut self.inputs.traces
        } else {
            return Ok(false);
        };
        list.push(file.to_owned());
        Ok(true)
    }

    fn add_archive(&mut self, archive: &Path, kind: archive::Kind) -> Result<bool> {
        let outer = self.nesting.take();
        let (mut allowance, depth) =
            outer.unwrap_or_else(|| (Allowance::new(archive, self.unpack_limit), 0));
        let findings_before = self.inputs.findings.len();
        let folder = if depth < MAX_ARCHIVE_DEPTH {
            self.unpack(archive, kind, &mut allowance)?
        } else {
            let message = format!("lies inside {MAX_ARCHIVE_DEPTH} other archives");
            self.inputs.findings.push(ARCHIVE_LIMIT.finding(message).in_file(archive));
            None
        };
        let is_faulty = self.inputs.findings.len() > findings_before;
        self.nesting = Some((allowance, depth + 1));
        let is_of_use = folder.map_or(Ok(false), |folder| self.add_folder(&folder))?;
        self.nesting = self.nesting.take().filter(|_| depth > 0).map(|(left, _)| (left, depth));
        Ok(is_of_use || is_faulty)
    }

    /// The folder that now holds the archive's members, unless it was refused.
    fn unpack(
        &mut self,
        archive: &Path,
        kind: archive::Kind,
        allowance: &mut Allowance,
    ) -> Result<Option<PathBuf>> {
        let folder = self.inputs.add_scratch(self.inputs.shown(archive))?;
        let mut unpacker = Unpacker::new(&folder, allowance);
        let ending = unpacker.unpack(archive, kind);
        let mut report = |finding: Finding| self.inputs.findings.push(finding.in_file(archive));
        if !unpacker.escaping.is_empty() {
            let finding = ARCHIVE_ESCAPE.finding("members lead outside the archive's folder");
            report(walk::listing(finding, &unpacker.escaping));
        }
        if !unpacker.left_out.is_empty() {
            let finding = LEFT_OUT.finding("links and devices were not unpacked");
            report(walk::listing(finding, &unpacker.left_out));
        }
        match ending {
            Ok(()) => {}
            Err(Fault::Damaged(cause)) => {
                report(ARCHIVE_DAMAGED.finding(format!("cannot be unpacked: {cause}")));
            }
            Err(Fault::TooLarge(cause)) => {
                report(ARCHIVE_LIMIT.finding(cause));
                self.inputs.unpacked.pop();
                return Ok(None);
            }
            Err(Fault::Scratch(error)) => {
                let (archive, scratch) = (self.inputs.shown(archive), std::env::temp_dir());
                anyhow::bail!(
                    "cannot unpack {} in {}: {error}",
                    archive.display(),
                    scratch.display()
                );
            }
        }
        Ok(Some(folder))
    }

    fn finish(self) -> Inputs {
        let mut inputs = self.inputs;
        let Inputs { traces, run_files, viewer_files, catalogs, fixtures, .. } = &mut inputs;
        for list in [traces, run_files, viewer_files, catalogs, fixtures] {
            list.sort();
            list.dedup();
        }
        let mut findings = std::mem::take(&mut inputs.findings);
        for finding in &mut findings {
            finding.path =
                finding.path.take().map(|path| inputs.shown(path.as_ref()).display().to_string());
        }
        Inputs { findings, ..inputs }
    }
}
