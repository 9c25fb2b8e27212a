//! The wording of findings on a trace.

use std::fmt::Display;
use std::path::Path;

use rocprof_oracle_files::{file_name, first_bytes, shown};
use rocprof_oracle_findings::Finding;

use crate::compare::NO_RECORDS;
use crate::trace::is_header;
use crate::{
    Comparison, Disagreement, Ending, Engine, EngineKind, Failure, FailureKind, Trace,
    UnknownPackets, rules,
};

impl Comparison {
    /// A finding for each failure and each disagreement of `left` and `right` on `trace`, which
    /// reports call `path`.
    pub(crate) fn findings(
        &self,
        path: &Path,
        trace: &Trace<'_>,
        left: &Engine,
        right: &Engine,
    ) -> Vec<Finding> {
        let engines = [left, right];
        // A recording was made with the whole program, which this machine may be unable to read.
        if !self.disagreements.is_empty()
            && let Some(recording) = engines.iter().find_map(|engine| engine.recording_path())
            && let Some(cause) = trace.isa().shortfall()
        {
            let message = format!("{} needs the whole ISA: {cause}", shown(recording));
            return vec![rules::RECORDING_UNUSABLE.finding(message).in_file(path)];
        }
        let failures = (engines.iter().zip(&self.endings))
            .filter_map(|(engine, ending)| Some(failed(path, engine, ending.failure()?)));
        let disagreements = self.disagreements.iter().map(|it| self.disagreed(path, engines, it));
        failures.chain(disagreements).collect()
    }

    fn disagreed(
        &self,
        path: &Path,
        engines: [&Engine; 2],
        disagreement: &Disagreement,
    ) -> Finding {
        let Disagreement { signature, count, examples, detail, .. } = disagreement;
        let (name, [left, right]) = (file_name(path), engines.map(Engine::identity));
        let first = examples.first().map_or("", String::as_str);
        let mut finding = if signature == NO_RECORDS {
            rules::NO_RECORDS.finding(format!(
                "{name}: {left} against {right}: {first}; one returned nothing, with success"
            ))
        } else {
            let at_least = if self.complete { "" } else { "at least " };
            rules::DISAGREEMENT.finding(format!(
                "{name}: {left} and {right} disagree on {signature} ({at_least}{count}); first at {first}"
            ))
            .with_examples(examples.iter().skip(1).cloned())
        };
        finding.detail = detail.as_ref().map(|diff| format!("--- {left}\n+++ {right}\n{diff}"));
        let mut command = vec!["check".to_owned(), shown(path)];
        command.extend(engines.into_iter().flat_map(flags));
        finding.in_file(path).with_count(*count).with_command(command)
    }
}

impl Ending {
    /// The finding on `path` if this is how `engine` died.
    pub fn finding(&self, path: &Path, engine: &Engine) -> Option<Finding> {
        Some(failed(path, engine, self.failure()?))
    }
}

/// The flags that choose `engine`.
fn flags(engine: &Engine) -> Vec<String> {
    let identity = engine.identity();
    match (identity.kind, engine.recording_path(), &identity.path) {
        (EngineKind::Rust, ..) => vec!["--profile".into(), engine.behaviours().to_string()],
        (_, Some(recording), _) => vec!["--recordings".into(), shown(recording)],
        (.., Some(library)) => vec!["--decoder".into(), library.clone()],
        (.., None) => Vec::new(),
    }
}

/// Adds `flags` to each command that reproduces a finding.
pub(super) fn add_to_commands(findings: &mut [Finding], flags: &[String]) {
    for command in findings.iter_mut().filter_map(|finding| finding.reproduce.as_mut()) {
        for flag in flags {
            command.push(' ');
            command.push_str(&shlex::try_quote(flag).unwrap_or_default());
        }
    }
}

pub(super) fn failed(path: &Path, engine: &Engine, failure: &Failure) -> Finding {
    let rule = match failure.kind {
        _ if engine.recording_path().is_some() => rules::RECORDING_UNUSABLE,
        FailureKind::Crash => rules::CRASH,
        FailureKind::Hang => rules::HANG,
        FailureKind::Exit => rules::EXIT,
        FailureKind::Flood => rules::FLOOD,
        _ => rules::UNAVAILABLE,
    };
    let message = format!("{}: {} {failure}", file_name(path), engine.identity());
    let mut finding = rule.finding(message).in_file(path);
    finding.detail = Some(failure.output.clone()).filter(|output| !output.is_empty());
    if engine.recording_path().is_some() {
        return finding;
    }
    let command = ["decode".to_owned(), shown(path), "--summary".to_owned()];
    finding.with_command(command.into_iter().chain(flags(engine)))
}

pub(super) fn unreadable(path: &Path, cause: &dyn Display) -> Finding {
    rules::UNREADABLE.finding(format!("{}: {cause}", file_name(path))).in_file(path)
}

pub(super) fn unknown_packets(path: &Path, unknown: &UnknownPackets) -> Finding {
    rules::UNKNOWN_PACKETS
        .finding(format!("{}: {}", file_name(path), unknown.message))
        .in_file(path)
}

/// Decoders take some foreign files for traces, and agree on the records that they make of them.
pub(super) fn headless(path: &Path, trace: &Trace<'_>) -> Option<Finding> {
    let architecture = trace.architecture()?;
    let start = trace.reader().and_then(first_bytes).ok()?;
    let cause = format!(
        "byte 0: not a thread trace: it has no header, though decoders take it for {architecture}"
    );
    (!is_header(&start)).then(|| unreadable(path, &cause))
}

/// The signs of truncation in a trace that the Rust decoder has accepted.
pub(super) fn cut(path: &Path, trace: &Trace<'_>, has_open_waves: bool) -> Option<Finding> {
    let is_possible = trace.has_possible_length();
    let seems_cut = |offset, sign| {
        (
            rules::POSSIBLY_CUT,
            format!("byte {offset}: the file seems cut off: waves are running, and {sign}"),
        )
    };
    let (rule, cause) = match (trace.cut(), trace.cut_packet.get()) {
        (Some(cause), _) => (if is_possible { rules::POSSIBLY_CUT } else { rules::CUT }, cause),
        (None, Some(&offset)) if has_open_waves => seems_cut(offset, "it ends inside a packet"),
        (None, None) if has_open_waves && !is_possible => {
            seems_cut(trace.bytes(), "no GPU writes this length")
        }
        _ => return None,
    };
    Some(rule.finding(format!("{}: {cause}", file_name(path))).in_file(path))
}
