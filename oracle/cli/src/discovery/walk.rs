//! Listing the files under a folder, each once, however links lead to them.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rocprof_oracle_findings::Finding;

use crate::rules::{LEFT_OUT, UNREADABLE};

/// The regular files under `root`, sorted. What cannot be read goes to `findings`.
pub(super) fn files_under(root: &Path, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
    let mut walk = Walk { folders: VecDeque::from([root.to_owned()]), ..Walk::default() };
    while let Some(folder) = walk.folders.pop_front() {
        if let Err(error) = walk.list(&folder) {
            findings.push(UNREADABLE.finding(format!("cannot be listed: {error}")).in_file(folder));
        }
    }
    if !walk.broken_links.is_empty() {
        let finding = LEFT_OUT.finding("symbolic links lead nowhere").in_file(root);
        findings.push(listing(finding, &walk.broken_links));
    }
    walk.files.sort();
    walk.files
}

/// `finding`, about each of `paths`.
pub(super) fn listing(finding: Finding, paths: &[PathBuf]) -> Finding {
    finding
        .with_count(paths.len() as u64)
        .with_examples(paths.iter().map(rocprof_oracle_files::shown))
}

#[derive(Default)]
struct Walk {
    /// Links wait at the back, so that a folder is reached under its own name first.
    folders: VecDeque<PathBuf>,
    visited: HashSet<(u64, u64)>,
    files: Vec<PathBuf>,
    broken_links: Vec<PathBuf>,
}

impl Walk {
    fn list(&mut self, folder: &Path) -> io::Result<()> {
        let identity = fs::metadata(folder)?;
        if !self.visited.insert((identity.dev(), identity.ino())) {
            return Ok(());
        }
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !is_clutter(entry.file_name().as_bytes())) {
            match entry.file_type()? {
                kind if kind.is_dir() => self.folders.push_front(entry.path()),
                kind if kind.is_file() => self.files.push(entry.path()),
                kind if kind.is_symlink() => self.follow(entry.path(), folder),
                // Reading a pipe or a device could wait for ever.
                _ => {}
            }
        }
        Ok(())
    }

    fn follow(&mut self, link: PathBuf, folder: &Path) {
        match fs::canonicalize(&link) {
            Err(_) => self.broken_links.push(link),
            // A link to a folder above would draw in everything beside the data.
            Ok(target) if target.is_dir() => {
                if !fs::canonicalize(folder).is_ok_and(|folder| folder.starts_with(target)) {
                    self.folders.push_back(link);
                }
            }
            Ok(target) => {
                let is_second_name = fs::canonicalize(folder).ok().as_deref() == target.parent();
                if target.is_file() && !is_second_name {
                    self.files.push(link);
                }
            }
        }
    }
}

/// Version control, our own scratch space, and the metadata that macOS stores beside each file.
fn is_clutter(name: &[u8]) -> bool {
    matches!(name, b".git" | b"__MACOSX")
        || name.starts_with(b"._")
        || name.starts_with(b".rocprof-oracle-")
}
