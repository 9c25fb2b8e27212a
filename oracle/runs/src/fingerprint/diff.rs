//! What changed between two jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::{Finding, Rule, counted};
use rocprof_oracle_formats::Category;

use super::{Fingerprint, Share};
use crate::text::{listed, quoted};
use crate::{Job, Options, Run, rules};

/// The lines of one finding's detail.
const MAX_LINES: usize = 60;

/// Pairs the runs of two jobs, and tells how their files, columns, categories and the counts of each
/// kernel or function differ. What differs between any two executions is not reported.
pub fn diff(old: &Job, new: &Job, options: &Options) -> io::Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for pair in pair_runs(old, new) {
        match pair {
            (Some(old), Some(new)) => {
                let changes =
                    changes(&Fingerprint::of(old, options)?, &Fingerprint::of(new, options)?);
                findings.extend(changes.into_iter().map(|finding| finding.in_file(new.name())));
            }
            (Some(run), None) | (None, Some(run)) => {
                let side = if pair.0.is_some() { "old" } else { "new" };
                let message = format!("only the {side} job has the run {}", shown(run.name()));
                findings.push(rules::CHANGED_RUNS.finding(message).in_file(run.name()));
            }
            (None, None) => {}
        }
    }
    Ok(findings)
}

/// Pairs runs by their stable names, and those that are left in order.
fn pair_runs<'a>(old: &'a Job, new: &'a Job) -> Vec<(Option<&'a Run>, Option<&'a Run>)> {
    let named = |job: &'a Job| -> BTreeMap<_, _> {
        job.stable_names(common_folder(job)).into_iter().zip(&job.runs).collect()
    };
    let (old, mut new) = (named(old), named(new));
    let mut pairs: Vec<_> =
        old.into_iter().map(|(name, run)| (Some(run), new.remove(&name))).collect();
    let mut unpaired = new.into_values();
    pairs.iter_mut().filter(|pair| pair.1.is_none()).for_each(|pair| pair.1 = unpaired.next());
    pairs.extend(unpaired.map(|run| (None, Some(run))));
    pairs
}

fn common_folder(job: &Job) -> &Path {
    let mut folders = job.runs.iter().take(1).flat_map(|run| run.name().ancestors().skip(1));
    folders
        .find(|folder| job.runs.iter().all(|run| run.name().starts_with(folder)))
        .unwrap_or(Path::new(""))
}

/// Each key of either map, with what each has for it.
fn side_by_side<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key)))
}

fn changes(old: &Fingerprint, new: &Fingerprint) -> Vec<Finding> {
    let mut findings =
        Vec::from_iter(grouped(&rules::CHANGED_FILES, "file", changed_files(old, new)));
    findings.extend(grouped(&rules::CHANGED_COLUMNS, "set of columns", changed_columns(old, new)));
    let formats = format_pairs(old, new);
    findings.extend(grouped(
        &rules::CHANGED_CATEGORIES,
        "category count",
        changed_counts(old, new, &formats),
    ));
    let none = BTreeMap::new();
    for (category, before, after) in side_by_side(&old.records, &new.records) {
        let names = side_by_side(before.unwrap_or(&none), after.unwrap_or(&none));
        let lines = names.filter_map(|(name, before, after)| {
            Some(format!("{}: {}", quoted(name), changed_share(before, after, &formats)?))
        });
        let noun = if *category == Category::KernelDispatch {
            "kernel".to_owned()
        } else {
            format!("{category} name")
        };
        findings.extend(grouped(&rules::CHANGED_RECORDS, &noun, lines.collect()));
    }
    findings
}

fn grouped(rule: &Rule, noun: &str, lines: Vec<String>) -> Option<Finding> {
    let count = lines.len();
    match &lines[..] {
        [] => None,
        [line] => Some(rule.finding(format!("1 {noun} changed: {line}"))),
        _ => {
            let (head, tail) = noun
                .split_once(" of ")
                .map_or((noun, String::new()), |(head, tail)| (head, format!(" of {tail}")));
            let more = (count > MAX_LINES).then(|| format!("and {} more", count - MAX_LINES));
            let detail: Vec<_> = lines.into_iter().take(MAX_LINES).chain(more).collect();
            let message = format!("{}{tail} changed", counted(count as u64, head));
            Some(rule.finding(message).with_count(count as u64).with_detail(detail.join("\n")))
        }
    }
}

fn changed_files(old: &Fingerprint, new: &Fingerprint) -> Vec<String> {
    let or_plain = |facts: &str| {
        if facts.is_empty() { "as rocprofv3 writes it".to_owned() } else { facts.to_owned() }
    };
    let line = |(file, before, after): (_, Option<&String>, Option<&String>)| match (before, after)
    {
        (None, _) => Some(format!("{file}: added")),
        (_, None) => Some(format!("{file}: removed")),
        (Some(before), Some(after)) => (before != after)
            .then(|| format!("{file}: {} -> {}", or_plain(before), or_plain(after))),
    };
    side_by_side(&old.files, &new.files).filter_map(line).collect()
}

fn changed_columns(old: &Fingerprint, new: &Fingerprint) -> Vec<String> {
    let line = |(table, before, after): (
        &String,
        Option<&BTreeSet<String>>,
        Option<&BTreeSet<String>>,
    )| {
        // The tables of JSON and of timelines come and go with the categories, which say so.
        let is_of_a_database = table.starts_with("rocpd ")
            && [old, new].iter().all(|run| run.files.contains_key("rocpd"));
        let (Some(before), Some(after)) = (before, after) else {
            return is_of_a_database.then(|| {
                format!("{table}: {}", if before.is_some() { "removed" } else { "added" })
            });
        };
        let part = |verb, columns: Vec<_>| {
            (!columns.is_empty()).then(|| format!("{verb} {}", listed(columns)))
        };
        let parts = [
            part("lost", before.difference(after).collect()),
            part("gained", after.difference(before).collect()),
        ];
        (before != after).then(|| {
            format!("{table}: {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
        })
    };
    side_by_side(&old.columns, &new.columns).filter_map(line).collect()
}

/// The formats that both runs have, or else the most exact of each.
fn format_pairs<'a>(old: &'a Fingerprint, new: &'a Fingerprint) -> Vec<[&'a String; 2]> {
    let shared: Vec<_> = old
        .formats
        .iter()
        .filter(|format| new.formats.contains(format))
        .map(|format| [format; 2])
        .collect();
    let most_exact =
        || old.formats.iter().zip(&new.formats).take(1).map(|(old, new)| [old, new]).collect();
    if shared.is_empty() { most_exact() } else { shared }
}

/// Says a change once if all formats that show it agree, and otherwise says in which it is.
fn across_formats(
    formats: &[[&String; 2]],
    change: impl Fn([&String; 2]) -> Option<Option<String>>,
) -> Option<String> {
    let mut changes = Vec::<(Option<String>, Vec<&String>)>::new();
    for (format, change) in formats.iter().filter_map(|pair| Some((pair[1], change(*pair)?))) {
        match changes.iter_mut().find(|(known, _)| *known == change) {
            Some((_, formats)) => formats.push(format),
            None => changes.push((change, vec![format])),
        }
    }
    if changes.len() == 1 {
        return changes.pop()?.0;
    }
    let parts = changes
        .into_iter()
        .filter_map(|(change, formats)| Some(format!("{} in {}", change?, listed(formats))));
    parts.reduce(|text, part| format!("{text}; {part}"))
}

fn changed_counts(old: &Fingerprint, new: &Fingerprint, formats: &[[&String; 2]]) -> Vec<String> {
    let lines = side_by_side(&old.counts, &new.counts).filter_map(|(category, before, after)| {
        let change = across_formats(formats, |[old, new]| {
            let counts = [
                before.and_then(|counts| counts.get(old)),
                after.and_then(|counts| counts.get(new)),
            ];
            let [before, after] = counts.map(|count| {
                count.map_or("0".to_owned(), |count| {
                    count.map_or("some".to_owned(), |count| count.to_string())
                })
            });
            (counts != [None; 2]).then(|| (before != after).then(|| format!("{before} -> {after}")))
        });
        Some(format!("{category}: {}", change?))
    });
    lines.collect()
}

type Shares = BTreeMap<String, Share>;

fn changed_share(
    before: Option<&Shares>,
    after: Option<&Shares>,
    formats: &[[&String; 2]],
) -> Option<String> {
    across_formats(formats, |[old, new]| {
        let shares =
            [before.and_then(|shares| shares.get(old)), after.and_then(|shares| shares.get(new))];
        let [before, after] = shares.map(|share| share.copied().unwrap_or_default());
        (shares != [None; 2]).then(|| {
            match (before.count == after.count, old == new && before.digest != after.digest) {
                (false, _) => Some(format!("{} -> {}", before.count, after.count)),
                (true, true) => {
                    Some("the same count, with other kinds, agents or sizes".to_owned())
                }
                (true, false) => None,
            }
        })
    })
}
