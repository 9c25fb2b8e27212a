use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use rocprof_oracle_formats::rocpd_api::{Connection, Error, connect};

use super::Outcome;
use super::captures::{has_captures, with_tables};
use super::decoding::DecodingArgs;
use super::run_inputs::with_run_files;
use crate::output;
use crate::rows::{self, RowFormat};

#[derive(clap::Args)]
#[command(override_usage = "rocprof-oracle query [OPTIONS] <INPUT>... <SQL>")]
pub(crate) struct Args {
    /// Databases, other outputs of rocprofv3, thread traces, or folders or archives of them; then one SQL statement
    #[arg(required = true, value_name = "INPUT")]
    words: Vec<PathBuf>,
    /// The statement, if it is not the last argument
    #[arg(long, visible_alias = "query", allow_hyphen_values = true)]
    sql: Option<String>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: RowFormat,
    #[command(flatten, next_help_heading = "Thread traces")]
    decoding: DecodingArgs,
}

pub(crate) fn run(
    Args { words: mut inputs, sql, format, decoding }: Args,
) -> anyhow::Result<Outcome> {
    let sql = sql.map_or_else(|| take_statement(&mut inputs), Ok)?;
    let print = |connection: &Connection| -> anyhow::Result<()> {
        let mut query = connection.prepare(&sql)?;
        let mut stdout = output::stream();
        rows::print(&mut stdout, format, &query.columns(), query.rows(&[])?)?;
        Ok(stdout.flush()?)
    };
    with_run_files(&inputs, |found| {
        match connect(&found.run_files).map_err(Into::into).and_then(|runs| print(&runs)) {
            Err(error) if has_captures(found) && is_not_about_runs(&error) => {
                with_tables(found, &decoding, &sql, print)
            }
            result => result,
        }
    })
}

fn is_not_about_runs(error: &anyhow::Error) -> bool {
    match error.downcast_ref() {
        Some(Error::NoRecords) => true,
        Some(Error::Sql(cause)) => cause.starts_with("no such table"),
        _ => false,
    }
}

/// Removes the statement from the arguments: the last one, or the first if only that looks like one.
fn take_statement(words: &mut Vec<PathBuf>) -> anyhow::Result<String> {
    let is_statement =
        |word: &PathBuf| !word.exists() && word.to_string_lossy().contains(char::is_whitespace);
    let last = words.len() - 1;
    let index = if is_statement(&words[0]) && !is_statement(&words[last]) { 0 } else { last };
    ensure!(
        last > 0 && !words[index].exists(),
        "give the inputs, and then an SQL statement in quotes"
    );
    Ok(words.remove(index).to_string_lossy().into_owned())
}
