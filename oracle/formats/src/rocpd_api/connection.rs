//! A read-only connection to the databases of a job.

use std::path::{Path, PathBuf};

use rocprof_oracle_files::Scratch;

use super::convert::{Source, convert_sources};
use super::input::Input;
use super::query::Guard;
use super::union::Union;
use super::{Converted, Error, Query, Table, Value};
use crate::Format;
use crate::write::rocpd::schema;
use crate::write::{Options, WriteError};

/// Opens the runs that these files belong to as one database, and changes nothing in or beside them.
///
/// A run without a database is first converted to one, in a scratch folder. Files that are not
/// rocprofv3's are passed over.
pub fn connect(files: &[impl AsRef<Path>]) -> Result<Connection, Error> {
    let sources = Source::choose(files, Some(Format::Rocpd));
    let (stored, others): (Vec<_>, Vec<_>) =
        sources.iter().cloned().partition(|source| source.format == Format::Rocpd);
    let mut databases: Vec<PathBuf> = stored.into_iter().flat_map(|source| source.files).collect();
    let mut scratch = None;
    if !others.is_empty() {
        let converted =
            convert_sources(&others, folder(&mut scratch)?, &Options::new(&[Format::Rocpd]));
        databases.extend(converted?.into_iter().flat_map(|run| run.files));
    }
    let mut backend = match databases.as_slice() {
        [] => return Err(Error::NoRecords),
        [only] => {
            let input = Input::open(only)?;
            add_missing_views(&input.connection).map_err(|error| Error::input(only, error))?;
            Backend::One(input)
        }
        _ => Backend::Many(Union::create(&folder(&mut scratch)?.join("union"), &databases)?),
    };
    let guard = Guard::install(match &mut backend {
        Backend::One(input) => &mut input.connection,
        Backend::Many(union) => &mut union.connection,
    })?;
    Ok(Connection { backend, guard, sources, _scratch: scratch })
}

fn folder(scratch: &mut Option<Scratch>) -> Result<&Path, WriteError> {
    Ok(match scratch {
        Some(scratch) => scratch,
        None => scratch.insert(Scratch::new().map_err(WriteError::at(&std::env::temp_dir()))?),
    }
    .path())
}

fn add_missing_views(database: &rusqlite::Connection) -> rusqlite::Result<()> {
    let mut stored = database.prepare("SELECT 1 FROM sqlite_master WHERE lower(name) = ?")?;
    for (name, sql) in schema::views() {
        if !stored.exists([name])? {
            database.execute(&sql.replacen("VIEW", "TEMP VIEW", 1), [])?;
        }
    }
    Ok(())
}

/// One or more rocpd databases, with the tables and views of a single one.
pub struct Connection {
    backend: Backend,
    guard: Guard,
    sources: Vec<Source>,
    _scratch: Option<Scratch>,
}

enum Backend {
    One(Input),
    Many(Union),
}

impl Connection {
    /// Compiles one statement, for a result that may not fit in memory. A statement that could
    /// write anywhere, or attach a file, is refused.
    pub fn prepare(&self, sql: &str) -> Result<Query<'_>, Error> {
        let connection = match &self.backend {
            Backend::One(input) => &input.connection,
            Backend::Many(union) => {
                Query::prepare(&union.connection, sql)?;
                self.guard.lifted(|tables| union.fill(tables))?;
                &union.connection
            }
        };
        Query::prepare(connection, sql)
    }

    /// Runs one statement, with these values for its `?`s, and returns all its rows.
    pub fn execute(&self, sql: &str, parameters: &[Value]) -> Result<Table, Error> {
        let mut query = self.prepare(sql)?;
        let columns = query.columns();
        Ok(Table { columns, rows: query.rows(parameters)?.collect::<Result<_, _>>()? })
    }

    /// The CPUs and GPUs that meet `condition`: SQL, with or without its `WHERE`, or nothing.
    pub fn read_agents(&self, condition: &str) -> Result<Table, Error> {
        self.select("rocpd_info_agent", condition)
    }

    /// The machines that meet `condition`, once for each of their processes.
    pub fn read_nodes(&self, condition: &str) -> Result<Table, Error> {
        self.select("rocpd_info_node", condition)
    }

    /// The processes that meet `condition`, without their environments.
    pub fn read_processes(&self, condition: &str) -> Result<Table, Error> {
        Ok(self.select("processes", condition)?.without("environment"))
    }

    /// The processes that meet `condition`, with their environments, which often hold secrets.
    pub fn read_environments(&self, condition: &str) -> Result<Table, Error> {
        let joined = "(SELECT processes.*, stored.environment FROM processes \
                      LEFT JOIN rocpd_info_process stored USING (guid, pid))";
        self.select(joined, condition)
    }

    /// The threads that meet `condition`.
    pub fn read_threads(&self, condition: &str) -> Result<Table, Error> {
        self.select("threads", condition)
    }

    fn select(&self, table: &str, condition: &str) -> Result<Table, Error> {
        let condition = condition.trim();
        let mut words = condition.split(|letter: char| letter.is_whitespace() || letter == '(');
        let first = words.next().unwrap_or_default().to_uppercase();
        let is_clause = condition.is_empty() || ["WHERE", "ORDER", "LIMIT"].contains(&&*first);
        let keyword = if is_clause { "" } else { "WHERE" };
        self.execute(&format!("SELECT * FROM {table} {keyword} {condition}"), &[])
    }

    /// Writes every process in the formats of `options`, as [`convert`](super::convert()) does.
    pub fn write(&self, folder: &Path, options: &Options) -> Result<Vec<Converted>, Error> {
        convert_sources(&self.sources, folder, options)
    }

    /// [`write`](Self::write), as Perfetto alone.
    pub fn write_perfetto(
        &self,
        folder: &Path,
        options: &Options,
    ) -> Result<Vec<Converted>, Error> {
        self.write(folder, &only(Format::Perfetto, options))
    }

    /// [`write`](Self::write), as CSV alone.
    pub fn write_csv(&self, folder: &Path, options: &Options) -> Result<Vec<Converted>, Error> {
        self.write(folder, &only(Format::Csv, options))
    }

    /// [`write`](Self::write), as OTF2 alone.
    pub fn write_otf2(&self, folder: &Path, options: &Options) -> Result<Vec<Converted>, Error> {
        self.write(folder, &only(Format::Otf2, options))
    }
}

fn only(format: Format, options: &Options) -> Options {
    Options { formats: vec![format], ..options.clone() }
}
