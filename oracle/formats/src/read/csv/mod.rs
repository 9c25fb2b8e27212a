//! The reader of the CSV files: traces, counters, PC samples, agents and statistics.

mod header;
mod numbers;
mod records;
mod rows;
mod split;
mod statistic;
mod summary;

use std::path::Path;

pub(super) use header::is_output_name;
use header::{Header, Layout};
use rows::{Row, Rows};
use serde_json::Value;
use statistic::StatisticColumns;
pub use summary::is_summary;

use super::recognise::{ends_with_word, plain_name};
use super::sheet::Sheet;
use super::text::{TextWindow, excerpt};
use super::{Output, labels};
use crate::model::{
    Agent, Category, FaultKind, Faults, FileName, Name, Position, Process, Statistic, Step,
};

/// The most rows in a file of agents.
const MAX_AGENTS: usize = 1 << 16;
const AGENT_TYPES: [&str; 4] = ["CPU", "GPU", "NIC", "UNK"];

/// Whether the file has the header of one of rocprofv3's files.
pub(super) fn is_rocprofv3(path: &Path) -> bool {
    let window = TextWindow::open(path, &mut Faults::new(path));
    window.is_ok_and(|window| {
        Header::find(window.text()).is_some_and(|it| it.layout != Layout::Summary)
    })
}

pub(super) fn read(path: &Path, output: &mut Output<'_>) -> Step {
    let name = plain_name(path);
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let named = FileName::parse(&name).and_then(|name| name.category);
    if !stem.ends_with("_stats") {
        output.contents.categories.extend(named.clone());
    }
    let window = TextWindow::open(path, &mut output.faults)?;
    let header = Header::find(window.text()).ok_or_else(|| {
        let (kind, cause) = match window.text().contains(['\n', '\r']) {
            false if window.text().starts_with('"') => {
                (FaultKind::Truncated, "is cut short in its header")
            }
            _ => (FaultKind::Foreign, "has no header of a rocprofv3 CSV file"),
        };
        let cause = format_args!("the file {cause}: it starts with {:?}", excerpt(window.text()));
        output.faults.stop(kind, Position::Byte(0), cause)
    })?;
    describe(&header, stem, named.as_ref(), output);
    let rows = &mut Rows::new(window, &header);
    match &header.layout {
        Layout::Agents => read_agents(&header, rows, output),
        Layout::Summary => summary::read(&header, rows, output),
        Layout::Statistics => read_statistics(&header, rows, named, output),
        Layout::Records(fixed) => {
            let fallback = named.unwrap_or_else(|| Category::from_name("uncategorised"));
            records::read(&header, rows, (fixed.clone(), fallback), output)
        }
    }
}

fn describe(header: &Header, stem: &str, named: Option<&Category>, output: &mut Output<'_>) {
    output.contents.writer = header.writer(stem);
    let (table, categories) = match &header.layout {
        Layout::Agents => ("agent_info", None),
        Layout::Statistics | Layout::Summary => ("stats", None),
        Layout::Records(Some(category)) => (category.as_str(), Some(category)),
        Layout::Records(None) if ends_with_word(stem, "regions_trace") => ("regions", None),
        Layout::Records(None) => (named.map_or("api", Category::as_str), named),
    };
    output.contents.categories = categories.into_iter().cloned().collect();
    header.names.iter().filter(|name| !name.is_empty()).for_each(|name| output.column(table, name));
    let position = Position::Line(header.line, header.start as u64);
    for name in &header.missing {
        output.faults.add(
            FaultKind::BadValue,
            position,
            format_args!("the header lacks the column {name}"),
        );
    }
    for (index, key) in header.keys.iter().enumerate() {
        if !key.is_empty() && header.column(key) != Some(index) {
            let cause = format_args!("the header has the column {} twice", header.names[index]);
            output.faults.add(FaultKind::BadValue, position, cause);
        }
    }
}

fn read_agents(header: &Header, rows: &mut Rows<'_>, output: &mut Output<'_>) -> Step {
    let guid_column = header.column("guid");
    let mut count = 0;
    while let Some(row) = rows.next(&mut output.faults)? {
        count += 1;
        if count > MAX_AGENTS {
            let cause = format_args!("the file exceeds the limit of {MAX_AGENTS} agents");
            return Err(output.faults.stop(FaultKind::Unsupported, row.position, cause));
        }
        let guid = guid_column.map(|column| Name::from(row.raw(column)));
        let processes = &mut output.contents.processes;
        if processes.last().is_none_or(|process| process.guid != guid) {
            processes.push(Process { guid, ..Process::default() });
        }
        if let Some(process) = processes.last_mut() {
            process.agents.push(agent(header, &row, &mut output.faults));
        }
    }
    for process in &mut output.contents.processes {
        number_within_kinds(&mut process.agents);
    }
    Ok(())
}

fn agent(header: &Header, row: &Row<'_>, faults: &mut Faults) -> Agent {
    let text = |key| header.column(key).map(|column| row.text(column)).unwrap_or_default();
    let kind = text("agenttype").trim().to_uppercase();
    if let Some(column) = header.column("agenttype").filter(|_| !AGENT_TYPES.contains(&&*kind)) {
        row.report(column, FaultKind::BadValue, "is not a type of agent", faults);
    }
    let mut number = |key| header.column(key).and_then(|column| row.integer(column, faults));
    let property = |(column, name): (usize, &String)| {
        let number = numbers::integer(row.raw(column));
        (name.to_lowercase(), number.map_or_else(|_| row.text(column).into(), Value::from))
    };
    let columns = header.names.iter().enumerate();
    Agent {
        kind: labels::agent_kind(&kind),
        node_id: number("nodeid").unwrap_or_default(),
        logical_node_id: number("logicalnodeid").unwrap_or_default(),
        name: text("name").into_owned(),
        properties: columns.filter(|(_, name)| !name.is_empty()).map(property).collect(),
        ..Agent::default()
    }
}

/// The file lacks the index within a kind, which follows the order of the logical ids.
fn number_within_kinds(agents: &mut [Agent]) {
    let mut sorted: Vec<_> = agents.iter_mut().collect();
    sorted.sort_by_key(|agent| (agent.kind, agent.logical_node_id));
    for same_kind in sorted.chunk_by_mut(|one, other| one.kind == other.kind) {
        for (index, agent) in (0..).zip(same_kind) {
            agent.type_index = index;
        }
    }
}

fn read_statistics(
    header: &Header,
    rows: &mut Rows<'_>,
    category: Option<Category>,
    output: &mut Output<'_>,
) -> Step {
    let columns = StatisticColumns::find(
        header,
        ["calls", "totaldurationns", "minns", "maxns"],
        ["averagens", "percentage", "stddev"],
    );
    let mut sheet = Sheet::new(output.sink.statistics_limit());
    let outcome = loop {
        let row = match rows.next(&mut output.faults) {
            Ok(Some(row)) => row,
            end => break end.map(drop),
        };
        let faults = &mut output.faults;
        for column in columns.numeric() {
            if row.raw(column).trim().is_empty() {
                row.report(column, FaultKind::BadValue, "is empty", faults);
            }
        }
        sheet.push(Statistic { category: category.clone(), ..columns.read(&row, faults) });
    };
    output.contents.statistics = sheet.finish();
    outcome?;
    // In `domain_stats.csv`, whatever it is called now, each row is the total of a category.
    let statistics = &mut output.contents.statistics;
    let domain = |row: &Statistic| row.name.as_deref().map(Category::from_name);
    let is_known = |row: &Statistic| domain(row).is_some_and(|it| Category::KNOWN.contains(&it));
    if category.is_none() && statistics.iter().any(is_known) {
        for row in statistics {
            (row.category, row.name) = (domain(row), None);
        }
    }
    Ok(())
}
