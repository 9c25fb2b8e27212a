//! Which traces each viewer folder and each file of statistics came from.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::file_name;
use rocprof_oracle_traces::{Capture, TraceName, group_captures};

use crate::output::Output;
use crate::viewer::folder::Name;
use crate::viewer::statistics::is_statistics;

/// Whether `path` is a file of a viewer folder, or a CSV of totals for each instruction.
pub fn is_output(path: &Path) -> bool {
    Name::of(path).is_some() || is_statistics(path)
}

/// Groups the `files` for which [`is_output`] holds, and pairs each group with its `traces`.
pub fn find_outputs(files: &[PathBuf], traces: &[PathBuf]) -> Vec<Output> {
    let captures = group_captures(traces.iter().cloned());
    let captures = CaptureIndex::new(&captures);
    let (viewer_files, statistics): (BTreeSet<_>, _) =
        files.iter().partition(|file| Name::of(file).is_some());
    let folders: BTreeSet<&Path> =
        viewer_files.iter().filter(|file| marks_viewer_folder(file)).map(|f| parent(f)).collect();
    let mut outputs: BTreeMap<&Path, Output> =
        folders.into_iter().map(|folder| (folder, of_folder(folder, &captures))).collect();

    let mut unowned = BTreeMap::<&Path, Vec<PathBuf>>::new();
    for file in statistics {
        let name = file_name(file);
        let stem = name.trim_end_matches(".gz").trim_end_matches(".csv");
        let sibling = stem.strip_prefix("stats_").map(|folder| file.with_file_name(folder));
        let owner = sibling.iter().map(PathBuf::as_path).chain([parent(file)]);
        let owner = owner.into_iter().find_map(|folder| Some(*outputs.get_key_value(folder)?.0));
        match owner.and_then(|folder| outputs.get_mut(folder)) {
            Some(output) if output.statistics.is_empty() => output.statistics.push(file.clone()),
            _ => unowned.entry(parent(file)).or_default().push(file.clone()),
        }
    }
    let is_only_output = outputs.is_empty() && unowned.len() == 1;
    let mut outputs: Vec<Output> = outputs.into_values().collect();
    for (folder, files) in unowned {
        outputs.extend(of_statistics(files, captures.for_statistics(folder, is_only_output)));
    }
    outputs.sort_by(|a, b| a.path().cmp(b.path()));
    outputs
}

/// A `code.json` alone is only an ISA, and other programs have an `occupancy.json` too.
fn marks_viewer_folder(file: &Path) -> bool {
    match Name::of(file) {
        Some(Name::Wave(_) | Name::ShaderData(..)) => true,
        Some(Name::Index | Name::Occupancy) => file_name(parent(file)).starts_with("ui_output"),
        _ => false,
    }
}

fn of_folder(folder: &Path, captures: &CaptureIndex<'_>) -> Output {
    let scopes = [folder, parent(folder)].map(|scope| captures.under.get(scope));
    let capture = scopes.into_iter().find_map(|scope| scope?.sole_match(&file_name(folder)));
    let traces = capture.map(|capture| capture.traces.clone()).unwrap_or_default();
    Output { folder: Some(folder.to_owned()), statistics: Vec::new(), traces }
}

/// A file that names its dispatch stands alone. The others are added up over all of `scope`, as in
/// upstream's tests.
fn of_statistics(files: Vec<PathBuf>, scope: Option<&Scope<'_>>) -> Vec<Output> {
    let captures = scope.map_or(&[][..], |scope| &scope.captures);
    let traces_name_agents = captures.iter().any(|capture| name_of(capture).agent.is_some());
    let (named, summed): (Vec<_>, Vec<_>) = files
        .into_iter()
        .partition(|file| traces_name_agents && dispatch_in(&file_name(file)).is_some());
    let output = |statistics, captures: &[&Capture]| {
        let traces = captures.iter().flat_map(|capture| capture.traces.clone()).collect();
        Output { folder: None, statistics, traces }
    };
    let alone = named.into_iter().map(|file| {
        let capture = scope.and_then(|scope| scope.sole_match(&file_name(&file)));
        output(vec![file], capture.as_slice())
    });
    alone.chain((!summed.is_empty()).then(|| output(summed, captures))).collect()
}

/// Captures by where they are, so that pairing takes no longer for each when there are many.
#[derive(Default)]
struct CaptureIndex<'a> {
    /// Each folder that has a capture in or below it.
    under: HashMap<&'a Path, Scope<'a>>,
    /// The folders of traces and those right above, by their own names.
    by_name: HashMap<Option<&'a OsStr>, BTreeSet<&'a Path>>,
    trace_folders: BTreeSet<&'a Path>,
}

/// The captures in or below one folder.
#[derive(Default)]
struct Scope<'a> {
    captures: Vec<&'a Capture>,
    by_dispatch: HashMap<Option<u64>, Vec<&'a Capture>>,
}

impl<'a> CaptureIndex<'a> {
    fn new(captures: &'a [Capture]) -> Self {
        let mut index = Self::default();
        for capture in captures {
            let (folder, dispatch) = (folder_of(capture), name_of(capture).dispatch);
            // The working folder stands for all paths that the user gave.
            for above in folder.ancestors().chain(folder.is_absolute().then_some(Path::new(""))) {
                let scope = index.under.entry(above).or_default();
                scope.captures.push(capture);
                scope.by_dispatch.entry(dispatch).or_default().push(capture);
            }
            let mut near: Vec<_> = folder.ancestors().take(2).collect();
            near.dedup_by_key(|folder| folder.file_name());
            for folder in near {
                index.by_name.entry(folder.file_name()).or_default().insert(folder);
            }
            index.trace_folders.insert(folder);
        }
        index
    }

    /// The captures for the statistics in `folder`: those under it; else those in a folder of the
    /// same name, as with upstream's `control/<name>` and `data/<name>`; else, if there are no other
    /// outputs, those of the only folder with traces.
    fn for_statistics(&self, folder: &'a Path, is_only_output: bool) -> Option<&Scope<'a>> {
        let others =
            [self.by_name.get(&folder.file_name()), is_only_output.then_some(&self.trace_folders)];
        let sole = others.into_iter().flatten().filter(|folders| folders.len() == 1).flatten();
        [folder].into_iter().chain(sole.copied()).find_map(|folder| self.under.get(folder))
    }
}

impl<'a> Scope<'a> {
    /// The one capture that an output called `name` can be from. A nearer one hides those below it.
    fn sole_match(&self, name: &str) -> Option<&'a Capture> {
        let of = |dispatch| self.by_dispatch.get(&dispatch).into_iter().flatten().copied();
        let mut fitting: Vec<_> = match dispatch_in(name) {
            Some((agent, dispatch)) => (of(Some(dispatch)).chain(of(None)))
                .filter(|capture| name_of(capture).agent.is_none_or(|own| own == agent))
                .collect(),
            None if self.captures.len() == 1 => self.captures.clone(),
            // Upstream's Python tool ends the name in the number of the run.
            None => of(Some(trailing_number(name)?)).collect(),
        };
        let depth = |capture: &Capture| folder_of(capture).components().count();
        fitting.sort_by_key(|capture| depth(capture));
        let (first, second) = (fitting.first()?, fitting.get(1));
        second.is_none_or(|second| depth(second) > depth(first)).then_some(first)
    }
}

/// The numbers in `...agent_<agent>_dispatch_<dispatch>...`.
fn dispatch_in(name: &str) -> Option<(u64, u64)> {
    let (agent, rest) = name.split_once("agent_")?.1.split_once("_dispatch_")?;
    Some((agent.parse().ok()?, rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?))
}

fn trailing_number(name: &str) -> Option<u64> {
    name.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn folder_of(capture: &Capture) -> &Path {
    parent(&capture.traces[0])
}

fn name_of(capture: &Capture) -> TraceName {
    TraceName::of(&capture.traces[0])
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Each trace with its shader engine. One whose name does not say gets the next that is free.
pub(crate) fn shader_engines(traces: &[PathBuf]) -> Vec<(u32, &Path)> {
    let named: Vec<_> = traces.iter().map(|trace| TraceName::of(trace).shader_engine).collect();
    let taken: BTreeSet<_> = named.iter().flatten().collect();
    let mut free = (0..).filter(|engine| !taken.contains(engine));
    let engines = named.iter().map(|engine| engine.or_else(|| free.next()).unwrap_or_default());
    engines.zip(traces.iter().map(PathBuf::as_path)).collect()
}
