//! Rules on instructions that have no PC, and on why.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Finding, counted};
use rocprof_oracle_isa::Absence;
use rocprof_oracle_records::{Category, Info, Instruction, Isa, Pc};
use rocprof_oracle_traces::{IsaSource, Program};

use super::observer::FirstUnstitched;
use super::{TraceHealth, finding_for_traces};
use crate::rules;

/// What the program says about the PCs that a trace lacks.
#[derive(Clone, Debug, Default)]
pub(super) struct Diagnosis {
    /// Whether no program was found.
    no_isa: bool,
    /// Entry points of traced kernels at which the program has no code.
    entries_without_code: BTreeSet<Pc>,
    /// Entry points at which the code object that should hold them has no kernel, with its file.
    misplaced_entries: BTreeMap<Pc, PathBuf>,
    /// Where stitching stopped first, in words.
    stop: Option<String>,
}

impl Diagnosis {
    pub(super) fn new(
        stop: Option<FirstUnstitched>,
        entries: impl Iterator<Item = Pc>,
        program: &Program,
    ) -> Self {
        let (mut entries_without_code, mut misplaced_entries) = (BTreeSet::new(), BTreeMap::new());
        for entry in entries {
            match program.absence(entry) {
                Some(Absence::Missing) => _ = entries_without_code.insert(entry),
                Some(Absence::OtherBuild(file)) => _ = misplaced_entries.insert(entry, file),
                _ => {}
            }
        }
        Self {
            no_isa: program.source() == IsaSource::None,
            entries_without_code,
            misplaced_entries,
            stop: stop.map(|stop| describe_stop(&stop, program)),
        }
    }
}

fn describe_stop(stop: &FirstUnstitched, isa: &dyn Isa) -> String {
    let FirstUnstitched { wave: [cu, simd, slot], index, record, .. } = stop;
    let context = stop.previous.and_then(|previous| describe_code_after(&previous, isa));
    format!(
        "instruction {index} ({}, t={}) of cu {cu} simd {simd} slot {slot}, {}",
        record.category(),
        record.time,
        context.unwrap_or_else(|| "the wave's first".into())
    )
}

/// The last instruction that has a PC, and what the program has after it.
fn describe_code_after(previous: &Instruction, isa: &dyn Isa) -> Option<String> {
    /// The decoder skips these instructions, so stitching never stops at one.
    const SKIPPED: [&str; 3] = ["s_delay", "s_wait_alu", "s_wait_dep"];
    let last = isa.instruction_at(previous.pc)?;
    let after = format!("after `{:.80}` at {}", last.text, previous.pc);
    if last.text.starts_with("s_endpgm") {
        return Some(format!("{after}; the wave has more records than the program accounts for"));
    }
    if previous.category() == Category::JUMP || last.text.contains("pc_b64") {
        return Some(after);
    }
    let mut pc = previous.pc;
    let mut size = last.size;
    loop {
        pc.address = pc.address.checked_add(size.max(1))?;
        match isa.instruction_at(pc) {
            Some(next) if SKIPPED.iter().any(|name| next.text.starts_with(name)) => {
                size = next.size
            }
            Some(next) if next.text.starts_with(".long") => {
                return Some(format!("{after}; the disassembler did not know the word at {pc}"));
            }
            Some(next) => {
                return Some(format!("{after}; the ISA goes on with `{:.80}`", next.text));
            }
            None => return Some(format!("{after}; the ISA has no instruction at {pc}")),
        }
    }
}

pub(super) fn check(traces: &[&TraceHealth]) -> impl Iterator<Item = Finding> {
    let findings = [
        markers(traces),
        missing_code_objects(traces),
        other_builds(traces),
        unstitched(traces),
        silent_loss(traces),
    ];
    findings.into_iter().flatten()
}

/// Whether the kernels are at raw addresses that the ISA lacks, with no marker to translate them.
fn needs_markers(trace: &TraceHealth) -> bool {
    let Diagnosis { no_isa, entries_without_code, .. } = &trace.stitching;
    !trace.bytes.markers_enabled
        && !no_isa
        && entries_without_code.iter().any(|pc| pc.code_object == 0)
}

fn markers(traces: &[&TraceHealth]) -> Option<Finding> {
    let enabled = traces.iter().filter(|trace| trace.bytes.markers_enabled).count();
    let what = format!(
        "code object markers were never enabled (the word \\0ROC is in {enabled} of {} shader \
         engines' files)",
        traces.len()
    );
    finding_for_traces(traces, &rules::MARKERS_NOT_ENABLED, &what, |trace| {
        let facts = &trace.bytes;
        if facts.early_markers > 0 && !facts.markers_enabled {
            Some(format!(
                "has {}, which only release 0.1.2 honours without that word",
                counted(facts.early_markers, "code object marker")
            ))
        } else if needs_markers(trace) {
            let address = trace.stitching.entries_without_code.first()?.address;
            Some(format!(
                "has raw addresses that the ISA lacks, such as {address:#x}; try --code-object FILE@0xLOAD"
            ))
        } else {
            let differs_from_others = enabled > 0
                && !facts.markers_enabled
                && trace.counts.starts > 0
                && trace.is_engine();
            differs_from_others.then(|| "lacks the word".into())
        }
    })
}

fn missing_code_objects(traces: &[&TraceHealth]) -> Option<Finding> {
    finding_for_traces(traces, &rules::MISSING_CODE_OBJECT, "a code object is missing", |trace| {
        let entry =
            trace.stitching.entries_without_code.first().filter(|_| !needs_markers(trace))?;
        Some(match entry.code_object {
            0 if trace.stitching.no_isa => return None,
            0 => format!("runs a kernel at {:#x}, in no code object that it loads", entry.address),
            id => format!("runs code object {id}, and the ISA has nothing at {:#x}", entry.address),
        })
    })
}

fn other_builds(traces: &[&TraceHealth]) -> Option<Finding> {
    finding_for_traces(
        traces,
        &rules::OTHER_BUILD,
        "a code object is not the build that ran",
        |trace| {
            let (entry, file) = trace.stitching.misplaced_entries.first_key_value()?;
            Some(format!("starts a kernel at {entry}, where {} has none", file_name(file)))
        },
    )
}

fn unstitched(traces: &[&TraceHealth]) -> Option<Finding> {
    let (first, stop) = traces.iter().find_map(|t| Some((t, t.stitching.stop.as_ref()?)))?;
    let missing: u64 = traces.iter().map(|trace| trace.counts.unstitched).sum();
    let all: u64 = traces.iter().map(|trace| trace.counts.instructions).sum();
    let percent = 100.0 * missing as f64 / all as f64;
    let share = format!("{missing} of {all} instructions ({percent:.1}%) have no PC");
    let finding = if first.stitching.no_isa {
        let why = "no isa.txt, code object or ui_output*/code.json lies beside the traces";
        rules::NO_ISA.finding(format!("{share}: {why}"))
    } else {
        let name = file_name(&first.path);
        rules::UNSTITCHED.finding(format!("{share}; in {name} stitching stopped at {stop}"))
    };
    Some(finding.in_file(&first.path).with_count(missing))
}

fn silent_loss(traces: &[&TraceHealth]) -> Option<Finding> {
    let what = "the decoder loses PCs and does not report STITCH_INCOMPLETE";
    finding_for_traces(traces, &rules::SILENT_PC_LOSS, what, |trace| {
        let TraceHealth { counts, stitching, profile, .. } = trace;
        let has_remark = counts.remarks.iter().any(|&remark| remark != Info::NONE);
        (counts.unstitched > 0 && !stitching.no_isa && !has_remark)
            .then(|| format!("loses {} under {profile}, with no remark", counts.unstitched))
    })
}
