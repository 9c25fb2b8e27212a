//! Compares the arguments of calls among JSON, rocpd and Perfetto.
//!
//! Only digests are kept, by correlation id. The calls that a finding shows are read again.

mod collect;
mod examples;

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_findings::{MAX_EXAMPLES, counted};
use rocprof_oracle_formats::{Category, Format};
use rustc_hash::FxHashMap;

use collect::Digest;
pub(crate) use collect::{ArgumentCollector, Arguments};
use examples::Calls;

use crate::check::Outcome;
use crate::compare::Agreed;
use crate::differences::DifferenceCounts;
use crate::differences::arguments::{INSTANT_ARGUMENTS, STRING_ARGUMENTS};
use crate::evidence::{Evidence, Field, Source, Sources};
use crate::majority::Majority;
use crate::rules;
use crate::sort::{Sorted, Sorter};
use crate::text::{quoted, some_of};

/// No API has this many functions, so further signatures are not kept.
const MAX_SIGNATURES: usize = 1 << 16;

pub(crate) fn check_arguments(evidence: &Evidence, agreed: &Agreed, outcome: &mut Outcome) {
    // Correlation ids repeat between processes.
    if evidence.processes.all.len() > 1 {
        return;
    }
    let (mut differences, mut calls) = compare_all(evidence, agreed, None);
    // A later release may give Perfetto's calls a text that is no argument.
    for source in evidence.sources.iter().filter(|source| source.format == Format::Perfetto) {
        let names = calls.names_only_in(source);
        if !names.is_empty() {
            let arguments = Arguments::read_without(evidence, source, &names);
            (differences, calls) = compare_all(evidence, agreed, Some((source, &arguments)));
            let names = some_of(names.iter().map(|name| quoted(name)));
            let message = format!("not compared: only {} has {names} on its calls", source.label);
            let finding = rules::UNKNOWN.finding(message);
            outcome.findings.push(evidence.place(finding, source.bit(), &Category::HipApi));
        }
    }
    outcome.differences.absorb(differences.known);
    for ((category, part, majority), Group { count, first }) in differences.unexplained {
        let what = if part == Part::Types { "argument types" } else { "arguments" };
        let what = format!("the {what} of {}", counted(count, format_args!("{category} call")));
        let describe = |id| calls.describe(id, majority.sources(), part == Part::Types);
        let finding = rules::ARGUMENTS.finding(majority.message(evidence, &what));
        let finding = finding.with_count(count).with_examples(first.into_iter().map(describe));
        let culprit = majority.culprit(evidence).map_or(0, Source::bit);
        outcome.findings.push(evidence.place(finding, culprit, category));
    }
}

/// The differences, and the calls that are their examples. One source's digests can be `replaced`.
fn compare_all<'a>(
    evidence: &'a Evidence,
    agreed: &Agreed,
    replaced: Option<(&Source, &Arguments)>,
) -> (Differences<'a>, Calls<'a>) {
    let mut arguments: Vec<_> = evidence.sources.iter().map(|source| &source.arguments).collect();
    if let Some((source, replacement)) = replaced {
        arguments[source.index] = replacement;
    }
    let mut differences = Differences::default();
    for category in evidence.categories().into_iter().filter(|category| category.is_api()) {
        let sources = evidence.select(|source| {
            let has_some = arguments[source.index].categories.contains(category);
            source.row_count(category) > 0
                && source.is_complete(category)
                && (has_some || always_has(source, category))
        });
        // A wrong correlation id would put the arguments on another call.
        let sources = sources & !agreed.disputed(category);
        if sources.count_ones() > 1 {
            compare(evidence, category, (sources, &arguments), &mut differences);
        }
    }
    let ids = differences.unexplained.values().flat_map(|calls| &calls.first).copied().collect();
    let sources =
        differences.unexplained.keys().fold(0, |all, (.., majority)| all | majority.sources());
    (differences, Calls::read(evidence, sources, &ids))
}

/// Whether the writer has the category's arguments in every release in which another format does.
/// `rocpd convert` writes them only on request.
fn always_has(source: &Source, category: &Category) -> bool {
    match source.format {
        _ if source.is_our_conversion => false,
        Format::Json | Format::Rocpd => {
            matches!(category, Category::HipApi | Category::RocdecodeApi)
        }
        _ => source.is_direct(Format::Perfetto) && *category == Category::RocdecodeApi,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Values,
    Types,
}

/// Some calls: their number, and the first correlation ids.
#[derive(Default)]
struct Group {
    count: u64,
    first: Vec<u64>,
}

impl Group {
    fn add(&mut self, id: u64) {
        self.count += 1;
        if self.first.len() < MAX_EXAMPLES {
            self.first.push(id);
        }
    }
}

#[derive(Default)]
struct Differences<'a> {
    unexplained: BTreeMap<(&'a Category, Part, Majority), Group>,
    known: DifferenceCounts,
}

fn compare<'a>(
    evidence: &'a Evidence,
    category: &'a Category,
    (sources, arguments): (Sources, &[&Arguments]),
    differences: &mut Differences<'a>,
) {
    let calls_of = |source: &'a Source| {
        let arguments = arguments[source.index];
        let index = arguments.categories.iter().position(|known| known == category);
        let calls = arguments.calls.cursor().filter(move |key| Some(key[1] as usize) == index);
        (source, calls.peekable())
    };
    let mut cursors: Vec<_> = evidence.each(sources).map(calls_of).collect();
    let (mut sides, mut signatures) = (Vec::new(), Signatures::default());
    let mut absences = Sorter::new(&evidence.store);
    let Differences { unexplained, known } = differences;
    let mut add = |part, majority, id| {
        unexplained.entry((category, part, majority)).or_default().add(id);
    };
    while let Some(id) = cursors.iter_mut().filter_map(|(_, calls)| Some(calls.peek()?[0])).min() {
        sides.clear();
        for (source, calls) in &mut cursors {
            let mut digest = None::<Digest>;
            while let Some(key) = calls.next_if(|key| key[0] == id) {
                digest.get_or_insert_default().add(key);
            }
            sides.extend(digest.map(|digest| (*source, digest)));
        }
        let holders: Sources = sides.iter().map(|(source, _)| source.bit()).sum();
        for source in evidence.each(sources & !holders) {
            absences.push([source.index as u64, id, holders]);
        }
        let has_string = sides.iter().any(|(_, digest)| digest.has_string);
        let agree = |(_, one): &(_, Digest), (_, other): &(_, Digest)| {
            one.names == other.names && (has_string || one.values == other.values)
        };
        match Majority::of(&sides, |(source, _)| source.bit(), agree) {
            Some(majority) => add(Part::Values, majority, id),
            None => {
                signatures.add(&sides, id);
                for (source, _) in sides.iter().filter(|side| side.1.values != sides[0].1.values) {
                    known.add_many(&STRING_ARGUMENTS, source.index, 1);
                }
            }
        }
    }
    let absences = absences.finish();
    for source in evidence.each(sources) {
        for_each_loss(evidence, source, category, &absences, |id, holders, is_instant| {
            if is_instant && source.is_converted() {
                known.add(&INSTANT_ARGUMENTS, source.index, || format!("correlation id {id}"));
            } else {
                add(Part::Values, Majority::against(source.bit(), holders), id);
            }
        });
    }
    for (majority, calls) in signatures.contradictions() {
        let group = unexplained.entry((category, Part::Types, majority)).or_default();
        group.count += calls.count;
        group.first.extend(calls.first);
        group.first.truncate(MAX_EXAMPLES);
    }
}

/// Visits the calls that `source` has without their arguments, with the sources that have those and
/// whether the call took no time. A call that it lacks altogether is for the comparison of records
/// to report.
fn for_each_loss(
    evidence: &Evidence,
    source: &Source,
    category: &Category,
    absences: &Sorted<3>,
    mut visit: impl FnMut(u64, Sources, bool),
) {
    let mut absences = absences.cursor().filter(|key| key[0] == source.index as u64).peekable();
    if absences.peek().is_none() {
        return;
    }
    let mut ids = Sorter::new(&evidence.store);
    source.for_each_row(category, |row| {
        ids.push([row.get(Field::Correlation).unwrap_or(0), row.is_zero_length().into()]);
    });
    let ids = ids.finish();
    let mut ids = ids.cursor().peekable();
    for [_, id, holders] in absences {
        while ids.next_if(|[other, _]| *other < id).is_some() {}
        if let Some([_, is_instant]) = ids.peek().filter(|[other, _]| *other == id) {
            visit(id, holders, *is_instant != 0);
        }
    }
}

/// JSON's types are mangled and rocpd's are not, so two sources' signatures cannot be equal. They
/// must correspond one to one.
#[derive(Default)]
struct Signatures(FxHashMap<[(Sources, u32); 2], Group>);

impl Signatures {
    fn add(&mut self, sides: &[(&Source, Digest)], id: u64) {
        let has_types = |(source, _): &&(&Source, _)| {
            source.format != Format::Perfetto && !source.is_our_conversion
        };
        let mut typed = sides.iter().filter(has_types).map(|(it, digest)| (it.bit(), digest.types));
        if let Some(pair) = typed.next().zip(typed.next())
            && self.0.len() < MAX_SIGNATURES
        {
            self.0.entry(pair.into()).or_default().add(id);
        }
    }

    /// Of the signatures that one source has for a single one of the other, all but the most common.
    fn contradictions(self) -> Vec<(Majority, Group)> {
        let mut pairs = Vec::from_iter(self.0);
        pairs.sort_by_key(|(_, calls)| (std::cmp::Reverse(calls.count), calls.first[0]));
        let (mut paired, mut contradictions) = (BTreeSet::new(), Vec::new());
        for ([one, other], calls) in pairs {
            let is_wrong = |[own, partner]: [(Sources, u32); 2]| {
                (own.1 == 0 && partner.1 != 0) || paired.contains(&partner)
            };
            match [[one, other], [other, one]].into_iter().find(|pair| is_wrong(*pair)) {
                Some([odd, right]) => {
                    contradictions.push((Majority::against(odd.0, right.0), calls))
                }
                None => paired.extend([one, other]),
            }
        }
        contradictions
    }
}
