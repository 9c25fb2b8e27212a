//! Statements that can only read.

use std::collections::BTreeSet;
use std::iter;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, Statement, params_from_iter};

use super::{Error, Value};
use crate::read::Stamp;

/// The pragmas that describe a database. Many of the others change it or the process.
const READING_PRAGMAS: [&str; 7] = [
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "foreign_key_list",
    "function_list",
];

/// The steps of SQLite's virtual machine between two looks at the clock.
const STEPS_PER_CHECK: i32 = 1000;

/// Makes a connection refuse all but reading, sees what is read, and ends what runs too long.
pub(super) struct Guard(Arc<Mutex<Watch>>);

#[derive(Default)]
struct Watch {
    is_lifted: bool,
    tables: BTreeSet<String>,
    deadline: Option<Instant>,
}

impl Guard {
    pub(super) fn install(connection: &mut Connection) -> Result<Self, Error> {
        let guard = Self(Arc::default());
        let shared = Self(Arc::clone(&guard.0));
        let authorize = move |context: AuthContext| {
            let mut watch = shared.watch();
            if let AuthAction::Read { table_name, .. } = context.action {
                watch.tables.insert(table_name.to_lowercase());
            }
            if watch.is_lifted || only_reads(context.action) {
                Authorization::Allow
            } else {
                Authorization::Deny
            }
        };
        connection.authorizer(Some(authorize)).map_err(Error::sql)?;
        let shared = Self(Arc::clone(&guard.0));
        let is_late = move || shared.watch().deadline.is_some_and(|time| Instant::now() > time);
        connection.progress_handler(STEPS_PER_CHECK, Some(is_late)).map_err(Error::sql)?;
        Ok(guard)
    }

    /// Interrupts statements once `limit` has passed.
    pub(super) fn stop_after(&self, limit: Duration) {
        self.watch().deadline = Instant::now().checked_add(limit);
    }

    fn watch(&self) -> MutexGuard<'_, Watch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets this library's own statements through while `work` runs, and gives it the tables that
    /// statements have read since the last time.
    pub(super) fn lifted<T>(&self, work: impl FnOnce(&BTreeSet<String>) -> T) -> T {
        let before =
            std::mem::replace(&mut *self.watch(), Watch { is_lifted: true, ..Watch::default() });
        let result = work(&before.tables);
        *self.watch() = Watch::default();
        result
    }
}

/// A statement that is ready to run, from [`Connection::prepare`](super::Connection::prepare).
#[derive(Debug)]
pub struct Query<'a> {
    statement: Statement<'a>,
    inputs: &'a [Stamp],
}

impl<'a> Query<'a> {
    pub(super) fn prepare(
        connection: &'a Connection,
        inputs: &'a [Stamp],
        sql: &str,
    ) -> Result<Self, Error> {
        let statement = connection.prepare(sql).map_err(Error::sql)?;
        if statement.readonly() { Ok(Self { statement, inputs }) } else { Err(Error::NotReadOnly) }
    }

    /// The names of its columns.
    pub fn columns(&self) -> Vec<String> {
        self.statement.column_names().map(String::from).collect()
    }

    /// Runs it with these values for its `?`s. Rows are computed as they are asked for.
    pub fn rows(
        &mut self,
        parameters: &[Value],
    ) -> Result<impl Iterator<Item = Result<Vec<Value>, Error>>, Error> {
        let (width, inputs) = (self.statement.column_count(), self.inputs);
        let parameters = params_from_iter(parameters.iter().map(Value::to_sqlite));
        let rows = self.statement.query_map(parameters, move |row| {
            (0..width).map(|index| row.get_ref(index).map(Value::from_sqlite)).collect()
        });
        let rows = rows.map_err(Error::sql)?;
        let rows =
            rows.map(|row| row.or_else(|error| unless_changed(inputs, Err(Error::sql(error)))));
        // A database that changes can give wrong rows with no error at all.
        Ok(rows.chain(iter::once_with(|| unless_changed(inputs, Ok(())).err().map(Err)).flatten()))
    }
}

/// Gives `outcome`, unless it came of `inputs` that changed while they were read.
pub(super) fn unless_changed<T>(inputs: &[Stamp], outcome: Result<T, Error>) -> Result<T, Error> {
    inputs.iter().try_for_each(Stamp::check).map_err(Error::Damaged).and(outcome)
}

fn only_reads(action: AuthAction) -> bool {
    match action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => function_name != "load_extension",
        AuthAction::Pragma { pragma_name, .. } => {
            READING_PRAGMAS.iter().any(|name| name.eq_ignore_ascii_case(pragma_name))
        }
        _ => false,
    }
}
