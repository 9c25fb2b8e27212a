//! Files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::temporary::{Scratch, Temporary};

/// A buffered file that takes its name only on [`commit`](Self::commit).
///
/// A device or a pipe, such as `/dev/stdout`, is written directly, since it cannot be replaced.
#[derive(Debug)]
pub struct AtomicFile {
    writer: BufWriter<File>,
    temporary: Option<Temporary>,
    target: PathBuf,
}

impl AtomicFile {
    /// Starts a file that will replace `target`, whose folder must exist.
    pub fn create(target: &Path) -> io::Result<Self> {
        if fs::metadata(target).is_ok_and(|existing| !existing.is_file()) {
            let writer = BufWriter::new(File::options().write(true).open(target)?);
            return Ok(Self { writer, temporary: None, target: target.to_owned() });
        }
        // Write through a symbolic link instead of replacing it.
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
        let (file, temporary) = Temporary::create(|| {
            let file = tempfile::Builder::new()
                .prefix(".rocprof-oracle-")
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(target.parent().unwrap_or(&target))?;
            file.keep().map_err(|error| error.error)
        })?;
        Ok(Self { writer: BufWriter::new(file), temporary: Some(temporary), target })
    }

    /// Gives the finished file its name.
    pub fn commit(mut self) -> io::Result<()> {
        self.writer.flush()?;
        let Some(temporary) = &self.temporary else { return Ok(()) };
        self.writer.get_ref().sync_data()?;
        fs::rename(temporary.path(), &self.target)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Replaces `target` with `contents`, or leaves it as it was.
pub fn write_atomically(target: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = AtomicFile::create(target)?;
    file.write_all(contents.as_ref())?;
    file.commit()
}

/// Has `write` fill a hidden folder, and moves all that it made into `folder` once it has succeeded.
pub fn fill_folder(folder: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let scratch = Scratch::inside(folder)?;
    write(scratch.path())?;
    for entry in scratch.path().read_dir()?.collect::<io::Result<Vec<_>>>()? {
        fs::rename(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_file_leaves_the_old_one_and_nothing_else() {
        let folder = Scratch::new().unwrap();
        let target = folder.path().join("report");
        write_atomically(&target, "old").unwrap();
        AtomicFile::create(&target).unwrap().write_all(b"half").unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
