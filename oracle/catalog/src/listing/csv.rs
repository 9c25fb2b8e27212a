//! The three CSV files of the older `rocprofv3-avail`.

use rocprof_oracle_files::spreadsheet_text;

use super::number;
use crate::Catalog;
use crate::model::{Agent, Counter, Dimension, Sampling};

/// A spreadsheet may put title rows above the header.
const HEADER_WITHIN_LINES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    Derived,
    Basic,
    PcSampling,
}

impl Table {
    pub(super) const ALL: [Self; 3] = [Self::Derived, Self::Basic, Self::PcSampling];

    pub(super) fn stem(self) -> &'static str {
        match self {
            Self::Derived => "derived_metrics",
            Self::Basic => "basic_metrics",
            Self::PcSampling => "pc_sample_config",
        }
    }

    fn columns(self) -> [&'static str; 5] {
        match self {
            Self::Derived => ["Agent_Id", "Name", "Description", "Expression", "Dimensions"],
            Self::Basic => ["Agent_Id", "Name", "Description", "Block", "Dimensions"],
            Self::PcSampling => {
                ["Agent_Id", "Method", "Unit", "Minimum_Interval", "Maximum_Interval"]
            }
        }
    }

    fn rows(self, agent: &Agent) -> Vec<[String; 5]> {
        let id = || agent.number().to_string();
        let counter_row = |counter: &Counter, definition: Option<&String>| {
            let description = counter.description.clone().unwrap_or_default();
            let dimensions = counter.dimensions_text("\t");
            Some([id(), counter.name.clone(), description, definition?.clone(), dimensions])
        };
        let sampling_row = |config: &Sampling| {
            let [min, max] = [config.min_interval, config.max_interval].map(|n| n.to_string());
            [id(), config.method.clone(), config.unit.clone(), min, max]
        };
        let counters = agent.counters().iter();
        match self {
            Self::Derived => {
                counters.filter_map(|c| counter_row(c, c.expression.as_ref())).collect()
            }
            Self::Basic => counters.filter_map(|c| counter_row(c, c.block.as_ref())).collect(),
            Self::PcSampling => agent.pc_sampling.iter().map(sampling_row).collect(),
        }
    }

    fn add_row(self, cells: [&str; 5], catalog: &mut Catalog) -> Result<(), String> {
        let [id, first, second, third, fourth] = cells;
        let position = catalog.place(Agent::with_node_id(number("agent id", id)?))?;
        let agent = &mut catalog.agents[position];
        if first.is_empty() {
            return Err(format!("the {} is empty", self.columns()[1]));
        }
        if self == Self::PcSampling {
            agent.pc_sampling.push(Sampling {
                method: first.to_owned(),
                unit: second.to_owned(),
                min_interval: number("interval", third)?,
                max_interval: number("interval", fourth)?,
                flags: None,
            });
            return Ok(());
        }
        agent.counters.get_or_insert_default().push(Counter {
            block: (self == Self::Basic).then(|| third.to_owned()),
            expression: (self == Self::Derived).then(|| third.to_owned()),
            dimensions: Some(Dimension::parse_all(fourth)?),
            ..Counter::described(first, second)
        });
        Ok(())
    }
}

struct Header {
    table: Table,
    delimiter: u8,
    /// Where each of the table's columns is.
    positions: [usize; 5],
    lines_above: usize,
    offset: usize,
}

impl Header {
    fn find(text: &str) -> Option<Self> {
        let mut offset = 0;
        for (lines_above, line) in text.split('\n').take(HEADER_WITHIN_LINES).enumerate() {
            for (delimiter, table) in b",;\t|".iter().flat_map(|&d| Table::ALL.map(|t| (d, t))) {
                if let Some(positions) = positions(line, delimiter, table) {
                    return Some(Self { table, delimiter, positions, lines_above, offset });
                }
            }
            offset += line.len() + 1;
        }
        None
    }
}

fn positions(line: &str, delimiter: u8, table: Table) -> Option<[usize; 5]> {
    let letters = |name: &str| -> String {
        name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
    };
    let names: Vec<_> = line.split(char::from(delimiter)).take(64).map(letters).collect();
    let mut positions = [0; 5];
    for (position, column) in positions.iter_mut().zip(table.columns().map(letters)) {
        *position = names.iter().position(|name| *name == column)?;
    }
    Some(positions)
}

pub(super) fn recognise(text: &str) -> Option<Table> {
    Header::find(text).map(|header| header.table)
}

pub(super) fn read(text: &str, catalog: &mut Catalog) -> Result<(), String> {
    let header = Header::find(text).ok_or("no header row")?;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(header.delimiter)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(&text.as_bytes()[header.offset..]);
    let width = reader.headers().map_err(|error| error.to_string())?.len();
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let line = header.lines_above as u64 + record.position().map_or(0, |at| at.line());
        if record.len() < width || record.iter().skip(width).any(|cell| !cell.is_empty()) {
            return Err(format!("line {line}: {} cells under {width} columns", record.len()));
        }
        let cells = header.positions.map(|at| unguarded(record.get(at).unwrap_or_default()));
        header.table.add_row(cells, catalog).map_err(|cause| format!("line {line}: {cause}"))?;
    }
    Ok(())
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| spreadsheet_text(rest) == cell).unwrap_or(cell)
}

impl Catalog {
    /// The three CSV files of ROCm 6.4's `rocprofv3-avail`: the end of each name, and the content.
    pub fn to_csv(&self) -> [(String, Vec<u8>); 3] {
        Table::ALL.map(|table| {
            let mut writer =
                csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
            let rows = self.agents.iter().flat_map(|agent| table.rows(agent));
            for row in std::iter::once(table.columns().map(str::to_owned)).chain(rows) {
                writer
                    .write_record(row.map(|cell| spreadsheet_text(&cell).into_owned()))
                    .expect("memory takes every row");
            }
            (format!("_{}.csv", table.stem()), writer.into_inner().expect("memory takes every row"))
        })
    }
}
