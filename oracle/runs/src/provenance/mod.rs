//! What a run says of itself: who wrote each file, in which release, and on what.

mod dating;
mod release;
mod written_columns;
mod written_fields;

use std::collections::BTreeSet;

use rocprof_oracle_formats::{AgentKind, Writer};

pub(crate) use dating::date_sources;
pub(crate) use release::{Release, Releases};
pub(crate) use written_columns::check_columns;
pub(crate) use written_fields::written_fields;

use crate::evidence::{Evidence, Source};
use crate::{RunReport, WriterReport};

/// Fills in the writers, release, GPUs and command line.
pub(crate) fn describe_run(evidence: &Evidence, report: &mut RunReport) {
    let sources = || evidence.sources.iter();
    let writer = |source: &Source| {
        let (writer, release) = (writer_name(source).to_owned(), source.releases.named());
        (source.label.clone(), WriterReport { writer, release })
    };
    report.writers = sources().map(writer).collect();
    // A converter may be newer than the profiler, so it dates the run only if nothing else does.
    let dated = || sources().filter(|source| source.releases != Releases::ALL);
    let has_direct = dated().any(|source| !source.is_converted());
    let dating = dated().filter(|source| source.is_converted() != has_direct);
    report.release = Releases::fitting(dating.map(|source| source.releases)).named();

    let agents = evidence.processes.all.iter().flat_map(|process| &process.agents);
    let gpus = agents.filter(|agent| agent.kind == AgentKind::Gpu && !agent.name.is_empty());
    report.gpus = Vec::from_iter(BTreeSet::from_iter(gpus.map(|gpu| gpu.name.clone())));
    let mut commands =
        sources().flat_map(Source::processes).map(|process| process.command.join(" "));
    report.command = commands.find(|command| !command.is_empty());
}

fn writer_name(source: &Source) -> &'static str {
    match source.writer {
        _ if source.is_ours() => "rocprof-oracle convert",
        Writer::ConvertedCpp => "rocpd convert (C++)",
        Writer::ConvertedPython => "rocpd convert (Python)",
        _ => "rocprofv3",
    }
}
