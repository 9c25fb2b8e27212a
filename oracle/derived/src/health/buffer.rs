//! Rules on how a capture was recorded: its headers, losses and ends.

use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_records::Info;
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::Field;

use super::{TraceHealth, finding_for_traces};
use crate::rules;

/// Buffers are whole pages.
const PAGE_BYTES: u64 = 4096;

pub(super) fn check(traces: &[&TraceHealth]) -> impl Iterator<Item = Finding> {
    let findings = [
        finding_for_traces(traces, &rules::HEADER, "a header is missing", missing_header),
        differing_headers(traces),
        zero_fill(traces),
        finding_for_traces(traces, &rules::LOST_PACKETS, "packets were lost", lost_packets),
        finding_for_traces(traces, &rules::OPEN_WAVES, "waves never end", open_waves),
        finding_for_traces(
            traces,
            &rules::FULL_BUFFER,
            "the buffer was probably full",
            full_buffer,
        ),
    ];
    findings.into_iter().flatten()
}

fn missing_header(trace: &TraceHealth) -> Option<String> {
    let words = if trace.bytes.length == 0 { "is empty" } else { "does not start with one" };
    (trace.bytes.is_readable && trace.bytes.header.is_none()).then(|| words.to_owned())
}

/// What all shader engines of a capture have in common.
fn settings(trace: &TraceHealth) -> Option<Vec<String>> {
    use Field::{DoubleBuffer, DpDerate, DpRate, NoBarrierWait, SimdMask, Version};
    let (architecture, header) = trace.bytes.header.filter(|_| trace.is_engine())?;
    let fields = [Version, SimdMask, DpRate, DpDerate, DoubleBuffer, NoBarrierWait];
    let values = fields.into_iter().filter_map(|field| Some((field, header.get(field)?)));
    // Later GPUs may trace another unit in each engine, where some are fused off. Some tools put
    // the engine's number in the field's top bit.
    let unit = header.get(Field::Cu).filter(|_| architecture == Architecture::Gfx9);
    let values = values.chain(unit.map(|unit| (Field::Cu, unit & 0xf)));
    let settings = values.map(|(field, value)| format!("{field}={value}"));
    Some([architecture.to_string()].into_iter().chain(settings).collect())
}

fn differing_headers(traces: &[&TraceHealth]) -> Option<Finding> {
    let all: Vec<_> = traces.iter().filter_map(|trace| settings(trace)).collect();
    let usual =
        all.iter().rev().max_by_key(|one| all.iter().filter(|other| other == one).count())?;
    finding_for_traces(traces, &rules::HEADER, "the shader engines' headers differ", |trace| {
        let (own, usual) = settings(trace)?.into_iter().zip(usual).find(|(a, b)| a != *b)?;
        Some(format!("has {own} where the others have {usual}"))
    })
}

fn zero_fill(traces: &[&TraceHealth]) -> Option<Finding> {
    let mut finding =
        finding_for_traces(traces, &rules::ZERO_FILL, "a buffer is zero-filled", |trace| {
            let ((zeros, offset), length) = (trace.bytes.fill?, trace.bytes.length);
            Some(format!("has {zeros} zero bytes of {length}, from offset {offset}"))
        })?;
    if traces.iter().all(|trace| trace.counts.waves + trace.counts.starts == 0) {
        finding.severity = Severity::Error;
    }
    Some(finding)
}

fn lost_packets(trace: &TraceHealth) -> Option<String> {
    let first =
        trace.bytes.first_loss.map(|(at, time)| format!(", first at offset {at} (t={time})"));
    let words = format!("reports DATA_LOST{}", first.unwrap_or_default());
    trace.counts.remarks.contains(&Info::DATA_LOST).then_some(words)
}

fn open_waves(trace: &TraceHealth) -> Option<String> {
    let counts = &trace.counts;
    match counts.starts.saturating_sub(counts.ends) {
        0 if counts.remarks.contains(&Info::WAVE_INCOMPLETE) => {
            Some("reports WAVE_INCOMPLETE".into())
        }
        0 => None,
        open => Some(format!("ends with {open} of its {} waves open", counts.starts)),
    }
}

fn full_buffer(trace: &TraceHealth) -> Option<String> {
    /// The hardware may leave its last line unwritten, and software adds a header on gfx9.
    const ENDS: [u64; 4] = [0, 8, PAGE_BYTES - 32, PAGE_BYTES - 24];
    let length = trace.bytes.length;
    let fills_pages = length > PAGE_BYTES / 2 && ENDS.contains(&(length % PAGE_BYTES));
    let pages = (length + PAGE_BYTES / 2) / PAGE_BYTES;
    (fills_pages && trace.bytes.fill.is_none() && open_waves(trace).is_some())
        .then(|| format!("stops inside waves after {} KiB", pages * PAGE_BYTES / 1024))
}
