//! The rules on markers, as `check` applies them, and the comparison of the two sources.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Engine, group_captures};
use xxhash_rust::xxh3::Xxh3Default;

use super::block::Slot;
use super::code_objects::{Funcmaps, is_code_object};
use super::source::{Found, Source};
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
    let mut findings = Vec::new();
    let mut loaded = BTreeMap::new();
    for capture in group_captures(traces.iter().cloned()) {
        let funcmaps = loaded
            .entry(code_objects_beside(&capture.traces[0]))
            .or_insert_with_key(|files| load(files, &mut findings));
        if !funcmaps.is_empty() {
            digests(&Source::Traces(capture.traces), profile, funcmaps, &mut findings);
        }
    }
    findings
}

/// Applies the rules on markers to viewer output, whose shaderdata files must give the address
/// traces of its raw traces. Returns the number of address traces.
pub(crate) fn check_output(output: &Output, profile: Profile, findings: &mut Vec<Finding>) -> u64 {
    let has_shaderdata = |folder: &&PathBuf| {
        Folder::open(folder, &mut Vec::new()).has(|name| matches!(name, Name::ShaderData(..)))
    };
    let Some(folder) = output.folder.as_ref().filter(has_shaderdata) else {
        findings.extend(check_traces(&output.traces, profile));
        return 0;
    };
    let mut code_objects =
        output.traces.first().map(|t| code_objects_beside(t)).unwrap_or_default();
    if code_objects.is_empty() {
        let is_own_folder = file_name(folder).starts_with("ui_");
        let scope = or_current(if is_own_folder { parent(folder) } else { folder });
        code_objects = Found::under(scope).unwrap_or_default().code_objects;
    }
    let funcmaps = load(&code_objects, findings);
    if funcmaps.is_empty() {
        return 0;
    }
    let from_json = digests(&Source::Folder(folder.clone()), profile, &funcmaps, findings);
    if !output.traces.is_empty() {
        // A fault in the traces' markers is in the JSON files too, or else the sources differ.
        let source = Source::Traces(output.traces.clone());
        let from_traces = digests(&source, profile, &funcmaps, &mut Vec::new());
        findings.extend(compare(&from_json, &from_traces).map(|finding| finding.in_file(folder)));
    }
    from_json.values().map(|(count, _)| count).sum()
}

/// Unreadable code objects are reported only if another is instrumented.
fn load(code_objects: &[PathBuf], findings: &mut Vec<Finding>) -> Funcmaps {
    let (funcmaps, faults) = Funcmaps::load(code_objects, true);
    if !funcmaps.is_empty() {
        findings.extend(faults);
    }
    funcmaps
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

/// The code objects in the trace's folder, or else in the one above. Where several processes wrote
/// there, only those whose name starts as the trace's does.
fn code_objects_beside(trace: &Path) -> Vec<PathBuf> {
    let listed = |folder: &Path| -> BTreeSet<PathBuf> {
        let entries = fs::read_dir(or_current(folder)).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|f| is_code_object(f) && f.is_file()).collect()
    };
    let near = trace.ancestors().skip(1).take(2).map(listed).find(|files| !files.is_empty());
    let process = |file: &Path| file_name(file).split('_').next().map(str::to_owned);
    let (own, others): (Vec<_>, _) =
        near.into_iter().flatten().partition(|file| process(file) == process(trace));
    if own.is_empty() { others } else { own }
}

fn or_current(folder: &Path) -> &Path {
    if folder == "" { Path::new(".") } else { folder }
}
