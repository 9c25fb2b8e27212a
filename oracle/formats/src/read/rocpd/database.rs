//! Opens a database so that nothing in or beside its file changes.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::{Scratch, copy_to_scratch, scratch_failure};
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags, ffi};

use crate::read::window::MAX_RECORD_BYTES;

pub(in crate::read) const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";
/// Real databases shrink about tenfold.
const MAX_EXPANSION: u64 = 500;
const JOURNAL_HEADER_BYTES: u64 = 28;

/// A file that SQLite can read as it is: the input, or a private copy where that is gzipped or
/// has a journal or write-ahead log to apply.
pub(crate) struct Database {
    file: PathBuf,
    /// The journal of a transaction that was never committed.
    pub(crate) unfinished: Option<PathBuf>,
    _copy: Option<Scratch>,
}

impl Database {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let path = fs::canonicalize(path)?;
        let (journal, log) = (beside(&path, "-journal"), beside(&path, "-wal"));
        // A journal that is kept between transactions has its header zeroed.
        let is_unfinished =
            head(&journal, JOURNAL_HEADER_BYTES).is_ok_and(|it| it.iter().any(|&byte| byte != 0));
        let has_log = head(&log, 1).is_ok_and(|it| !it.is_empty());
        let is_gzipped = head(&path, 2)? == [0x1f, 0x8b];
        if !(is_unfinished || has_log || is_gzipped) {
            return Ok(Self { file: path, unfinished: None, _copy: None });
        }
        let scratch = Scratch::new()?;
        let file = scratch.path().join("copy.db");
        copy(&path, &file)?;
        for (source, suffix, is_wanted) in
            [(&journal, "-journal", is_unfinished), (&log, "-wal", has_log)]
        {
            if is_wanted {
                copy(source, &beside(&file, suffix))?;
            }
        }
        // The first query applies both to the copy. If the database is damaged, the reader's
        // queries will fail too, and say why.
        let applied =
            Connection::open(&file).and_then(|it| it.pragma_update(None, "journal_mode", "delete"));
        if let Some(failure) = applied.err().as_ref().and_then(lack_of_space) {
            return Err(failure);
        }
        Ok(Self { file, unfinished: is_unfinished.then_some(journal), _copy: Some(scratch) })
    }

    /// The name to open or attach it by, which keeps SQLite from locking or writing.
    pub(crate) fn uri(&self) -> String {
        let mut uri = String::from("file:");
        for &byte in self.file.as_os_str().as_bytes() {
            if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
                uri.push(byte.into());
            } else {
                let _ = write!(uri, "%{byte:02X}");
            }
        }
        uri + "?mode=ro&immutable=1"
    }

    pub(super) fn size(&self) -> u64 {
        fs::metadata(&self.file).map_or(0, |metadata| metadata.len())
    }

    pub(crate) fn connect(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(self.uri(), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_RECORD_BYTES as i32)?;
        Ok(connection)
    }
}

/// The error to give if SQLite could not write, which it does only to our copy and its own
/// temporary files.
pub(super) fn lack_of_space(error: &rusqlite::Error) -> Option<io::Error> {
    let codes = [
        ffi::SQLITE_FULL,
        ffi::SQLITE_IOERR_WRITE,
        ffi::SQLITE_IOERR_TRUNCATE,
        ffi::SQLITE_IOERR_SHMOPEN,
        ffi::SQLITE_IOERR_SHMSIZE,
    ];
    let is_about_space = codes.contains(&error.sqlite_error()?.extended_code.get());
    is_about_space.then(|| scratch_failure(io::Error::other(format!("SQLite: {error}"))))
}

pub(in crate::read) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(suffix);
    name.into()
}

fn head(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn copy(source: &Path, target: &Path) -> io::Result<()> {
    let limit = fs::metadata(source)?.len().saturating_mul(MAX_EXPANSION).max(64 << 20);
    let mut input = rocprof_oracle_files::open(source)?.take(limit);
    if copy_to_scratch(&mut input, target)? == limit {
        let cause = format!("it unpacks to more than the limit of {MAX_EXPANSION} times its size");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(())
}
