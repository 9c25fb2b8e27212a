//! Prints the rows of a query, so that text from a trace stays text wherever they end up.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use rocprof_oracle_findings::Columns;
use rocprof_oracle_formats::rocpd_api::{Error, Value};
use rocprof_oracle_formats::write::spreadsheet_text;

use crate::output::escape;

/// A table's columns are as wide as this many rows need; later rows are printed as they come.
const MEASURED_ROWS: usize = 1000;

type Row = Result<Vec<Value>, Error>;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum RowFormat {
    /// Aligned columns
    #[default]
    #[value(alias = "text")]
    Table,
    /// RFC 4180, with a header
    Csv,
    /// An array of objects
    Json,
}

pub(crate) fn print(
    output: &mut impl Write,
    format: RowFormat,
    columns: &[String],
    rows: impl Iterator<Item = Row>,
) -> anyhow::Result<()> {
    match format {
        RowFormat::Table => table(output, columns, rows),
        RowFormat::Csv => csv(output, columns, rows),
        RowFormat::Json => json(output, columns, rows),
    }
}

fn header(columns: &[String]) -> Vec<Value> {
    columns.iter().map(|name| name.as_str().into()).collect()
}

fn table(
    output: &mut impl Write,
    columns: &[String],
    mut rows: impl Iterator<Item = Row>,
) -> anyhow::Result<()> {
    let first = rows.by_ref().take(MEASURED_ROWS).collect::<Result<Vec<_>, _>>()?;
    let cells =
        |row: &[Value]| Vec::from_iter(row.iter().map(|it| escape(&it.to_string()).into_owned()));
    let header = cells(&header(columns));
    let is_numeric = |column: usize| {
        first.iter().any(|row| matches!(row[column], Value::Integer(_) | Value::Real(_)))
    };
    let layout =
        Columns::fit(first.iter().map(|row| cells(row)).chain([header.clone()]), is_numeric);
    writeln!(output, "{}\n{}", layout.line(header), layout.separator())?;
    for row in first.into_iter().map(Ok).chain(rows) {
        writeln!(output, "{}", layout.line(cells(&row?)))?;
    }
    Ok(())
}

/// Text is quoted whatever it looks like and numbers are not, which the `csv` crate cannot do: it
/// would leave the kernel name `42` bare.
fn csv(
    output: &mut impl Write,
    columns: &[String],
    rows: impl Iterator<Item = Row>,
) -> anyhow::Result<()> {
    let for_output = escaper();
    for row in [Ok(header(columns))].into_iter().chain(rows) {
        let fields = row?.into_iter().map(|value| match value {
            Value::Text(text) => format!("\"{}\"", spreadsheet_text(&text).replace('"', "\"\"")),
            // Readers skip an empty line.
            Value::Null if columns.len() == 1 => "\"\"".to_owned(),
            _ => value.to_string(),
        });
        writeln!(output, "{}", for_output(&fields.collect::<Vec<_>>().join(",")))?;
    }
    Ok(())
}

fn json(
    output: &mut impl Write,
    columns: &[String],
    rows: impl Iterator<Item = Row>,
) -> anyhow::Result<()> {
    let (keys, for_output) = (distinct(columns), escaper());
    write!(output, "[")?;
    for (index, row) in rows.enumerate() {
        let mut members = Vec::new();
        for (key, value) in keys.iter().zip(row?) {
            members.push([serde_json::to_string(key)?, serde_json::to_string(&value)?].join(": "));
        }
        let separator = if index == 0 { "" } else { "," };
        write!(output, "{separator}\n  {{{}}}", for_output(&members.join(", ")))?;
    }
    Ok(writeln!(output, "\n]")?)
}

/// A file or a pipe gets text exactly, and a terminal gets its control characters spelled out.
fn escaper() -> fn(&str) -> Cow<'_, str> {
    if io::stdout().is_terminal() { escape } else { |text| Cow::Borrowed(text) }
}

/// Names for the members of an object: the second column called `id` becomes `id:1`.
fn distinct(columns: &[String]) -> Vec<String> {
    let mut keys: Vec<String> = Vec::new();
    for column in columns {
        let mut names = [column.clone()].into_iter().chain((1..).map(|n| format!("{column}:{n}")));
        keys.extend(names.find(|name| !keys.contains(name)));
    }
    keys
}
