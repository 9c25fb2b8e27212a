//! Compares what a run says beside its records: agents, code objects, kernel symbols, counter
//! definitions, and the process with its host.
//!
//! Entries are matched by id and compared on every key that two formats share, so a property that
//! a later release adds is compared too.

mod collect;
mod property;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::{Examples, Finding, counted};
use rocprof_oracle_formats::{FaultKind, Format, Process};

pub(crate) use collect::{SideTableCollector, SideTables};
use property::{PropertyList, Scalar};
use table::Table;

use crate::evidence::{Evidence, Source, SourceFile, Sources, text_key};
use crate::majority::Majority;
use crate::rules;
use crate::text::listed;

pub(crate) fn check_side_tables(evidence: &Evidence) -> Vec<Finding> {
    let mut comparison = Comparison { evidence, differences: BTreeMap::new() };
    let readable = evidence.sources.iter().filter(|source| table_file(source).is_some());
    let mut cursors: Vec<_> =
        readable.map(|source| (source, source.side_tables.entries.cursor())).collect();
    while let Some(place @ [table, _]) =
        cursors.iter().filter_map(|(_, cursor)| cursor.key()?.first_chunk().copied()).min()
    {
        let mut by_process = BTreeMap::<usize, Vec<Entry>>::new();
        for (source, cursor) in &mut cursors {
            while let Some(&[.., guid]) = cursor.key().filter(|key| key.starts_with(&place)) {
                if let Some(process) = process_of(evidence, source, guid) {
                    by_process.entry(process).or_default().push((source, cursor.payload().into()));
                }
                cursor.next();
            }
        }
        for (process, entries) in by_process {
            comparison.compare(Table::ALL[table as usize], process, &entries);
        }
    }
    let own = evidence.sources.iter().flat_map(|source| &source.side_tables.findings).cloned();
    comparison.findings().into_iter().chain(own).chain(missing_agent_file(evidence)).collect()
}

/// A source, and its serialised [`PropertyList`] for one entry.
type Entry<'a> = (&'a Source, Vec<u8>);

/// A file with the source's side tables, if it has them and all were written and read to the end.
fn table_file(source: &Source) -> Option<&SourceFile> {
    let holds_tables = |file: &&SourceFile| match source.format {
        Format::Csv => file.part == "agent_info",
        format => matches!(format, Format::Json | Format::Rocpd),
    };
    let mut files = source.files.iter().filter(holds_tables);
    let is_whole = |SourceFile { contents, .. }: &SourceFile| {
        contents.complete && contents.faults.iter().all(|it| it.kind != FaultKind::UnfinishedWrite)
    };
    files.clone().all(is_whole).then(|| files.next())?
}

/// The process that an entry with this guid is about. Converted CSV can list the agents of
/// processes whose database is not at hand.
fn process_of(evidence: &Evidence, source: &Source, guid: u64) -> Option<usize> {
    let mut guids = evidence.processes.all.iter().map(|process| process.owner.guid);
    match evidence.processes.all[..] {
        [ref only] if source.format != Format::Csv || guid == 0 || only.owner.guid.is_none() => {
            Some(0)
        }
        _ => guids.position(|known| known == Some(guid)),
    }
}

/// Direct CSV always comes with its agents, unless the files were picked by hand.
fn missing_agent_file(evidence: &Evidence) -> Option<Finding> {
    let has_agents = |source: &Source| source.processes().any(|it| !it.agents.is_empty());
    let csv = evidence.sources.iter().find(|source| source.format == Format::Csv)?;
    let is_missing = csv.holds_records() && csv.files.iter().all(|file| file.part != "agent_info");
    let others = evidence.select(|source| table_file(source).is_some() && has_agents(source));
    (is_missing && others != 0).then(|| {
        let message = format!("csv has no file for the agents of {}", evidence.labels(others));
        rules::MISSING_FILE.finding(message).in_file(&evidence.name)
    })
}

/// What the differences of one finding have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cause {
    table: Table,
    /// Whether it is only a warning.
    is_detail: bool,
    majority: Majority,
}

struct Comparison<'a> {
    evidence: &'a Evidence,
    differences: BTreeMap<Cause, Examples>,
}

impl Comparison<'_> {
    /// `entries` have the same id, and are in the order of their sources.
    fn compare(&mut self, table: Table, process: usize, entries: &[Entry]) {
        let holders = entries.iter().fold(0, |holders, (source, _)| holders | source.bit());
        let missing_from = self.expected(table, process) & !holders;
        let is_repeated = table != Table::Counters && entries.len() > holders.count_ones() as usize;
        if missing_from == 0 && !is_repeated && entries.iter().all(|it| it.1 == entries[0].1) {
            return;
        }
        // JSON defines a counter once for each agent, so a source's entries are pooled.
        let pool = |entries: &[Entry]| -> PropertyList {
            let parse = |(_, bytes): &Entry| serde_json::from_slice(bytes).unwrap_or_default();
            let all: BTreeSet<_> = entries.iter().flat_map::<PropertyList, _>(parse).collect();
            all.into_iter().collect()
        };
        let by_source = || entries.chunk_by(|one, other| one.0.index == other.0.index);
        let lists: Vec<_> = by_source().map(|own| (own[0].0, pool(own))).collect();
        let name = match values(&lists[0].1, table.id_key()).first() {
            Some(id) => format!("{} {id}", table.entry_label()),
            None => table.entry_label().to_owned(),
        };
        for own in by_source().filter(|own| is_repeated && own.len() > 1) {
            let (source, count) = (own[0].0, own.len());
            // With no guid to go by, the rows of converted CSV can be of several processes.
            if !source.is_converted() || self.evidence.processes.all[process].owner.guid.is_some() {
                let majority = Majority::against(source.bit(), holders & !source.bit());
                self.add(table, false, majority, || {
                    format!("{} has {name} {count} times", source.label)
                });
            }
        }
        if missing_from != 0 && !is_invented(table, &lists) {
            let labels = self.evidence.labels(holders);
            let majority = Majority::on_presence(holders, missing_from);
            let is_detail = table == Table::Counters;
            self.add(table, is_detail, majority, || format!("{name} is only in {labels}"));
        }
        let keys: BTreeSet<_> = lists.iter().flat_map(|(_, list)| list).map(|it| &it.0).collect();
        keys.into_iter().for_each(|key| self.compare_property(table, &name, key, &lists));
    }

    /// The sources that should have every entry of the table.
    fn expected(&self, table: Table, process: usize) -> Sources {
        let processes = &self.evidence.processes.all;
        self.evidence.select(|source| {
            let is_described = |it: &Process| {
                let guid = it.guid.as_ref().map_or(0, text_key);
                process_of(self.evidence, source, guid) == Some(process)
            };
            // The C++ converter writes its file of agents again for each process.
            let listed = || {
                source
                    .processes()
                    .filter(|it| source.format != Format::Csv || !it.agents.is_empty())
            };
            let is_only_a_header = processes.len() == 1 && listed().next().is_none();
            table_file(source).is_some()
                && !source.is_our_conversion
                && (table == Table::Agents || (source.format != Format::Csv && source.has_peer))
                && (is_only_a_header || listed().any(is_described))
        })
    }

    fn compare_property(
        &mut self,
        table: Table,
        name: &str,
        key: &str,
        lists: &[(&Source, PropertyList)],
    ) {
        let all = lists.iter().map(|(source, list)| (*source, values(list, key)));
        let (held, absent): (Vec<_>, Vec<_>) = all.partition(|(_, values)| !values.is_empty());
        let is_detail = table.is_detail(key);
        let describe = || {
            let sides =
                held.iter().map(|(it, values)| format!("{} has {}", it.label, listed(values)));
            format!("{key} of {name}: {}", Vec::from_iter(sides).join("; "))
        };
        if let Some(majority) = Majority::of(&held, |(source, _)| source.bit(), agree) {
            // A source with two values for one key is wrong, however few the others are.
            let torn =
                held.iter().filter(|(_, values)| values.len() > 1 && table != Table::Counters);
            let majority = majority.or_blame(torn.map(|(source, _)| source.bit()).sum());
            self.add(table, is_detail, majority, describe);
        }
        let has_whole_object = |source: &Source| source.format != Format::Csv;
        let is_copied = table.is_copied_to_rocpd() && held.iter().any(|it| has_whole_object(it.0));
        let should_have = |source: &&Source| {
            !source.is_our_conversion
                && (table.always_has(key) || (is_copied && has_whole_object(source)))
        };
        let missing_from: Sources =
            absent.iter().map(|it| it.0).filter(should_have).map(Source::bit).sum();
        let holders: Sources =
            held.iter().filter(|it| !it.0.is_our_conversion).map(|it| it.0.bit()).sum();
        if missing_from != 0 && holders != 0 {
            let labels = self.evidence.labels(missing_from);
            let majority = Majority::on_presence(holders, missing_from);
            self.add(table, !table.always_has(key), majority, || {
                format!("{}; it is missing from {labels}", describe())
            });
        }
    }

    fn add(
        &mut self,
        table: Table,
        is_detail: bool,
        majority: Majority,
        example: impl FnOnce() -> String,
    ) {
        self.differences.entry(Cause { table, is_detail, majority }).or_default().add(example);
    }

    fn findings(self) -> Vec<Finding> {
        let evidence = self.evidence;
        let finding = |(Cause { table, is_detail, majority }, examples): (Cause, Examples)| {
            let rule = if is_detail { &rules::TABLE_DETAIL } else { table.rule() };
            let finding = examples.finding(rule, |count| {
                majority.message(
                    evidence,
                    &format!("{} about {}", counted(count, "fact"), table.label()),
                )
            })?;
            let culprit = majority
                .culprit(evidence)
                .filter(|it| it.format == Format::Csv || it.files.len() == 1);
            Some(
                finding.in_file(culprit.and_then(table_file).map_or(&evidence.name, |it| &it.path)),
            )
        };
        self.differences.into_iter().filter_map(finding).collect()
    }
}

fn values<'a>(list: &'a PropertyList, key: &str) -> Vec<&'a Scalar> {
    let first = list.partition_point(|(other, _)| other.as_str() < key);
    list[first..].iter().take_while(|(other, _)| other == key).map(|(_, value)| value).collect()
}

fn agree(one: &(&Source, Vec<&Scalar>), other: &(&Source, Vec<&Scalar>)) -> bool {
    let may_be_rounded = one.0.format == Format::Csv || other.0.format == Format::Csv;
    let covers = |all: &[&Scalar], some: &[&Scalar]| {
        some.iter().all(|value| all.iter().any(|it| it.agrees_with(value, may_be_rounded)))
    };
    covers(&one.1, &other.1) && covers(&other.1, &one.1)
}

/// Whether a writer made the entry up for its keys to refer to: this project's `convert` for what
/// its input lacks, and rocprofv3 for the values of KFD events.
fn is_invented(table: Table, lists: &[(&Source, PropertyList)]) -> bool {
    lists.iter().all(|(source, list)| {
        let is = |key, text| values(list, key).iter().any(|value| value.to_string() == text);
        source.is_our_conversion
            || (table == Table::CodeObjects && is("load_size", "0"))
            || (table == Table::Counters && is("block", "\"KFD\""))
    })
}
