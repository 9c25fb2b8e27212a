//! A read-only connection to the databases of a job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rocprof_oracle_files::Scratch;
use rusqlite::config::DbConfig;

use super::convert::{Source, convert_sources};
use super::extra_tables::{ExtraTables, RunFiles};
use super::input::Input;
use super::query::{Guard, unless_changed};
use super::union::Union;
use super::{Converted, Error, Query, Table, Value};
use crate::Format;
use crate::read::Stamp;
use crate::write::rocpd::schema;
use crate::write::{Options, WriteError};

/// Opens the runs that these files belong to as one database, and changes nothing in or beside them.
///
/// A run without a database is first converted to one, in a scratch folder. Files that are not
/// rocprofv3's are passed over.
pub fn connect(files: &[impl AsRef<Path>]) -> Result<Connection, Error> {
    let mut by_run = BTreeMap::<_, Vec<PathBuf>>::new();
    for file in files.iter().map(AsRef::as_ref) {
        by_run.entry(Source::run_of(file)).or_default().push(file.to_owned());
    }
    let with_files = |source: Source| {
        let files = by_run.remove(&Source::run_of(&source.files[0])).unwrap_or_default();
        (vec![source], files)
    };
    open(Source::choose(files, Some(Format::Rocpd)).into_iter().map(with_files).collect())
}

/// Like [`connect`], for a caller that knows which files make up each run, however they are named.
pub fn connect_runs(runs: &[Vec<PathBuf>]) -> Result<Connection, Error> {
    open(runs.iter().map(|files| (best_sources(files), files.clone())).collect())
}

/// The files of one run in the format that loses least on its way to a database.
fn best_sources(files: &[PathBuf]) -> Vec<Source> {
    let mut sources = Source::choose(files, Some(Format::Rocpd));
    let best = [Format::Rocpd, Format::Json, Format::Csv, Format::Perfetto, Format::Otf2]
        .into_iter()
        .find(|format| sources.iter().any(|source| source.format == *format));
    sources.retain(|source| Some(source.format) == best);
    // Renamed CSV files look like runs of their own.
    if best == Some(Format::Csv) {
        let others = sources.split_off(1);
        sources[0].files.extend(others.into_iter().flat_map(|source| source.files));
    }
    sources
}

/// Takes each run as the sources of its records, and all its files.
fn open(runs: Vec<(Vec<Source>, Vec<PathBuf>)>) -> Result<Connection, Error> {
    let sources: Vec<_> = runs.iter().flat_map(|(sources, _)| sources).cloned().collect();
    let (stored, others): (Vec<_>, Vec<_>) =
        sources.iter().cloned().partition(|source| source.format == Format::Rocpd);
    let mut databases_of: BTreeMap<_, _> =
        stored.into_iter().map(|source| (source.files.clone(), source.files)).collect();
    let mut scratch = None;
    if !others.is_empty() {
        let options = Options::new(&[Format::Rocpd]);
        let converted = match convert_sources(&others, folder(&mut scratch)?, &options) {
            Err(Error::NoRecords) => Vec::new(),
            converted => converted?,
        };
        for process in converted {
            databases_of.entry(process.sources).or_default().extend(process.files);
        }
    }
    let run_files = |(sources, files): (Vec<Source>, _)| {
        let databases = sources.iter().filter_map(|source| databases_of.remove(&source.files));
        RunFiles { files, databases: databases.flatten().collect() }
    };
    let runs: Vec<_> = runs.into_iter().map(run_files).collect();
    let databases: Vec<_> = runs.iter().flat_map(|run| &run.databases).cloned().collect();
    let inputs: Vec<_> = databases.iter().map(|database| Stamp::of(database)).collect();
    let backend = unless_changed(&inputs, backend(&databases, &mut scratch))?;
    let extra_tables = ExtraTables::create(backend.connection(), runs).map_err(Error::sql)?;
    Ok(Connection {
        extra_tables,
        sources,
        inputs,
        _scratch: scratch,
        ..Connection::guarding(backend)?
    })
}

fn backend(databases: &[PathBuf], scratch: &mut Option<Scratch>) -> Result<Backend, Error> {
    Ok(match databases {
        [] => return Err(Error::NoRecords),
        [only] => {
            let input = Input::open(only)?;
            add_missing_views(&input.connection).map_err(|error| Error::input(only, error))?;
            Backend::One(input)
        }
        _ => Backend::Many(Union::create(&folder(scratch)?.join("union"), databases)?),
    })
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
    extra_tables: ExtraTables,
    sources: Vec<Source>,
    /// The databases as they were when they were opened.
    inputs: Vec<Stamp>,
    _scratch: Option<Scratch>,
}

enum Backend {
    One(Input),
    Many(Union),
}

impl Backend {
    fn connection(&self) -> &rusqlite::Connection {
        match self {
            Self::One(input) => &input.connection,
            Self::Many(union) => &union.connection,
        }
    }
}

impl Connection {
    /// Opens any SQLite database for reading, with only the tables and views that it has.
    pub fn of_database(path: &Path) -> Result<Self, Error> {
        Self::guarding(Backend::One(Input::open_any(path)?))
    }

    fn guarding(mut backend: Backend) -> Result<Self, Error> {
        let guard = Guard::install(match &mut backend {
            Backend::One(input) => &mut input.connection,
            Backend::Many(union) => &mut union.connection,
        })?;
        Ok(Self {
            backend,
            guard,
            extra_tables: ExtraTables::default(),
            sources: Vec::new(),
            inputs: Vec::new(),
            _scratch: None,
        })
    }

    /// Compiles one statement, for a result that may not fit in memory. A statement that could
    /// write anywhere, or attach a file, is refused.
    pub fn prepare(&self, sql: &str) -> Result<Query<'_>, Error> {
        let connection = self.backend.connection();
        self.guard.stop_after(Duration::MAX);
        let prepare = || Query::prepare(connection, &self.inputs, sql);
        unless_changed(&self.inputs, prepare())?;
        let filled = self.guard.lifted(|tables| {
            if let Backend::Many(union) = &self.backend {
                union.fill(tables)?;
            }
            self.extra_tables.fill(connection, tables)
        });
        unless_changed(&self.inputs, filled)?;
        prepare()
    }

    /// Like [`prepare`](Self::prepare). Once `limit` has passed, and until another statement is
    /// prepared, rows end with [`Error::TimedOut`].
    pub fn prepare_within(&self, sql: &str, limit: Duration) -> Result<Query<'_>, Error> {
        let query = self.prepare(sql)?;
        self.guard.stop_after(limit);
        Ok(query)
    }

    /// Refuses SQL with a name in double quotes that is no column. SQLite would take it for text.
    pub fn check_quoted_names(&self, sql: &str) -> Result<(), Error> {
        let connection = self.backend.connection();
        let allow_text = |is_allowed: bool| {
            connection
                .set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, is_allowed)
                .map_err(Error::sql)
        };
        allow_text(false)?;
        let cause =
            connection.prepare(sql).err().map(|error| error.to_string()).unwrap_or_default();
        allow_text(true)?;
        // A stored view may have such text, which is not the statement's fault.
        match cause.strip_prefix("no such column: ").and_then(|rest| rest.split_once(" - should")) {
            Some((name, _)) if sql.contains(name) => {
                Err(Error::Sql(format!("no such column: {name}; text goes in single quotes")))
            }
            _ => Ok(()),
        }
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

    /// The rows of any table or view that meet `condition`.
    pub fn select(&self, table: &str, condition: &str) -> Result<Table, Error> {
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
