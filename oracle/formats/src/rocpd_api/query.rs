//! Statements that can only read.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, Statement, params_from_iter};

use super::{Error, Value};

/// The pragmas that describe or check a database. Many of the others change it or the process.
const READING_PRAGMAS: [&str; 10] = [
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "foreign_key_list",
    "foreign_key_check",
    "integrity_check",
    "quick_check",
    "function_list",
];

/// A statement that is ready to run, from [`Connection::prepare`](super::Connection::prepare).
#[derive(Debug)]
pub struct Query<'a>(Statement<'a>);

impl<'a> Query<'a> {
    /// Compiles `sql`, and also returns the tables that it reads. From then on `connection` refuses
    /// all but reading.
    pub(super) fn prepare(
        connection: &'a Connection,
        sql: &str,
    ) -> Result<(Self, BTreeSet<String>), Error> {
        let tables = Arc::new(Mutex::new(BTreeSet::new()));
        let read = Arc::clone(&tables);
        let authorize = move |context: AuthContext| {
            if let AuthAction::Read { table_name, .. } = context.action {
                read.lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(table_name.to_lowercase());
            }
            if only_reads(context.action) { Authorization::Allow } else { Authorization::Deny }
        };
        connection.authorizer(Some(authorize)).map_err(Error::sql)?;
        let statement = connection.prepare(sql).map_err(Error::sql)?;
        if statement.expanded_sql().is_none() {
            return Err(Error::Sql("the statement is empty".into()));
        } else if !statement.readonly() {
            return Err(Error::NotReadOnly);
        }
        let tables = tables.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Ok((Self(statement), tables))
    }

    /// The names of its columns.
    pub fn columns(&self) -> Vec<String> {
        self.0.column_names().into_iter().map(String::from).collect()
    }

    /// Runs it with these values for its `?`s. Rows are computed as they are asked for.
    pub fn rows(
        &mut self,
        parameters: &[Value],
    ) -> Result<impl Iterator<Item = Result<Vec<Value>, Error>>, Error> {
        let width = self.0.column_count();
        let parameters = params_from_iter(parameters.iter().map(Value::to_sqlite));
        let rows = self.0.query_map(parameters, move |row| {
            (0..width).map(|index| row.get_ref(index).map(Value::from_sqlite)).collect()
        });
        Ok(rows.map_err(Error::sql)?.map(|row| row.map_err(Error::sql)))
    }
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

/// Lets this library's own statements through again, until the next [`Query::prepare`].
pub(super) fn allow_everything(connection: &Connection) -> rusqlite::Result<()> {
    connection.authorizer(None::<fn(AuthContext) -> Authorization>)
}
