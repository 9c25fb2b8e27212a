//! The rules on markers, as `check` applies them, and the comparison of the two sources.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Engine, group_captures};
use xxhash_rust::xxh3::Xxh3Default;

use super::block::Slot;
use super::code_objects::Funcmaps;
use super::finder::FuncmapFinder;
use super::source::Source;
use crate::error::FileError;
use crate::output::Output;
use crate::pairing::parent;
use crate::rules;
use crate::viewer::folder::{Folder, Name};

/// The number and a digest of the address traces of each slot.
type Digests = BTreeMap<Slot, (u64, u64)>;

/// Applies the rules on markers to the captures among `traces` that have an instrumented code
/// object beside them. The others are not read.
pub fn check_traces(traces: &[PathBuf], profile: Profile) -> Vec<Finding> {
    check_traces_with(traces, profile, &FuncmapFinder::default())
}

/// As [`check_traces`], for some of many traces that share their code objects.
pub fn check_traces_with(
    traces: &[PathBuf],
    profile: Profile,
    finder: &FuncmapFinder,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for capture in group_captures(traces.iter().cloned()) {
        let Some(code_objects) = finder.beside(&capture.traces[0]) else { continue };
        if let Some(funcmaps) = code_objects.funcmaps(&mut findings) {
            digests(&Source::Traces(capture.traces), profile, funcmaps, &mut findings);
        }
    }
    findings
}

/// Applies the rules on markers to viewer output, whose shaderdata files must give the address
/// traces of its raw traces. Returns the number of address traces.
pub(crate) fn check_output(
    output: &Output,
    profile: Profile,
    finder: &FuncmapFinder,
    findings: &mut Vec<Finding>,
) -> u64 {
    let has_shaderdata = |folder: &&PathBuf| {
        Folder::open(folder, &mut Vec::new()).has(|name| matches!(name, Name::ShaderData(..)))
    };
    let Some(folder) = output.folder.as_ref().filter(has_shaderdata) else {
        findings.extend(check_traces_with(&output.traces, profile, finder));
        return 0;
    };
    let beside = output.traces.first().and_then(|trace| finder.beside(trace));
    let code_objects = beside.unwrap_or_else(|| {
        let is_own_folder = file_name(folder).starts_with("ui_");
        finder.under(if is_own_folder { parent(folder) } else { folder })
    });
    let Some(funcmaps) = code_objects.funcmaps(findings) else { return 0 };
    let from_json = digests(&Source::Folder(folder.clone()), profile, funcmaps, findings);
    if !output.traces.is_empty() {
        // A fault in the traces' markers is in the JSON files too, or else the sources differ.
        let source = Source::Traces(output.traces.clone());
        let from_traces = digests(&source, profile, funcmaps, &mut Vec::new());
        findings.extend(compare(&from_json, &from_traces).map(|finding| finding.in_file(folder)));
    }
    from_json.values().map(|(count, _)| count).sum()
}

/// Files that cannot be read are left to the rules on traces and viewer files.
fn digests(
    source: &Source,
    profile: Profile,
    funcmaps: &Funcmaps,
    findings: &mut Vec<Finding>,
) -> Digests {
    let mut digests = Digests::new();
    let (words, _) = source.read(&Engine::rust(profile));
    let faults = words.extract(funcmaps, &mut |trace| {
        let (count, digest) = digests.entry(trace.slot).or_default();
        let mut hasher = Xxh3Default::new();
        (*digest, trace).hash(&mut hasher);
        (*count, *digest) = (*count + 1, hasher.finish());
        Ok(())
    });
    let unfinished = |error| vec![FileError::new(source.path(), error).finding(&rules::UNDECODED)];
    findings.extend(faults.unwrap_or_else(unfinished));
    digests
}

fn compare(from_json: &Digests, from_traces: &Digests) -> Option<Finding> {
    let slots: BTreeSet<&Slot> = from_json.keys().chain(from_traces.keys()).collect();
    let differing = slots.into_iter().filter(|slot| from_json.get(slot) != from_traces.get(slot));
    let examples: Examples = differing
        .map(|slot| match [from_json, from_traces].map(|side| side.get(slot).map_or(0, |d| d.0)) {
            [json, raw] if json == raw => format!("{slot} has {json} in both, with other contents"),
            [json, raw] => format!("{slot} has {json} in the JSON and {raw} in the traces"),
        })
        .collect();
    examples.finding_with_first(
        &rules::SOURCES,
        "the shaderdata files and the traces give other address traces",
    )
}
