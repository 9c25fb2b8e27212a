//! Giving the [details](rocprof_oracle_formats::Event::details) of records the fields of a row.
//!
//! Sources are read side by side, so each numbers the names that it meets. Once all are read, each
//! name gets one field for the whole run, and rows are renumbered as they are unpacked.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rocprof_oracle_formats::{Detail, DetailValue, Format, Name};

use super::dictionary::{Pool, Texts, text_key};
use super::field::{Field, bits};
use super::row::Row;
use super::source::Source;

/// Outside a graph it is 0, which Perfetto leaves out.
const GRAPH_EXEC_ID: &str = "graph_exec_id";

/// A number and a text are not compared, since one format may spell out what another numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DetailName {
    pub(super) name: Name,
    pub(super) is_text: bool,
}

/// The details of one source.
#[derive(Debug, Default)]
pub(super) struct Details {
    /// The source's own numbering of [`Field::DETAILS`].
    names: Vec<DetailName>,
    /// The run's field for each of `names`.
    shared: Vec<Option<Field>>,
    /// The run's field for [`GRAPH_EXEC_ID`], if the source would show it.
    graph: Option<Field>,
    /// Whether the source has more names than there are fields.
    pub(super) has_overflowed: bool,
}

impl Details {
    /// Sets the fields of `row` for `details`.
    #[inline]
    pub(super) fn flatten(&mut self, details: &[Detail], texts: &mut Texts, row: &mut Row) {
        for Detail { name, value, .. } in details {
            let (value, is_text) = match value {
                DetailValue::Number(number) => (*number, false),
                DetailValue::Text(text) => {
                    texts.code(text, Pool::FreeText);
                    (text_key(text), true)
                }
                _ => continue,
            };
            let known = self.names.iter().position(|it| it.name == *name && it.is_text == is_text);
            let index = known.unwrap_or(self.names.len());
            let Some(field) = Field::detail(index) else {
                self.has_overflowed = true;
                continue;
            };
            if known.is_none() {
                self.names.push(DetailName { name: name.clone(), is_text });
            }
            row.set(field, value);
        }
    }

    /// Moves the details of an unpacked `row` to the run's fields.
    #[inline]
    pub(super) fn renumber(&self, row: &mut Row) {
        let held = row.held & Field::DETAILS;
        if held != 0 {
            let mut own = [0; Field::MAX_DETAILS];
            own.copy_from_slice(&row.values[Field::FIRST_DETAIL..]);
            row.held &= !held;
            for index in bits(held >> Field::FIRST_DETAIL) {
                self.shared[index].inspect(|field| row.set(*field, own[index]));
            }
        }
        if let Some(graph) = self.graph
            && !row.has(graph)
            && (row.has(Field::KernelId) || row.has(Field::SourceAgent))
        {
            row.set(graph, 0);
        }
    }
}

/// Numbers the details of all `sources`, those that most of them have first, and gives their names.
pub(super) fn share(sources: &mut [Source]) -> Vec<DetailName> {
    let mut holders = BTreeMap::<DetailName, usize>::new();
    for name in sources.iter().flat_map(|source| &source.details.names) {
        *holders.entry(name.clone()).or_default() += 1;
    }
    let mut names: Vec<_> = holders.keys().cloned().collect();
    names.sort_by_key(|name| Reverse(holders[name]));
    let field_of = |name: &DetailName| Field::detail(names.iter().position(|it| it == name)?);
    let graph = field_of(&DetailName { name: GRAPH_EXEC_ID.into(), is_text: false });
    for source in sources {
        let shows_graphs = match source.format {
            Format::Json | Format::Rocpd => !source.is_our_conversion,
            Format::Csv | Format::Perfetto => source.is_converted(),
            _ => false,
        };
        let details = &mut source.details;
        details.shared = details.names.iter().map(field_of).collect();
        details.graph = graph.filter(|_| shows_graphs);
        details.has_overflowed |= details.shared.contains(&None);
    }
    names
}
