use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use clap::ValueEnum;
use rocprof_oracle_formats::rocpd_api::{Connection, Error, Table, connect};

use super::Outcome;
use super::captures::{has_captures, with_tables};
use super::decoding::DecodingArgs;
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

/// How many waves and stalls a table shows, unless the list was asked for.
const FIRST_ROWS: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Databases, other outputs of rocprofv3, thread traces, or folders or archives of them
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
    #[command(flatten, next_help_heading = "Thread traces")]
    decoding: DecodingArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    Agents,
    Nodes,
    Processes,
    Threads,
    Dispatches,
    Waves,
    Stalls,
}

impl Subject {
    fn name(self) -> String {
        self.to_possible_value().expect("no subject is hidden").get_name().to_owned()
    }

    fn is_of_captures(self) -> bool {
        matches!(self, Self::Dispatches | Self::Waves | Self::Stalls)
    }
}

type List<T> = (Subject, T);

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    ensure!(
        args.format != RowFormat::Csv || args.show.len() == 1,
        "CSV holds one list: choose it with --show"
    );
    with_run_files(&args.inputs, |found| {
        let is_chosen = !args.show.is_empty();
        let subjects = if is_chosen { &args.show } else { Subject::value_variants() };
        let (of_captures, of_runs): (Vec<_>, Vec<_>) =
            subjects.iter().partition(|subject| subject.is_of_captures());
        ensure!(
            has_captures(found) || !is_chosen || of_captures.is_empty(),
            "dispatches, waves and stalls are those of thread traces, and the inputs hold none"
        );
        let mut lists = Vec::new();
        if !of_runs.is_empty() {
            match connect(&found.run_files) {
                Err(Error::NoRecords) if has_captures(found) && !is_chosen => {}
                runs => lists.extend(args.read(&of_runs, &runs?)),
            }
        }
        if has_captures(found) && !of_captures.is_empty() {
            let sql = args.condition.as_deref().unwrap_or_default();
            let read = |captures: &Connection| Ok(args.read(&of_captures, captures));
            lists.extend(with_tables(found, &args.decoding, sql, read)?);
        }
        print(fitting(lists, is_chosen)?, args.format, is_chosen)
    })
}

impl Args {
    fn read(&self, subjects: &[Subject], data: &Connection) -> Vec<List<Result<Table, Error>>> {
        let condition = self.condition.as_deref().unwrap_or_default();
        let read = |subject| match subject {
            Subject::Agents => data.read_agents(condition),
            Subject::Nodes => data.read_nodes(condition),
            Subject::Processes if self.environment => data.read_environments(condition),
            Subject::Processes => data.read_processes(condition),
            Subject::Threads => data.read_threads(condition),
            Subject::Dispatches => data.select("dispatches", condition),
            Subject::Waves => data.select("longest_waves", condition),
            Subject::Stalls => data.select("stalls", condition),
        };
        subjects.iter().map(|&subject| (subject, read(subject))).collect()
    }
}

/// Leaves out the lists that lack a column of the condition, unless they were chosen or all do.
fn fitting(
    all: Vec<List<Result<Table, Error>>>,
    is_chosen: bool,
) -> Result<Vec<List<Table>>, Error> {
    let (mut lists, mut misfit) = (Vec::new(), None);
    for (subject, table) in all {
        match table {
            Err(Error::Sql(cause)) if !is_chosen && cause.starts_with("no such column") => {
                misfit.get_or_insert(Error::Sql(cause));
            }
            table => lists.push((subject, table?)),
        }
    }
    misfit.filter(|_| lists.is_empty()).map_or(Ok(lists), Err)
}

fn print(lists: Vec<List<Table>>, format: RowFormat, is_chosen: bool) -> anyhow::Result<()> {
    let mut stdout = output::stream();
    for (index, (subject, mut table)) in lists.into_iter().enumerate() {
        let (name, rows) = (subject.name(), table.rows.len());
        match format {
            RowFormat::Table => {
                write!(stdout, "{}{name}: {rows}", if index == 0 { "" } else { "\n" })?;
                let is_ranked = matches!(subject, Subject::Waves | Subject::Stalls);
                if is_ranked && !is_chosen && rows > FIRST_ROWS {
                    table.rows.truncate(FIRST_ROWS);
                    write!(stdout, " (the {FIRST_ROWS} longest; --show {name} lists all)")?;
                }
                writeln!(stdout)?;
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
