//! The paths by which files are shown to users.
//!
//! An archive is unpacked into a scratch folder whose own path spells out that of the archive. So
//! every member carries the name that users know it by, wherever it is passed.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// What follows this folder in a path is the path to show.
const START: &str = ".rocprof-oracle-shown";
/// Folder names for the parts of a path that cannot name a folder.
const SPECIAL_PARTS: [(Component<'_>, &str); 3] = [
    (Component::RootDir, ".rocprof-oracle-root"),
    (Component::ParentDir, ".rocprof-oracle-parent"),
    (Component::CurDir, ".rocprof-oracle-current"),
];

/// A folder under `scratch` that [`shown_path`] gives as `shown`.
pub fn folder_shown_as(scratch: &Path, shown: &Path) -> PathBuf {
    let names = shown.components().map(|part| {
        let special = SPECIAL_PARTS.iter().find(|(special, _)| *special == part);
        special.map_or(part.as_os_str(), |(_, name)| OsStr::new(name))
    });
    scratch.join(START).join(PathBuf::from_iter(names))
}

/// `path` as users know it: inside its archive, and not in a scratch folder.
pub fn shown_path(path: &Path) -> PathBuf {
    let mut names = path.iter();
    if !names.any(|name| name == START) {
        return path.to_owned();
    }
    let parts = names.map(|name| {
        let special = SPECIAL_PARTS.iter().find(|(_, special)| name == *special);
        special.map_or(name, |(part, _)| part.as_os_str())
    });
    parts.collect()
}

/// The [`shown_path`] as text, for messages and reports.
pub fn shown(path: impl AsRef<Path>) -> String {
    shown_path(path.as_ref()).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_stays_in_the_scratch_folder_and_is_shown_in_its_archive() {
        for archive in ["out.tar", "./out.tar", "../../out.tar", "/data/a.zip/b.tar"] {
            let folder = folder_shown_as(Path::new("/tmp/x"), Path::new(archive));
            assert!(folder.starts_with("/tmp/x") && folder.iter().all(|name| name != ".."));
            assert_eq!(shown(folder.join("a/1.att")), format!("{archive}/a/1.att"));
            assert_eq!(shown(archive), archive);
        }
    }
}
