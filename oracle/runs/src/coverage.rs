//! Keeps a run from passing on nothing, and says what is absent from a partial one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rocprof_oracle_findings::{Finding, counted};
use rocprof_oracle_formats::Format;
use serde_json::Value;

use crate::evidence::{Evidence, Source, SourceFile};
use crate::text::listed;
use crate::{Options, Run, RunReport, rules};

/// The setting that asks for each format, and the end of a file name that the format always has.
const OUTPUT_SETTINGS: [(Format, &str, &str); 5] = [
    (Format::Json, "json_output", "_results.json"),
    (Format::Perfetto, "pftrace_output", "_results.pftrace"),
    (Format::Otf2, "otf2_output", "_results.def"),
    (Format::Rocpd, "rocpd_output", "_results.db"),
    (Format::Csv, "csv_output", "_agent_info.csv"),
];

pub(crate) fn check_coverage(
    run: &Run,
    evidence: &Evidence,
    report: &RunReport,
    options: &Options,
) -> Vec<Finding> {
    let is_empty = !evidence.sources.iter().any(Source::holds_records);
    if is_empty && options.may_be_empty {
        return Vec::new();
    }
    let mut findings = required_formats(evidence, options);
    if is_empty {
        findings.push(empty_run(run, evidence, report, options));
    } else {
        findings.extend(requested_formats(run, evidence));
        findings.extend(statistics_without_records(evidence));
        findings.extend(not_cross_checked(report));
    }
    findings.into_iter().map(|finding| finding.in_file(run.name())).collect()
}

fn required_formats(evidence: &Evidence, options: &Options) -> Vec<Finding> {
    let is_present = |format: Format| {
        let has_records = |source: &Source| format != Format::Csv || source.holds_records();
        evidence.sources.iter().any(|source| source.format == format && has_records(source))
    };
    let finding = |format| {
        rules::REQUIRED.finding(format!("{format} is required, and the run has no records in it"))
    };
    options.required.iter().filter(|format| !is_present(**format)).map(finding).collect()
}

/// The formats that the stored settings ask for, and that are absent. A file that lies in its
/// place but was not among the paths is not absent.
fn requested_formats(run: &Run, evidence: &Evidence) -> Option<Finding> {
    // Our convert copies the settings of its origin, and a repeated origin has its own run.
    let has_settings =
        |source: &&Source| source.stores_settings() || source.configuration.is_some();
    let stating = evidence.sources.iter().find(has_settings).filter(|_| !run.repeats_others)?;
    let first = &stating.files[0];
    let name = first.path.to_str().and_then(|path| path.rsplit_once(&format!("_{}.", first.part)));
    let lies_beside = |end: &str| {
        let exists = |prefix, packed| PathBuf::from(format!("{prefix}{end}{packed}")).exists();
        name.is_some_and(|(prefix, _)| exists(prefix, "") || exists(prefix, ".gz"))
    };
    let is_absent = |(format, setting, end): &&(Format, &str, &str)| {
        stating.setting(setting).and_then(Value::as_bool) == Some(true)
            && !evidence.sources.iter().any(|source| source.format == *format)
            && !lies_beside(end)
    };
    let absent: Vec<_> = OUTPUT_SETTINGS.iter().filter(is_absent).map(|output| output.0).collect();
    let message = format!(
        "the run has no {}, although the settings in its {} ask for that",
        listed(&absent),
        if stating.stores_settings() { &stating.label } else { "config.json" }
    );
    (!absent.is_empty()).then(|| rules::REQUESTED.finding(message).with_count(absent.len() as u64))
}

/// The categories that have a CSV file of statistics, and no file of records in any format.
fn statistics_without_records(evidence: &Evidence) -> Option<Finding> {
    let csv = evidence.sources.iter().find(|source| source.is_direct(Format::Csv))?;
    let rows = csv.files.iter().flat_map(|file| &file.contents.statistics);
    let summed = rows.filter(|row| row.name.is_some()).filter_map(|row| row.category.as_ref());
    let recorded = evidence.categories();
    let lacking: BTreeSet<_> =
        summed.filter(|it| !recorded.contains(it) && csv.file_of(it).is_none()).collect();
    let message = format!("the run has statistics of {}, without their records", listed(&lacking));
    (!lacking.is_empty()).then(|| rules::PARTIAL_RUN.finding(message))
}

fn not_cross_checked(report: &RunReport) -> Option<Finding> {
    let formats = listed(&report.formats);
    let message = match report.formats.len() {
        1 => format!("not cross-checked: the run has only {formats}"),
        _ => format!("not cross-checked: no record is in two of {formats}"),
    };
    (!report.cross_checked).then(|| rules::NOT_CROSS_CHECKED.finding(message))
}

/// A run with no event is an error, unless the job has something else that stands for it.
fn empty_run(run: &Run, evidence: &Evidence, report: &RunReport, options: &Options) -> Finding {
    let files = || evidence.sources.iter().flat_map(|source| &source.files);
    // rocprofv3 writes agents and statistics only beside records, so the records were not kept.
    let lacks_record_files = evidence.sources.iter().all(|source| source.format == Format::Csv)
        && !files().any(SourceFile::is_of_records);
    let statistics: usize = files().map(|file| file.contents.statistics.len()).sum();
    let no_event = format!("there is no event in {}", listed(&report.formats));
    if lacks_record_files && statistics > 0 {
        rules::PARTIAL_RUN.finding(format!(
            "the run has statistics without their records: {} could be checked only against each \
             other",
            counted(statistics as u64, "row")
        ))
    } else if options.is_near_thread_trace_output {
        rules::PARTIAL_RUN.finding(format!("{no_event}, and no thread trace lies beside it"))
    } else if lacks_record_files && run.in_job.hold_anything() {
        rules::PARTIAL_RUN.finding("the run has a table of agents, and no file of records")
    } else if statistics == 0 && run.beside.hold_anything() {
        rules::IDLE_PROCESS.finding(format!("{no_event}, while a process beside it has events"))
    } else {
        rules::EMPTY_RUN.finding(no_event)
    }
}
