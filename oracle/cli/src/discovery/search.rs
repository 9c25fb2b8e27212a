//! Sorting files by kind, through folders and archives.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rocprof_oracle_files::shown_path;
use rocprof_oracle_findings::Finding;

use super::archive::{self, Allowance, Fault, Unpacker};
use super::{Inputs, renamed, walk};
use crate::rules::{ARCHIVE_DAMAGED, ARCHIVE_ESCAPE, ARCHIVE_LIMIT, LEFT_OUT};

/// An artefact service zips what it is given, which is often a tar file of tar files.
const MAX_ARCHIVE_DEPTH: usize = 3;

#[derive(Default)]
pub(super) struct Search {
    pub(super) inputs: Inputs,
    unpack_limit: Option<u64>,
    /// Whether each file seen so far was recognised, by its true path: PATHs may overlap.
    seen: HashMap<PathBuf, bool>,
    /// What is left to the outermost archive that is being searched, and the depth in it.
    nesting: Option<(Allowance, usize)>,
}

impl Search {
    pub(super) fn new(unpack_limit: Option<u64>) -> Self {
        Self { unpack_limit, ..Self::default() }
    }

    pub(super) fn add_root(&mut self, path: &Path) -> Result<()> {
        self.inputs.roots.push(shown_path(path));
        let is_recognised =
            if path.is_dir() { self.add_folder(path)? } else { self.add_once(path, true)? };
        if !is_recognised {
            self.inputs.empty_roots.push(path.to_owned());
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<bool> {
        let files = walk::files_under(folder, &mut self.inputs.findings);
        let mut fixtures: HashSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
        fixtures.retain(|folder| rocprof_oracle_fixture::is_fixture(folder));
        let mut is_recognised = !fixtures.is_empty();
        for file in &files {
            if !file.ancestors().any(|folder| fixtures.contains(folder)) {
                is_recognised |= self.add_once(file, false)?;
            }
        }
        self.inputs.fixtures.extend(fixtures.into_iter().map(Path::to_owned));
        Ok(is_recognised)
    }

    /// Adds a file, which `is_named` if it is a PATH itself, and says whether it was recognised.
    fn add_once(&mut self, file: &Path, is_named: bool) -> Result<bool> {
        let absolute = std::path::absolute(file)?;
        let folder = absolute.parent().and_then(|folder| folder.canonicalize().ok());
        let identity = folder.zip(file.file_name()).map_or(absolute, |(at, name)| at.join(name));
        if let Some(&is_recognised) = self.seen.get(&identity) {
            return Ok(is_recognised);
        }
        let is_recognised = self.add_file(file, is_named)?;
        self.seen.insert(identity, is_recognised);
        Ok(is_recognised)
    }

    fn add_file(&mut self, file: &Path, is_named: bool) -> Result<bool> {
        let list = if rocprof_oracle_traces::is_trace(file) {
            &mut self.inputs.traces
        } else if rocprof_oracle_fixture::is_fixture(file) {
            &mut self.inputs.fixtures
        } else if rocprof_oracle_derived::is_output(file) {
            &mut self.inputs.viewer_files
        } else if let Some(kind) = archive::Kind::of(file) {
            return self.add_archive(file, kind);
        } else if rocprof_oracle_catalog::is_listing(file) {
            &mut self.inputs.catalogs
        } else if rocprof_oracle_formats::recognise(file).is_some() {
            if rocprof_oracle_derived::export::is_timeline(file) {
                return Ok(false);
            }
            &mut self.inputs.run_files
        } else if rocprof_oracle_formats::is_summary(file) {
            // It is checked against the databases beside it, and is nothing to check by itself.
            self.inputs.summaries.push(file.to_owned());
            return Ok(false);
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
        let is_recognised = folder.map_or(Ok(false), |folder| self.add_folder(&folder))?;
        self.nesting = self.nesting.take().filter(|_| depth > 0).map(|(left, _)| (left, depth));
        Ok(is_recognised || is_faulty)
    }

    /// The folder that now holds the archive's members, unless it was refused.
    fn unpack(
        &mut self,
        archive: &Path,
        kind: archive::Kind,
        allowance: &mut Allowance,
    ) -> Result<Option<PathBuf>> {
        let folder = self.inputs.add_scratch(shown_path(archive))?;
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
                let (archive, scratch) = (shown_path(archive), std::env::temp_dir());
                anyhow::bail!(
                    "cannot unpack {} in {}: {error}",
                    archive.display(),
                    scratch.display()
                );
            }
        }
        Ok(Some(folder))
    }

    pub(super) fn finish(self) -> Inputs {
        let mut inputs = self.inputs;
        let Inputs { traces, run_files, viewer_files, catalogs, fixtures, .. } = &mut inputs;
        for list in [traces, run_files, viewer_files, catalogs, fixtures] {
            list.sort();
            list.dedup();
        }
        inputs
    }
}
