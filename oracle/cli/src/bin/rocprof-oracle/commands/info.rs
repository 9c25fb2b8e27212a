use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use clap::ValueEnum;
use rocprof_oracle_formats::rocpd_api::{Connection, Error, Table, connect};

use super::Outcome;
use super::run_inputs::with_run_files;
use crate::output;
use crate::rows::{self, RowFormat};

/// What a table leaves to CSV and JSON: long keys, and what another column or list repeats.
const WIDE_COLUMNS: [&str; 10] = [
    "extdata",
    "guid",
    "nid",
    "hash",
    "machine_id",
    "user_name",
    "system_release",
    "system_version",
    "start",
    "end",
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Databases, other outputs of rocprofv3, or folders or archives of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What to list [default: all that have the columns of the condition]
    #[arg(long, value_enum, value_delimiter = ',', value_name = "LIST")]
    show: Vec<Subject>,
    /// List only what meets this SQL condition, such as "type = 'GPU'"
    #[arg(long = "where", visible_alias = "condition", value_name = "SQL")]
    condition: Option<String>,
    /// Add each process's stored environment, which may hold secrets
    #[arg(long)]
    environment: bool,
    /// How to print the lists; csv takes only one
    #[arg(long, value_enum, default_value_t)]
    format: RowFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    Agents,
    Nodes,
    Processes,
    Threads,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    ensure!(
        args.format != RowFormat::Csv || args.show.len() == 1,
        "CSV holds one list: choose it with --show"
    );
    with_run_files(&args.inputs, |found| {
        print(args.lists(&connect(&found.run_files)?)?, args.format)
    })
}

impl Args {
    fn lists(&self, connection: &Connection) -> Result<Vec<(&'static str, Table)>, Error> {
        let is_chosen = !self.show.is_empty();
        let (mut lists, mut misfit) = (Vec::new(), None);
        for subject in if is_chosen { &self.show } else { Subject::value_variants() } {
            match self.list(*subject, connection) {
                (name, Ok(table)) => lists.push((name, table)),
                (_, Err(Error::Sql(cause)))
                    if !is_chosen && cause.starts_with("no such column") =>
                {
                    misfit.get_or_insert(Error::Sql(cause));
                }
                (_, Err(error)) => return Err(error),
            }
        }
        misfit.filter(|_| lists.is_empty()).map_or(Ok(lists), Err)
    }

    fn list(&self, subject: Subject, data: &Connection) -> (&'static str, Result<Table, Error>) {
        let condition = self.condition.as_deref().unwrap_or_default();
        match subject {
            Subject::Agents => ("agents", data.read_agents(condition)),
            Subject::Nodes => ("nodes", data.read_nodes(condition)),
            Subject::Processes if self.environment => {
                ("processes", data.read_environments(condition))
            }
            Subject::Processes => ("processes", data.read_processes(condition)),
            Subject::Threads => ("threads", data.read_threads(condition)),
        }
    }
}

fn print(lists: Vec<(&str, Table)>, format: RowFormat) -> anyhow::Result<()> {
    let mut stdout = output::stream();
    for (index, (name, mut table)) in lists.into_iter().enumerate() {
        match format {
            RowFormat::Table => {
                writeln!(
                    stdout,
                    "{}{name}: {}",
                    if index == 0 { "" } else { "\n" },
                    table.rows.len()
                )?;
                table = WIDE_COLUMNS.iter().fold(table, |table, column| table.without(column));
            }
            RowFormat::Json => {
                write!(stdout, "{}\"{name}\": ", if index == 0 { '{' } else { ',' })?
            }
            RowFormat::Csv => {}
        }
        rows::print(&mut stdout, format, &table.columns, table.rows.into_iter().map(Ok))?;
    }
    if format == RowFormat::Json {
        writeln!(stdout, "}}")?;
    }
    Ok(stdout.flush()?)
}
