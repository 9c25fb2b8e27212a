//! Keeps the side tables of one source while it is read.

use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::{Contents, Format, Name, TableEntry};

use super::property::{self, PropertyList, Scalar, flatten};
use super::table::Table;
use crate::evidence::text_key;
use crate::rules;
use crate::sort::{Sorted, Sorter, Store};

#[derive(Debug, Default)]
pub(crate) struct SideTables {
    /// By table, id and guid (0 for none), a [`PropertyList`].
    pub(super) entries: Sorted<3>,
    /// What each database contradicts in itself.
    pub(super) findings: Vec<Finding>,
}

pub(crate) struct SideTableCollector {
    entries: Sorter<3>,
    /// Whether another source has more than the agents.
    keeps_every_table: bool,
    /// Those of the current file.
    contradictions: Examples,
    findings: Vec<Finding>,
}

impl SideTableCollector {
    pub(crate) fn new(store: &Arc<Store>, keeps_every_table: bool) -> Self {
        let (contradictions, findings) = Default::default();
        Self { entries: Sorter::new(store), keeps_every_table, contradictions, findings }
    }

    pub(crate) fn add(&mut self, entry: &TableEntry) {
        let Some(table) = Table::with_key_in_json(entry.table) else { return };
        if !self.keeps(table) && entry.columns.is_empty() {
            return;
        }
        let (mut columns, mut object) = (PropertyList::new(), PropertyList::new());
        for (key, value) in entry.columns {
            flatten((*key).to_owned(), value, &mut columns);
        }
        let is_compared =
            |key: &str| table.is_copied_to_rocpd() || table.always_has(key) || key == "name";
        for (key, value) in entry.object.iter().filter(|(key, _)| is_compared(key)) {
            flatten(key.to_lowercase(), value, &mut object);
        }
        // rocpd repeats a counter's name as its symbol.
        if let (Table::Counters, Some(name)) = (table, entry.object.get("name")) {
            flatten("symbol".to_owned(), name, &mut object);
        }
        if table == Table::Agents {
            [&mut columns, &mut object].into_iter().for_each(property::name_agent_types);
        }
        let Some((_, id)) = columns.iter().chain(&object).find(|(key, _)| key == table.id_key())
        else {
            return;
        };
        // JSON indexes these by id, and has blank entries for the ids that are not in use.
        if *id == Scalar::Integer(0) && table != Table::Agents {
            return;
        }
        // Other tools write rocpd too. rocprofv3's objects are those that state their size.
        if entry.object.contains_key("size") {
            self.compare_with_copy((table, id), &columns, &object);
        }
        let id = id.number();
        columns.append(&mut object);
        self.push(table, id, entry.guid, columns);
    }

    fn compare_with_copy(
        &mut self,
        (table, id): (Table, &Scalar),
        columns: &PropertyList,
        copy: &PropertyList,
    ) {
        for (key, value) in columns.iter().filter(|(key, _)| !table.is_detail(key)) {
            let copied = copy.iter().find(|(other, _)| other == key).map(|(_, copied)| copied);
            if let Some(copied) = copied.filter(|copied| !copied.agrees_with(value, false)) {
                self.contradictions.add(|| {
                    let entry = table.entry_label();
                    format!("{key} of {entry} {id}: the column has {value}; extdata has {copied}")
                });
            }
        }
    }

    /// Takes what the readers give only at the end of a file.
    pub(crate) fn end_file(&mut self, path: &Path, format: Format, contents: &Contents) {
        for process in &contents.processes {
            let guid = process.guid.as_ref();
            match format {
                Format::Json | Format::Rocpd => {
                    self.push(Table::Process, 0, guid, property::of_process(process));
                }
                _ => {
                    for agent in &process.agents {
                        let mut properties = property::of_csv_agent(&agent.properties);
                        property::name_agent_types(&mut properties);
                        self.push(Table::Agents, agent.node_id, guid, properties);
                    }
                }
            }
        }
        let finding = std::mem::take(&mut self.contradictions).finding(&rules::EXTDATA, |count| {
            format!("rocpd's columns differ from their extdata in {}", counted(count, "value"))
        });
        self.findings.extend(finding.map(|finding| finding.in_file(path)));
    }

    fn keeps(&self, table: Table) -> bool {
        table == Table::Agents || self.keeps_every_table
    }

    fn push(&mut self, table: Table, id: u64, guid: Option<&Name>, mut properties: PropertyList) {
        if !self.keeps(table) {
            return;
        }
        properties.sort_unstable();
        properties.dedup();
        self.entries.push_with([table as u64, id, guid.map_or(0, text_key)], |bytes| {
            serde_json::to_writer(bytes, &properties).expect("a list of pairs is valid JSON");
        });
    }

    pub(crate) fn finish(self) -> SideTables {
        SideTables { entries: self.entries.finish(), findings: self.findings }
    }
}
