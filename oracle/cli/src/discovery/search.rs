//! Sorting files by kind, through folders and archives.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rocprof_oracle_files::shown_path;
use rocprof_oracle_findings::{Finding, counted};
use rocprof_oracle_formats::Format;

use super::archive::{self, Allowance, Fault, Unpacker};
use super::other_tools::{self, Tool};
use super::{Inputs, Options, by_name, copies, renamed, walk};
use crate::rules::{
    ARCHIVE_DAMAGED, ARCHIVE_ESCAPE, ARCHIVE_LIMIT, ARCHIVE_UNREAD, EXCLUDED, LEFT_OUT, OTHER_TOOL,
};

/// An artefact service zips what it is given, which is often a tar file of tar files.
const MAX_ARCHIVE_DEPTH: usize = 3;

#[derive(Default)]
pub(super) struct Search {
    pub(super) inputs: Inputs,
    options: Options,
    /// The files that are packed by a method that is not read.
    packed: Vec<PathBuf>,
    /// The files of other profilers, by the PATH that they are under.
    of_other_tools: BTreeMap<(PathBuf, Tool), Vec<PathBuf>>,
    /// Whether each file seen so far was recognised, by its true path: PATHs may overlap.
    seen: HashMap<PathBuf, bool>,
    /// What is left to the outermost archive that is being searched, and the depth in it.
    nesting: Option<(Allowance, usize)>,
}

/// What came out of an archive.
#[derive(Default)]
struct Contents {
    /// Where its members are, unless it was refused.
    folder: Option<PathBuf>,
    /// Why some of them are missing.
    damage: Option<String>,
    shows_profile: bool,
}

impl Search {
    pub(super) fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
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

    /// The PATH that is being searched.
    fn root(&self) -> PathBuf {
        self.inputs.roots.last().cloned().unwrap_or_default()
    }

    fn add_folder(&mut self, folder: &Path) -> Result<bool> {
        let root = self.root();
        let Inputs { excluded, findings, .. } = &mut self.inputs;
        let excludes = |path: &Path| {
            let shown = shown_path(path);
            let below = shown.strip_prefix(&root).unwrap_or(&shown).to_string_lossy();
            let is_excluded = self.options.exclude.iter().any(|pattern| pattern.matches(&below));
            excluded.extend(is_excluded.then(|| path.to_owned()));
            is_excluded
        };
        let files = walk::files_under(folder, excludes, findings);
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
            return self.add_archive(file, kind, is_named);
        } else if rocprof_oracle_catalog::is_listing(file) {
            &mut self.inputs.catalogs
        } else if let Some(tool) = other_tools::writer_of(file) {
            return Ok(self.add_file_of(tool, file));
        } else if rocprof_oracle_formats::recognise(file)
            .is_some_and(|format| format != Format::Csv || is_named || other_tools::is_table(file))
        {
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
            self.packed.extend(by_name::is_packed_unread(file).then(|| file.to_owned()));
            return Ok(false);
        };
        list.push(file.to_owned());
        Ok(true)
    }

    /// Of other tools' files, only rocprofiler-systems' are checked.
    fn add_file_of(&mut self, tool: Tool, file: &Path) -> bool {
        if tool != Tool::Systems {
            self.of_other_tools.entry((self.root(), tool)).or_default().push(file.to_owned());
            return false;
        }
        let format = rocprof_oracle_formats::recognise(file);
        self.inputs.systems_files.extend(format.map(|_| file.to_owned()));
        self.inputs.run_files.extend((format == Some(Format::Rocpd)).then(|| file.to_owned()));
        format.is_some()
    }

    fn add_archive(&mut self, archive: &Path, kind: archive::Kind, is_named: bool) -> Result<bool> {
        let outer = self.nesting.take();
        let (mut allowance, depth) =
            outer.unwrap_or_else(|| (Allowance::new(archive, self.options.unpack_limit), 0));
        let findings_before = self.inputs.findings.len();
        let unpacked = if depth < MAX_ARCHIVE_DEPTH {
            self.unpack(archive, kind, &mut allowance)?
        } else {
            let message = format!("lies inside {MAX_ARCHIVE_DEPTH} other archives");
            self.inputs.findings.push(ARCHIVE_LIMIT.finding(message).in_file(archive));
            Contents::default()
        };
        let mut is_recognised = self.inputs.findings.len() > findings_before;
        self.nesting = Some((allowance, depth + 1));
        let holds_profile = unpacked.folder.map_or(Ok(false), |folder| self.add_folder(&folder))?;
        self.nesting = self.nesting.take().filter(|_| depth > 0).map(|(left, _)| (left, depth));

        if let Some(cause) = unpacked.damage {
            let is_relevant = is_named || holds_profile || unpacked.shows_profile;
            let rule = if is_relevant { &ARCHIVE_DAMAGED } else { &ARCHIVE_UNREAD };
            let finding = rule.finding(format!("cannot be unpacked: {cause}"));
            self.inputs.findings.push(finding.in_file(archive));
            is_recognised |= is_relevant;
        }
        Ok(is_recognised || holds_profile)
    }

    fn unpack(
        &mut self,
        archive: &Path,
        kind: archive::Kind,
        allowance: &mut Allowance,
    ) -> Result<Contents> {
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
        let shows_profile = unpacker.shows_profile;
        let damage = match ending {
            Ok(()) => None,
            Err(Fault::Damaged(cause)) => Some(cause),
            Err(Fault::TooLarge(cause)) => {
                report(ARCHIVE_LIMIT.finding(cause));
                self.inputs.unpacked.pop();
                return Ok(Contents::default());
            }
            Err(Fault::Scratch(error)) => {
                let (archive, scratch) = (shown_path(archive), std::env::temp_dir());
                anyhow::bail!(
                    "cannot unpack {} in {}: {error}",
                    archive.display(),
                    scratch.display()
                );
            }
        };
        Ok(Contents { folder: Some(folder), damage, shows_profile })
    }

    pub(super) fn finish(self) -> Inputs {
        let mut inputs = self.inputs;
        let Inputs { traces, run_files, viewer_files, catalogs, fixtures, .. } = &mut inputs;
        for list in [traces, run_files, viewer_files, catalogs, fixtures] {
            list.sort();
            list.dedup();
        }
        by_name::excuse_companions(&mut inputs);
        if !self.options.keeps_copies {
            copies::leave_out(&mut inputs);
        }
        if !self.packed.is_empty() {
            let count = counted(self.packed.len() as u64, "file");
            let finding = ARCHIVE_UNREAD.finding(format!(
                "cannot read the compression of {count}; use gzip, or a tar.gz, tar.xz or zip archive"
            ));
            inputs.findings.push(walk::listing(finding, &self.packed));
        }
        if !inputs.excluded.is_empty() {
            let count = counted(inputs.excluded.len() as u64, "name");
            let finding = EXCLUDED.finding(format!("--exclude left out {count}"));
            inputs.findings.push(walk::listing(finding, &inputs.excluded));
        }
        for ((root, tool), files) in self.of_other_tools {
            let count = counted(files.len() as u64, "file");
            let finding = OTHER_TOOL.finding(format!("output of {tool} was not checked ({count})"));
            inputs.findings.push(walk::listing(finding.in_file(root), &files));
        }
        inputs
    }
}
