//! What changed between two jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::{Finding, Rule, counted};
use rocprof_oracle_formats::Category;

use super::layout::Layout;
use super::recorder::Limits;
use super::{
    Fingerprint, FormatPairs, across_formats, changed_counters, is_sampled, paired, side_by_side,
};
use crate::text::listed;
use crate::{Job, Options, Run, rules};

/// The lines of one finding's detail.
const MAX_LINES: usize = 60;
/// The share of the memory budget for one format's kernels, and for its markers. Each is held for
/// all formats of both runs, and as text.
const SHARE_FOR_NAMES: u64 = 128;
const MIN_BYTES_FOR_NAMES: u64 = 1 << 20;

/// Pairs the runs of two jobs, and tells how their files, columns, categories, counters and the
/// records of each kernel or function differ.
/// What differs between any two executions is not reported.
pub fn diff(old: &Job, new: &Job, options: &Options) -> io::Result<Vec<Finding>> {
    let bytes = (options.memory / SHARE_FOR_NAMES).max(MIN_BYTES_FOR_NAMES) as usize;
    let of = |run| Fingerprint::of(run, options, Limits { kernels: bytes, markers: bytes });
    let mut findings = Vec::new();
    for pair in pair_runs(old, new) {
        match pair {
            (Some(old), Some(new)) => {
                let changes = changes(of(old)?, of(new)?);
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

fn changes(old: Fingerprint, new: Fingerprint) -> Vec<Finding> {
    let (before, after) = (&old.layout, &new.layout);
    let formats = format_pairs(before, after);
    let mut findings = vec![
        grouped(&rules::CHANGED_FILES, "file", changed_files(before, after)),
        grouped(&rules::CHANGED_COLUMNS, "set of columns", changed_columns(before, after)),
        grouped(
            &rules::CHANGED_CATEGORIES,
            "category count",
            changed_counts(before, after, &formats),
        ),
        grouped(
            &rules::CHANGED_COUNTERS,
            "counter",
            changed_counters(&old.counters, &new.counters),
        ),
    ];
    for (category, before, after) in paired(old.records, new.records) {
        let is_kernels = category == Category::KernelDispatch.as_str();
        let noun = if is_kernels { "kernel".to_owned() } else { format!("{category} name") };
        findings.push(grouped(&rules::CHANGED_RECORDS, &noun, before.changes(after, &formats)));
    }
    findings.into_iter().flatten().collect()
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

fn changed_files(old: &Layout, new: &Layout) -> Vec<String> {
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

fn changed_columns(old: &Layout, new: &Layout) -> Vec<String> {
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
fn format_pairs<'a>(old: &'a Layout, new: &'a Layout) -> Vec<[&'a String; 2]> {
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

fn changed_counts(old: &Layout, new: &Layout, formats: &FormatPairs) -> Vec<String> {
    let lines = side_by_side(&old.counts, &new.counts).filter_map(|(category, before, after)| {
        let change = across_formats(formats, |[old, new]| {
            let counts = [
                before.and_then(|counts| counts.get(old)),
                after.and_then(|counts| counts.get(new)),
            ];
            let [before, after] = counts.map(|count| match count {
                Some(_) if is_sampled(category) => "some".to_owned(),
                _ => count.unwrap_or(&0).to_string(),
            });
            (counts != [None; 2]).then(|| (before != after).then(|| format!("{before} -> {after}")))
        });
        Some(format!("{category}: {}", change?))
    });
    lines.collect()
}
