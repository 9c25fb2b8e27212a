//! The CSV files: one for each category, one of agents, and those of statistics.

mod columns;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use rocprof_oracle_files::spreadsheet_text;

use super::run::{Run, counter_sums};
use super::statistics::{Durations, Summary};
use super::{FileSet, FormatWriter};
use crate::{Category, Event, Name};
use columns::{Column, Row};

/// One field. As in rocprofv3's files, all text is quoted and no number is.
enum Cell<'a> {
    Unknown,
    Integer(u128),
    Real(f64),
    Text(Cow<'a, str>),
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Integer(number.into())
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

struct Table {
    stem: String,
    output: BufWriter<File>,
}

impl Table {
    fn create<'a>(
        files: &FileSet,
        stem: &str,
        header: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<Self> {
        let stem = format!("{stem}.csv");
        let mut table = Self { output: BufWriter::new(File::create_new(files.path(&stem))?), stem };
        table.row(header.into_iter().map(Cell::from))?;
        Ok(table)
    }

    fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        for (index, cell) in cells.into_iter().enumerate() {
            if index > 0 {
                self.output.write_all(b",")?;
            }
            match cell {
                Cell::Unknown => {}
                Cell::Integer(number) => write!(self.output, "{number}")?,
                Cell::Real(number) => write!(self.output, "{number:?}")?,
                Cell::Text(text) => {
                    write!(self.output, "\"{}\"", spreadsheet_text(&text).replace('"', "\"\""))?;
                }
            }
        }
        self.output.write_all(b"\n")
    }

    fn finish(mut self) -> io::Result<String> {
        self.output.flush()?;
        Ok(self.stem)
    }
}

pub(super) struct CsvWriter {
    files: FileSet,
    /// Each with its columns, and the details that its first record had.
    tables: BTreeMap<Category, (Table, Vec<Column>, Vec<&'static str>)>,
}

impl CsvWriter {
    pub(super) fn new(files: FileSet) -> Self {
        Self { files, tables: BTreeMap::new() }
    }
}

impl FormatWriter for CsvWriter {
    fn event(&mut self, event: &Event, run: &Run) -> io::Result<()> {
        let (table, columns, details) = match self.tables.entry(event.category.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let columns = columns::of(&event.category);
                let details = Vec::from_iter(event.known_numbers(&event.category).map(|it| it.0));
                let titles: Vec<_> = details.iter().map(|name| title(name)).collect();
                let header = columns.iter().map(|(name, _)| *name);
                let header = header.chain(titles.iter().map(String::as_str));
                let table = Table::create(&self.files, &stem(&event.category), header)?;
                new.insert((table, columns, details))
            }
        };
        let mut write = |counter, time| {
            let row = Row { event, run, counter, time };
            let details = details.iter().map(|name| event.number(name).into());
            table.row(columns.iter().map(|(_, cell)| cell(&row)).chain(details))
        };
        match event.category {
            Category::CounterCollection => {
                counter_sums(event).into_iter().try_for_each(|sum| write(Some(sum), None))
            }
            Category::SpmCounterCollection => {
                event.counters.iter().try_for_each(|it| write(Some((&it.name, it.value)), it.time))
            }
            _ => write(None, None),
        }
    }

    fn finish(self: Box<Self>, run: &Run) -> io::Result<Vec<String>> {
        let tables = self.tables.into_values().map(|(table, ..)| table.finish());
        let mut stems = tables.collect::<io::Result<Vec<_>>>()?;
        if run.agents.iter().next().is_some() {
            let mut table = Table::create(&self.files, "agent_info", columns::agent_header())?;
            run.agents.iter().try_for_each(|agent| table.row(columns::agent_row(agent)))?;
            stems.push(table.finish()?);
        }
        if let Some(summary) = &run.summary {
            stems.extend(write_statistics(&self.files, summary)?);
        }
        Ok(stems)
    }
}

/// `Graph_Exec_Id` for `graph_exec_id`.
fn title(name: &str) -> String {
    name.split_inclusive('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn stem(category: &Category) -> String {
    short_name(category) + if category.has_durations() { "_trace" } else { "" }
}

/// The name of an unknown category comes from the trace, and must not steer the path.
fn short_name(category: &Category) -> String {
    match category.definition() {
        Ok(row) => row.files[0].to_owned(),
        Err(name) => name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"),
    }
}

fn write_statistics(files: &FileSet, summary: &Summary) -> io::Result<Vec<String>> {
    let domains = &summary.domains;
    let totals = domains.iter().map(|it| (it.category.as_str().to_uppercase().into(), it.total));
    let total = domains.iter().map(|domain| domain.total.sum).sum();
    let mut stems = vec![write_durations(files, "domain", total, totals)?];
    for domain in domains {
        let of = short_name(&domain.category);
        stems.push(write_durations(files, &of, domain.total.sum, domain.names())?);
    }
    Ok(stems)
}

fn write_durations(
    files: &FileSet,
    of: &str,
    total: u128,
    rows: impl Iterator<Item = (Name, Durations)>,
) -> io::Result<String> {
    let header = "Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev".split(' ');
    let mut table = Table::create(files, &format!("{of}_stats"), header)?;
    for (name, durations) in rows {
        table.row([
            name.as_str().into(),
            durations.count.into(),
            Cell::Integer(durations.sum),
            Cell::Real(durations.mean()),
            Cell::Real(100.0 * durations.sum as f64 / total.max(1) as f64),
            durations.min.into(),
            durations.max.into(),
            Cell::Real(durations.variance().sqrt()),
        ])?;
    }
    table.finish()
}
