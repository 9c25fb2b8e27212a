//! File names, and the entries of folders.

use std::fs;
use std::path::{Path, PathBuf};

use crate::file_name;

/// What `folder` holds, sorted. An empty path is the working folder.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| folder.join(entry.file_name())).collect();
    paths.sort();
    paths
}

/// The name without `.gz` and without its extension.
pub fn stem(path: &Path) -> String {
    let name = file_name(path);
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
}

/// The longest path with which all of `paths` start.
pub fn common_folder<'a>(paths: impl IntoIterator<Item = &'a Path>) -> PathBuf {
    let common = paths.into_iter().reduce(|common, path| {
        common.ancestors().find(|folder| path.starts_with(folder)).unwrap_or(Path::new(""))
    });
    common.map(Path::to_owned).unwrap_or_default()
}
