//! Columns that writers give together, so that one without the others is a loss in any release.
//!
//! These restate a field, or came in a release that a file need not show, so
//! [`written_fields`](super::written_fields) cannot require them.

use std::collections::BTreeSet;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::{Category, Format};

use super::written_fields::has_known_fields;
use crate::evidence::{Evidence, Field, Source, TrackKind};
use crate::rules;
use crate::text::listed;

const TIMES: &[&str] = &["begin_ns", "end_ns", "delta_ns"];
const REGISTERS: &[&str] = &["VGPR_Count", "Accum_VGPR_Count", "SGPR_Count"];
const SIZES: &[&str] = &["Scratch_Size", "LDS_Block_Size"];
const EXTERNAL_ID: &str = "correlation_id.external";

pub(crate) fn check_columns(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in evidence.sources.iter().filter(|source| !source.is_ours()) {
        let categories = source.rows.keys().filter(|it| has_known_fields(it));
        for category in categories.filter(|it| source.row_count(it) > 0 && source.is_complete(it)) {
            let lost = match source.format {
                Format::Perfetto => lost_annotations(source, category),
                Format::Json => lost_keys(source, category),
                _ => lost_size(evidence, source, category),
            };
            if !lost.is_empty() {
                let (label, lost) = (&source.label, listed(lost));
                let message = format!("{label} lacks {lost} on its {category} records");
                let finding = rules::LOST_COLUMN.finding(message);
                findings.push(evidence.place(finding, source.bit(), category));
            }
        }
    }
    findings
}

/// The keys or annotations of the first record of `category`.
fn columns<'a>(source: &'a Source, category: &Category) -> BTreeSet<&'a str> {
    let tables = source.files.iter().filter_map(|it| it.contents.columns.get(category.as_str()));
    // Counter records have their dispatch one level down.
    tables.flatten().map(|column| column.trim_start_matches("dispatch_data.")).collect()
}

fn lost_annotations(source: &Source, category: &Category) -> Vec<&'static str> {
    let columns = columns(source, category);
    let has_any = |names: &[&str]| names.iter().any(|name| columns.contains(name));
    let (is_kernel, is_direct) = (*category == Category::KernelDispatch, !source.is_converted());
    let draws_counters = source.sample_counts[TrackKind::Counters as usize] > 0;
    let due: [(&[&str], bool); 6] = [
        (TIMES, has_any(TIMES)),
        (REGISTERS, has_any(REGISTERS)),
        (SIZES, has_any(SIZES)),
        (&["agent_type"], is_direct && has_any(REGISTERS)),
        (&["operation"], !is_direct && !is_kernel && has_any(&["kind"])),
        (
            &["the counters"],
            is_direct && is_kernel && draws_counters && source.annotations.is_empty(),
        ),
    ];
    let due = due.into_iter().filter(|(_, is_due)| *is_due).flat_map(|(names, _)| names);
    due.copied().filter(|name| !columns.contains(name)).collect()
}

/// Every traced record and dispatch has both correlation ids.
fn lost_keys(source: &Source, category: &Category) -> Vec<&'static str> {
    let own = columns(source, category);
    let is_lost = own.contains("correlation_id.internal") && !own.contains(EXTERNAL_ID);
    Vec::from_iter(is_lost.then_some(EXTERNAL_ID))
}

/// Scratch records got their size in JSON and in CSV at once.
fn lost_size(evidence: &Evidence, source: &Source, category: &Category) -> Vec<&'static str> {
    let has_size = |source: &Source| source.fields_of(category) & Field::Bytes.bit() != 0;
    let is_lost = *category == Category::ScratchMemory
        && source.is_direct(Format::Csv)
        && !has_size(source)
        && evidence.sources.iter().any(|other| other.is_direct(Format::Json) && has_size(other));
    Vec::from_iter(is_lost.then_some("Allocation_Size"))
}
