//! What is wrong with, or new in, each file alone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rocprof_oracle_findings::{Finding, Rule, counted};
use rocprof_oracle_formats::{Category, Fault, FaultKind, Format};

use crate::evidence::{Evidence, Field, Fields, Source, SourceFile};
use crate::rules;
use crate::text::{listed, some_of};

pub(crate) fn check_files(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in &evidence.sources {
        for file in &source.files {
            findings.extend(file.contents.faults.iter().filter_map(fault_finding));
            let inverted = file.inverted.clone().finding(&rules::END_BEFORE_START, |count| {
                format!(
                    "{} has {} with an end before the start",
                    source.label,
                    counted(count, "record")
                )
            });
            findings.extend(
                inverted
                    .into_iter()
                    .chain(unknown_parts(file))
                    .map(|finding| finding.in_file(&file.path)),
            );
        }
        findings.extend(missing_columns(evidence, source));
    }
    let of_run = [
        lost_anchor(evidence),
        unknown_categories(evidence),
        many_names(evidence),
        many_details(evidence),
        repeated_dispatches(evidence),
    ];
    findings.extend(of_run.into_iter().flatten().map(|finding| finding.in_file(&evidence.name)));
    findings
}

fn rule_of(kind: FaultKind) -> &'static Rule {
    match kind {
        FaultKind::Unreadable => &rules::UNREADABLE,
        FaultKind::Empty => &rules::EMPTY_FILE,
        FaultKind::Truncated => &rules::TRUNCATED,
        FaultKind::Foreign => &rules::FOREIGN,
        FaultKind::Unsupported => &rules::UNSUPPORTED,
        FaultKind::InvalidUtf8 => &rules::INVALID_UTF8,
        FaultKind::BadValue => &rules::BAD_VALUE,
        FaultKind::DanglingKey => &rules::DANGLING_KEY,
        FaultKind::Inconsistent => &rules::INCONSISTENT,
        FaultKind::RowWidth => &rules::ROW_WIDTH,
        FaultKind::UnescapedQuote => &rules::UPSTREAM_UNESCAPED_QUOTE,
        FaultKind::LoneQuote => &rules::UPSTREAM_LONE_QUOTE,
        FaultKind::LostDigits => &rules::LOST_DIGITS,
        FaultKind::Integrity => &rules::INTEGRITY,
        FaultKind::Changed => &rules::CHANGED,
        FaultKind::UnfinishedWrite => &rules::UNFINISHED_WRITE,
        FaultKind::HiddenRows => &rules::HIDDEN_ROWS,
        FaultKind::Unbalanced => &rules::UNBALANCED,
        FaultKind::DataLoss => &rules::DATA_LOSS,
        FaultKind::Definitions => &rules::DEFINITIONS,
        FaultKind::NoAcceleratorNode => &rules::UPSTREAM_ACCELERATOR_NODE,
        FaultKind::DeclaredEventCount => &rules::UPSTREAM_EVENT_COUNT,
        _ => &rules::CORRUPT,
    }
}

pub(crate) fn fault_finding(fault: &Fault) -> Option<Finding> {
    let first = fault.examples.first()?;
    let finding = rule_of(fault.kind).finding(first.to_string()).in_file(&first.file);
    Some(
        finding
            .with_count(fault.count)
            .with_examples(fault.examples[1..].iter().map(ToString::to_string)),
    )
}

fn unknown_parts(file: &SourceFile) -> Option<Finding> {
    let unknown = &file.contents.unknown;
    let message = || {
        format!(
            "not known to this version, and compared only where another format has the name: {}",
            some_of(unknown.iter())
        )
    };
    (!unknown.is_empty())
        .then(|| rules::UNKNOWN.finding(message()).with_count(unknown.len() as u64))
}

fn unknown_categories(evidence: &Evidence) -> Option<Finding> {
    let mut unknown = evidence.categories();
    unknown.retain(|category| !Category::KNOWN.contains(category));
    let message = || {
        format!(
            "categories that this version does not know, and compares only among the formats that hold them: {}",
            some_of(unknown.iter())
        )
    };
    (!unknown.is_empty())
        .then(|| rules::UNKNOWN.finding(message()).with_count(unknown.len() as u64))
}

/// Only its anchor makes an OTF2 archive known, so the rest would be passed over in silence.
fn lost_anchor(evidence: &Evidence) -> Option<Finding> {
    let named = |end| {
        let mut path = evidence.name.clone().into_os_string();
        path.push(end);
        PathBuf::from(path)
    };
    let is_lost = named("_results.def").exists()
        && !["_results.otf2", "_results.otf2.gz"].into_iter().any(|end| named(end).exists());
    let message =
        "otf2 was not read: it has definitions (results.def), but no anchor (results.otf2)";
    is_lost.then(|| rules::MISSING_FILE.finding(message))
}

fn many_details(evidence: &Evidence) -> Option<Finding> {
    let crowded = evidence.select(Source::has_uncompared_details);
    let (labels, limit) = (evidence.labels(crowded), Field::MAX_DETAILS);
    let message =
        format!("some fields of {labels} are not compared: the limit is {limit} further names");
    (crowded != 0).then(|| rules::UNKNOWN.finding(message))
}

fn many_names(evidence: &Evidence) -> Option<Finding> {
    let overflowed = evidence.sources.iter().flat_map(|source| &source.tallies.overflowed);
    let categories: BTreeSet<_> = overflowed.collect();
    let message = || format!("too many names to list in {}", some_of(categories.iter()));
    (!categories.is_empty()).then(|| rules::MANY_NAMES.finding(message()))
}

fn repeated_dispatches(evidence: &Evidence) -> Option<Finding> {
    let source = evidence.sources.iter().find(|source| !source.repeated_dispatches.is_empty())?;
    let ids = &source.repeated_dispatches;
    let message = format!(
        "{} has several kernels for the dispatch ids {}",
        source.label,
        some_of(ids.iter())
    );
    Some(rules::REPEATED_DISPATCH.finding(message).with_count(ids.len() as u64))
}

/// The fields that direct CSV shows, and that the converter has been known to leave out.
fn missing_columns(evidence: &Evidence, source: &Source) -> Vec<Finding> {
    let watched = [
        (
            Category::KernelDispatch,
            Field::mask(&[Field::Scratch, Field::Vgprs, Field::AccumVgprs, Field::Sgprs]),
        ),
        (Category::ScratchMemory, Field::Bytes.bit()),
    ];
    let finding = |(category, fields): (Category, Fields)| {
        let exact = evidence.best_source(&category).filter(|_| source.row_count(&category) > 0)?;
        let missing = fields & exact.fields_of(&category) & !source.fields_of(&category);
        let columns = listed(Field::each(missing).map(Field::label));
        let message = format!(
            "converted csv has no column for the {columns} of {category}, which {} has",
            exact.label
        );
        (missing != 0).then(|| {
            evidence.place(
                rules::UPSTREAM_MISSING_COLUMNS.finding(message),
                source.bit(),
                &category,
            )
        })
    };
    let is_converted_csv = source.format == Format::Csv && source.is_converted();
    watched.into_iter().filter(|_| is_converted_csv).filter_map(finding).collect()
}
