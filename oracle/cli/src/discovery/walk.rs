//! Listing the files under a folder, each once, however links lead to them.

use std::collections::{HashSet, VecDeque};
use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rocprof_oracle_findings::Finding;
use walkdir::{DirEntry, WalkDir};

use crate::rules::{LEFT_OUT, UNREADABLE};

/// The regular files under `root`, sorted, less the files and folders that the caller `excludes`.
/// What cannot be read goes to `findings`.
pub(super) fn files_under(
    root: &Path,
    mut excludes: impl FnMut(&Path) -> bool,
    findings: &mut Vec<Finding>,
) -> Vec<PathBuf> {
    let mut walk = Walk { folders: VecDeque::from([root.to_owned()]), ..Walk::default() };
    let (mut visited, mut unreachable) = (HashSet::new(), Vec::new());
    let unlisted = |folder: &Path, cause: &dyn Display| {
        UNREADABLE.finding(format!("cannot be listed: {cause}")).in_file(folder)
    };
    // The walk can enter a folder whose path is too long for its files to be opened.
    let mut is_new = |folder: &Path| {
        let found =
            fs::metadata(folder).map_err(|error| unreachable.push(unlisted(folder, &error)));
        found.is_ok_and(|it| visited.insert((it.dev(), it.ino())))
    };
    while let Some(folder) = walk.folders.pop_front() {
        let is_wanted = |entry: &DirEntry| match entry.depth() {
            0 => is_new(entry.path()),
            _ if is_clutter(entry.file_name().as_bytes()) || excludes(entry.path()) => false,
            _ => !entry.file_type().is_dir() || is_new(entry.path()),
        };
        let entries = WalkDir::new(&folder).sort_by_file_name().into_iter().filter_entry(is_wanted);
        for entry in entries {
            match entry {
                Ok(entry) => walk.add(entry),
                Err(error) => {
                    let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                    findings.push(unlisted(error.path().unwrap_or(&folder), &cause));
                }
            }
        }
    }
    findings.extend(unreachable);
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
    /// Links to folders are followed last, so that a folder is reached under its own name first.
    folders: VecDeque<PathBuf>,
    files: Vec<PathBuf>,
    broken_links: Vec<PathBuf>,
}

impl Walk {
    /// Pipes and devices are left out, since reading one could wait for ever.
    fn add(&mut self, entry: DirEntry) {
        if entry.file_type().is_file() {
            self.files.push(entry.into_path());
        } else if entry.file_type().is_symlink() && entry.depth() > 0 {
            self.follow(entry.into_path());
        }
    }

    fn follow(&mut self, link: PathBuf) {
        let folder = &link.with_file_name(".");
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

/// Version control, Jupyter's copies, our own scratch space, and the metadata that macOS stores
/// beside each file.
fn is_clutter(name: &[u8]) -> bool {
    matches!(name, b".git" | b".ipynb_checkpoints" | b"__MACOSX")
        || name.starts_with(b"._")
        || name.starts_with(b".rocprof-oracle-")
}
