//! The folder of goldens.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use rocprof_oracle_files::{Scratch, read_text, sha256, write_atomically};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_runs::Options;

use super::Action;
use super::snap::{self, Body, Unusable};
use super::subjects::Subject;
use crate::rules::{GOLDEN_MISMATCH, GOLDEN_MISSING, GOLDEN_ORPHAN, GOLDEN_UNREADABLE};

const MAX_GOLDEN_BYTES: u64 = 256 << 20;
/// File systems allow 255 bytes.
const MAX_STEM_BYTES: usize = 200;

/// What is in the folder, and what should be.
pub(super) struct Store<'a> {
    folder: &'a Path,
    present: BTreeSet<PathBuf>,
    wanted: BTreeMap<PathBuf, &'a Subject>,
    _lock: Option<File>,
}

impl<'a> Store<'a> {
    /// Waits until no other update is under way in `folder`, nor for an update any check.
    pub(super) fn open(folder: &'a Path, subjects: &'a [Subject], action: Action) -> Result<Self> {
        if action == Action::Update {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot write to {}", folder.display()))?;
        }
        let _lock = lock(folder, action);
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listing => listing.and_then(Iterator::collect),
        };
        let entries = entries.with_context(|| format!("cannot list {}", folder.display()))?;
        let paths = entries.iter().map(fs::DirEntry::path);
        let present: BTreeSet<_> =
            paths.filter(|path| path.extension().is_some_and(|end| end == "snap")).collect();
        let is_present = |stem: &str| present.contains(&folder.join(format!("{stem}.snap")));
        let names: BTreeSet<_> = subjects.iter().map(|subject| &subject.name).collect();
        let mut wanted = BTreeMap::new();
        for subject in subjects {
            // A file that is named for itself keeps its golden when it is gzipped or unpacked.
            let name = &subject.name;
            let twin = name.strip_suffix(".gz").map_or(format!("{name}.gz"), str::to_owned);
            let [own, of_twin] = [file_stem(name)?, file_stem(&twin)?];
            let takes_twins = !is_present(&own) && is_present(&of_twin) && !names.contains(&twin);
            let stem = if takes_twins { of_twin } else { own };
            let stems = (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}-{n}") });
            let mut paths = stems.map(|stem| folder.join(stem + ".snap"));
            wanted.extend(paths.find(|path| !wanted.contains_key(path)).zip(Some(subject)));
        }
        Ok(Self { folder, present, wanted, _lock })
    }

    pub(super) fn check(&self, options: &Options) -> io::Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (path, subject) in &self.wanted {
            let finding = match self.present.contains(path).then(|| read(path)) {
                None => Some(GOLDEN_MISSING.finding(format!("{} has no golden", subject.name))),
                Some(Err(error)) => Some(GOLDEN_UNREADABLE.finding(error.to_string())),
                Some(Ok(golden)) => {
                    mismatch(subject, &golden, &subject.body(Some(golden.version), options)?)
                }
            };
            findings.extend(finding.map(|finding| finding.in_file(path)));
        }
        let message = "no input matches this golden; `golden update` removes it";
        findings.extend(self.orphans().map(|path| GOLDEN_ORPHAN.finding(message).in_file(path)));
        Ok(findings)
    }

    /// Writes every new text before it replaces any old one. Returns what it did to each file.
    ///
    /// `confirm` is asked once all inputs have been read, and can still keep the folder as it is.
    pub(super) fn update(
        &self,
        options: &Options,
        confirm: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<(&'static str, &Path)>> {
        let unwritable = || format!("cannot write to {}", self.folder.display());
        let scratch = Scratch::inside(self.folder).with_context(unwritable)?;
        let staged = |index: usize| scratch.path().join(index.to_string());
        let mut changed = Vec::new();
        for (path, subject) in &self.wanted {
            let body = subject.body(None, options)?;
            match self.present.contains(path).then(|| read(path)) {
                Some(Ok(golden)) if golden == body => {}
                Some(Err(error)) if matches!(error.downcast_ref(), Some(Unusable::Newer(_))) => {
                    bail!("{}: {error}", path.display());
                }
                old => {
                    write_atomically(&staged(changed.len()), snap::render(&subject.name, &body))
                        .with_context(unwritable)?;
                    changed.push((if old.is_some() { "updated" } else { "added" }, path.as_path()));
                }
            }
        }
        confirm()?;
        // Other programs' snapshots are not ours to remove.
        let ours: Vec<_> = self.orphans().filter(|path| read(path).is_ok()).collect();
        for (index, (_, path)) in changed.iter().enumerate() {
            fs::rename(staged(index), path).with_context(unwritable)?;
        }
        ours.iter().try_for_each(fs::remove_file).with_context(unwritable)?;
        let removed = ours.into_iter().map(|path| ("removed", path.as_path()));
        Ok(changed.into_iter().chain(removed).collect())
    }

    fn orphans(&self) -> impl Iterator<Item = &PathBuf> {
        self.present.iter().filter(|path| !self.wanted.contains_key(*path))
    }
}

/// Locks the folder itself, so that nothing is left behind. Some network file systems have no locks.
fn lock(folder: &Path, action: Action) -> Option<File> {
    let file = folder.is_dir().then(|| File::open(folder))?.ok()?;
    loop {
        match if action == Action::Update { file.lock() } else { file.lock_shared() } {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.ok().map(|()| file),
        }
    }
}

fn mismatch(subject: &Subject, golden: &Body, now: &Body) -> Option<Finding> {
    if golden.text == now.text {
        return None;
    }
    let (cause, detail) = match (subject.is_run(), golden.version) {
        (true, 2..) => snap::run_changes(&golden.text, &now.text),
        (is_run, _) => {
            let hint = "that has version 1, whose digests do not tell which field changed";
            (is_run.then(|| hint.to_owned()), snap::diff(&golden.text, &now.text))
        }
    };
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    let finding =
        GOLDEN_MISMATCH.finding(format!("{} differs from its golden{cause}", subject.name));
    Some(if detail.is_empty() { finding } else { finding.with_detail(detail) })
}

fn read(path: &Path) -> Result<Body> {
    anyhow::ensure!(path.is_file(), "it is not a file");
    Ok(snap::body(&read_text(path, MAX_GOLDEN_BYTES)?)?)
}

/// A name that is safe in any file system, and the same on every machine.
fn file_stem(subject: &str) -> io::Result<String> {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let stem: String = subject.replace('/', "__").replace('*', "N").chars().map(safe).collect();
    let stem = stem.trim_start_matches(['.', '-']);
    match stem.len().checked_sub(MAX_STEM_BYTES) {
        Some(excess @ 1..) => {
            Ok(format!("{:.16}-{}", sha256(subject.as_bytes())?, &stem[excess..]))
        }
        _ => Ok(stem.to_owned()),
    }
}
