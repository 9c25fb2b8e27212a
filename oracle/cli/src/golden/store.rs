//! The folder of goldens.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use rocprof_oracle_files::{Scratch, read_text, sha256, write_atomically};
use rocprof_oracle_findings::Finding;

use super::snap::{self, Unusable};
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
}

impl<'a> Store<'a> {
    pub(super) fn open(folder: &'a Path, subjects: &'a [Subject]) -> Result<Self> {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            listing => listing.and_then(Iterator::collect),
        };
        let entries = entries.with_context(|| format!("cannot list {}", folder.display()))?;
        let paths = entries.iter().map(fs::DirEntry::path);
        let present = paths.filter(|path| path.extension().is_some_and(|end| end == "snap"));
        let mut wanted = BTreeMap::new();
        for subject in subjects {
            let stem = file_stem(&subject.name)?;
            let stems = (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}-{n}") });
            let mut paths = stems.map(|stem| folder.join(stem + ".snap"));
            wanted.extend(paths.find(|path| !wanted.contains_key(path)).zip(Some(subject)));
        }
        Ok(Self { folder, present: present.collect(), wanted })
    }

    pub(super) fn check(&self) -> Vec<Finding> {
        let compared = self.wanted.iter().filter_map(|(path, subject)| {
            let name = &subject.name;
            let finding = match self.present.contains(path).then(|| read(path)) {
                None => GOLDEN_MISSING.finding(format!("{name} has no golden")),
                Some(Err(error)) => GOLDEN_UNREADABLE.finding(error.to_string()),
                Some(Ok(golden)) if golden == subject.body => return None,
                Some(Ok(golden)) => GOLDEN_MISMATCH
                    .finding(format!("{name} differs from its golden"))
                    .with_detail(snap::diff(&golden, &subject.body)),
            };
            Some(finding.in_file(path))
        });
        let message = "no input matches this golden; `golden update` removes it";
        let orphans = self.orphans().map(|path| GOLDEN_ORPHAN.finding(message).in_file(path));
        compared.chain(orphans).collect()
    }

    /// Writes every new text before it replaces any old one. Returns what it did to each file.
    pub(super) fn update(&self) -> Result<Vec<(&'static str, &Path)>> {
        let mut changed = Vec::new();
        for (path, &subject) in &self.wanted {
            match self.present.contains(path).then(|| read(path)) {
                Some(Ok(golden)) if golden == subject.body => {}
                Some(Err(error)) if matches!(error.downcast_ref(), Some(Unusable::Newer(_))) => {
                    bail!("{}: {error}", path.display());
                }
                old => {
                    changed.push((if old.is_some() { "updated" } else { "added" }, path, subject))
                }
            }
        }
        // Other programs' snapshots are not ours to remove.
        let ours: Vec<_> = self.orphans().filter(|path| read(path).is_ok()).collect();
        let write = || -> io::Result<()> {
            fs::create_dir_all(self.folder)?;
            let scratch = Scratch::inside(self.folder)?;
            let staged = |index: usize| scratch.path().join(index.to_string());
            for (index, (_, _, subject)) in changed.iter().enumerate() {
                write_atomically(&staged(index), snap::render(&subject.name, &subject.body))?;
            }
            for (index, (_, path, _)) in changed.iter().enumerate() {
                fs::rename(staged(index), path)?;
            }
            ours.iter().try_for_each(fs::remove_file)
        };
        write().with_context(|| format!("cannot write to {}", self.folder.display()))?;
        let removed = ours.into_iter().map(|path| ("removed", path.as_path()));
        Ok(changed.into_iter().map(|(what, path, _)| (what, &**path)).chain(removed).collect())
    }

    fn orphans(&self) -> impl Iterator<Item = &PathBuf> {
        self.present.iter().filter(|path| !self.wanted.contains_key(*path))
    }
}

fn read(path: &Path) -> Result<String> {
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
