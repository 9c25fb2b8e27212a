//! A hidden folder in which files are finished before they take their names.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use rocprof_oracle_files::StagingFolder;

use super::WriteError;

pub(crate) struct Staging {
    scratch: StagingFolder,
    target: PathBuf,
}

impl Staging {
    /// Stages files for `target`, which is created if need be, and cleared of what a killed
    /// conversion left in it.
    pub(crate) fn new(target: &Path) -> Result<Self, WriteError> {
        let scratch = StagingFolder::new(target).map_err(WriteError::at(target))?;
        Ok(Self { scratch, target: target.to_owned() })
    }

    pub(crate) fn target(&self) -> &Path {
        &self.target
    }

    fn staged(&self) -> PathBuf {
        self.scratch.path().join("new")
    }

    /// Makes the folders that `prefix` names, and returns the one that it is relative to.
    pub(super) fn prepare(&self, prefix: &str) -> Result<PathBuf, WriteError> {
        let name = PathBuf::from(format!("{prefix}_"));
        let created = if name.components().all(|part| matches!(part, Component::Normal(_))) {
            create_parent(&self.staged().join(name))
        } else {
            Err(io::Error::other(format!("the prefix {prefix:?} leads out of this folder")))
        };
        created.map_err(WriteError::at(&self.target))?;
        Ok(self.staged())
    }

    /// Everything that committing `names` would create or replace, relative to the target. An OTF2
    /// anchor comes after the rest of its archive.
    pub(crate) fn parts(names: &[PathBuf]) -> Vec<PathBuf> {
        let mut parts = Vec::new();
        for name in names {
            if name.extension().is_some_and(|extension| extension == "otf2") {
                parts.extend([name.with_extension(""), name.with_extension("def")]);
            }
            parts.push(name.clone());
        }
        parts
    }

    /// Moves the files into place, after making sure that none of them is likely to be refused.
    pub(crate) fn commit(self, names: &[PathBuf]) -> Result<Vec<PathBuf>, WriteError> {
        let moves: Vec<_> = Self::parts(names)
            .iter()
            .map(|part| (self.staged().join(part), self.target.join(part)))
            .collect();
        for (staged, target) in &moves {
            make_ready(staged, target).map_err(WriteError::at(target))?;
        }
        for (index, (staged, target)) in moves.iter().enumerate() {
            if target.is_dir() {
                let aside = self.scratch.path().join(index.to_string());
                fs::rename(target, aside).map_err(WriteError::at(target))?;
            }
            fs::rename(staged, target).map_err(WriteError::at(target))?;
        }
        Ok(names.iter().map(|name| self.target.join(name)).collect())
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn make_ready(staged: &Path, target: &Path) -> io::Result<()> {
    let in_the_way = |what| Err(io::Error::new(io::ErrorKind::AlreadyExists, what));
    if target.exists() && target.is_dir() != staged.is_dir() {
        return in_the_way("a file or folder of that name is in the way");
    }
    if target.is_dir() && !holds_only_otf2_parts(target)? {
        return in_the_way("the folder exists and holds more than an OTF2 archive");
    }
    // SQLite would apply another database's journal to the new one.
    for journal in ["db-journal", "db-wal"] {
        if target.extension().is_some_and(|x| x == "db") && target.with_extension(journal).exists()
        {
            return in_the_way("the journal of an unfinished database of that name is in the way");
        }
    }
    File::open(staged)?.sync_data()?;
    create_parent(target)
}

fn holds_only_otf2_parts(folder: &Path) -> io::Result<bool> {
    for entry in fs::read_dir(folder)? {
        if !entry?.path().extension().is_some_and(|end| end == "evt" || end == "def") {
            return Ok(false);
        }
    }
    Ok(true)
}
