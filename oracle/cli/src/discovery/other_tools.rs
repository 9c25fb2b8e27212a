//! Telling the output of ROCm's other profilers from rocprofv3's.

use std::fmt;
use std::io::Read;
use std::path::Path;

use rocprof_oracle_files::file_name;
use rocprof_oracle_formats::{FaultKind, FileName, Format, peek};

const HEAD_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tool {
    RocprofV1,
    RocprofV2,
    /// Both write the same trace for Chrome.
    RocprofV1OrV2,
    Compute,
    Systems,
    /// Such as a user's script.
    Unknown,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RocprofV1 => "rocprof v1",
            Self::RocprofV2 => "rocprof v2",
            Self::RocprofV1OrV2 => "rocprof v1 or v2",
            Self::Compute => "rocprof-compute",
            Self::Systems => "rocprofiler-systems",
            Self::Unknown => "another program",
        })
    }
}

/// A tool, the columns that one of its CSV files has, and those which would make it rocprofv3's. The
/// first that matches counts.
const HEADERS: &[(Tool, &[&str], &[&str])] = &[
    (Tool::Compute, &["gpu_id", "kernel_name", "counter_name"], &["agent_id"]),
    (Tool::Compute, &["gpu_id", "kernel_name", "kernel_id"], &["agent_id"]),
    (Tool::Compute, &["workload_name", "command", "ip_blocks"], &[]),
    (Tool::Compute, &["kernel_name", "count", "sum(ns)"], &[]),
    (Tool::Compute, &["device", "hbmbw"], &[]),
    (Tool::RocprofV2, &["dispatch_id", "gpu_id"], &["agent_id"]),
    (Tool::RocprofV2, &["domain", "function", "start_timestamp"], &["process_id", "thread_id"]),
    (Tool::RocprofV2, &["domain", "operation", "start_timestamp"], &["kind", "thread_id"]),
    (Tool::RocprofV1, &["index", "kernelname", "gpu-id"], &[]),
    (Tool::RocprofV1, &["name", "calls", "totaldurationns"], &["minns", "maxns", "stddev"]),
];

/// How rocprof-compute's own tables are named. Their columns may be those of the rocprof that it ran.
const COMPUTE_NAMES: [&str; 4] = ["pmc_perf", "results_pmc_perf", "pmc_dispatch", "torch_trace_"];

/// The other profiler that wrote `file`, if one did. A file that belongs to a run of rocprofv3 by its
/// name is never another's, so that damage to it is still reported.
pub(super) fn writer_of(file: &Path) -> Option<Tool> {
    let name = plain_name(file);
    let (stem, extension) = name.rsplit_once('.')?;
    let tool = match extension {
        "csv" => of_table(file, stem).or_else(|| is_namesake(file).then_some(Tool::Unknown)),
        "json" if FileName::parse(&name).is_some() => of_json(file),
        "db" if FileName::parse(&name).is_some() => of_database(file),
        "db" => (stem.split('-').any(|word| word == "rocpd")).then_some(Tool::Systems),
        "proto" => Some(Tool::Systems),
        "pftrace" => stem.contains("perfetto-trace").then_some(Tool::Systems),
        _ => None,
    };
    tool.filter(|_| !is_beside_rocprofv3_files(file))
}

fn of_table(file: &Path, stem: &str) -> Option<Tool> {
    let head = head(file).to_lowercase();
    let columns = head.lines().next()?.split([',', ';', '\t']);
    let columns: Vec<_> = columns.map(|column| column.trim_matches(['"', ' '])).collect();
    let has = |column: &&str| columns.contains(column);
    let fits = |(_, marks, never): &&(_, &[&str], &[&str])| {
        marks.iter().all(has) && !never.iter().any(has)
    };
    let (tool, ..) = HEADERS.iter().find(fits)?;
    Some(if COMPUTE_NAMES.iter().any(|start| stem.starts_with(start)) {
        Tool::Compute
    } else {
        *tool
    })
}

/// Whether a table is only named like one of rocprofv3's: it has a header of its own, its prefix is
/// no process id, and no results have that prefix.
fn is_namesake(file: &Path) -> bool {
    let Some(FileName { prefix, .. }) = FileName::parse(&file_name(file)) else { return false };
    let has_results = has_sibling(file, &prefix, ["results.json", "results.db", "results.pftrace"]);
    let head = head(file);
    let columns: Vec<&str> = head.lines().next().unwrap_or_default().split(',').collect();
    let is_header =
        columns.len() > 1 && columns.iter().all(|column| column.contains(char::is_alphabetic));
    is_header
        && !has_results
        && prefix.parse::<u32>().is_err()
        && peek(file, Format::Csv).faults.iter().any(|fault| fault.kind == FaultKind::Foreign)
}

/// rocprof v1 appends to its trace, so a run that it did not finish leaves no valid JSON.
fn of_json(file: &Path) -> Option<Tool> {
    let head = head(file);
    let is_for_chrome = head.contains("\"traceEvents\"") || head.contains("\"ph\":");
    let tool = if has_v1_tables(file) { Tool::RocprofV1 } else { Tool::RocprofV1OrV2 };
    (is_for_chrome && !head.contains("rocprofiler-sdk-tool")).then_some(tool)
}

fn of_database(file: &Path) -> Option<Tool> {
    (has_v1_tables(file) && !head(file).contains("rocpd_")).then_some(Tool::RocprofV1)
}

/// rocprof v1 gives all files of a run one name, with different extensions.
fn has_v1_tables(file: &Path) -> bool {
    let tables = ["csv", "stats.csv", "hip_stats.csv", "hsa_stats.csv", "copy_stats.csv"];
    let mut tables = tables.into_iter().map(|extension| file.with_extension(extension));
    tables.any(|table| of_table(&table, "") == Some(Tool::RocprofV1))
}

fn is_beside_rocprofv3_files(file: &Path) -> bool {
    FileName::parse(&file_name(file)).is_some_and(|FileName { prefix, .. }| {
        has_sibling(file, &prefix, ["agent_info.csv", "domain_stats.csv", "results.otf2"])
    })
}

/// Whether one of `names` is beside `file`, after rocprofv3's `prefix`.
fn has_sibling(file: &Path, prefix: &str, names: [&str; 3]) -> bool {
    let gap = if prefix.is_empty() { "" } else { "_" };
    names.iter().any(|name| file.with_file_name(format!("{prefix}{gap}{name}")).exists())
}

/// Whether a file in which the header of a rocprofv3 CSV file was found is that table, and not a
/// README or a job's log that quotes it.
pub(super) fn is_table(file: &Path) -> bool {
    let name = plain_name(file);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if matches!(extension, "csv" | "tsv") || extension == "txt" && FileName::parse(&name).is_some()
    {
        return true;
    }
    let head = head(file);
    let mut lines: Vec<_> = head.lines().filter(|line| !line.trim().is_empty()).collect();
    if head.len() as u64 >= HEAD_BYTES / 2 {
        // It may be cut.
        lines.pop();
    }
    extension != "md"
        && [',', ';', '\t'].into_iter().any(|separator| {
            let count = |line: &&str| line.matches(separator).count();
            let least = lines.first().map_or(0, count);
            least > 0 && lines.iter().all(|line| count(line) >= least)
        })
}

fn plain_name(file: &Path) -> String {
    let name = file_name(file).to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).to_owned()
}

/// Empty, if the file cannot be read.
fn head(file: &Path) -> String {
    let mut bytes = Vec::new();
    let _ =
        rocprof_oracle_files::open(file).and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut bytes));
    rocprof_oracle_files::text(&bytes)
}
