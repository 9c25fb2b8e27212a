//! The captures among some traces, each with a name of its own.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rocprof_oracle_files::{file_name, shown, shown_path};
use rocprof_oracle_traces::{TraceName, group_captures};

use super::Error;
use crate::Output;
use crate::pairing::{find_outputs, parent, shader_engines};

/// The traces of one dispatch, or one fixture.
#[derive(Clone, Debug)]
pub struct Capture {
    /// The traces' path, with `*` for what differs.
    pub(super) shown: String,
    /// What output files are named for: `agent_9_dispatch_3`, as in rocprofv3.
    pub(super) name: String,
    /// Keeps the outputs apart from those of other captures with the same name.
    pub(super) subfolder: PathBuf,
    /// Each trace, with its shader engine.
    pub(super) traces: Vec<(u32, PathBuf)>,
    /// What rocprofv3 wrote with them, for the names in it.
    pub(super) output: Option<Output>,
}

/// Groups `traces` by dispatch, each with its own among the `viewer_files`. Each of `fixtures` stands
/// alone.
pub fn captures(
    traces: &[PathBuf],
    fixtures: &[PathBuf],
    viewer_files: &[PathBuf],
) -> Result<Vec<Capture>, Error> {
    let groups = group_captures(traces.iter().cloned()).into_iter().map(|it| (it.name, it.traces));
    let fixtures = fixtures.iter().map(|path| (shown(path), vec![path.clone()]));
    let mut captures = groups.chain(fixtures).map(Capture::new).collect::<Result<Vec<_>, _>>()?;
    let outputs = find_outputs(viewer_files, traces);
    let by_trace: HashMap<_, _> =
        outputs.iter().filter_map(|output| Some((output.traces.first()?, output))).collect();
    for capture in &mut captures {
        capture.output = by_trace.get(&capture.traces[0].1).copied().cloned();
    }
    let names: BTreeSet<_> = captures.iter().map(|capture| &capture.name).collect();
    if names.len() < captures.len() {
        keep_apart(&mut captures);
    }
    Ok(captures)
}

impl Capture {
    fn new((shown, paths): (String, Vec<PathBuf>)) -> Result<Self, Error> {
        let engines = shader_engines(&paths);
        let mut seen = BTreeSet::new();
        if let Some((engine, path)) = engines.iter().find(|(engine, _)| !seen.insert(*engine)) {
            let cause = format!("another trace of its dispatch is of shader engine {engine} too");
            return Err(Error::refusal(path, cause));
        }
        let name = match TraceName::of(&paths[0]) {
            TraceName { agent: Some(agent), dispatch: Some(dispatch), .. } => {
                format!("agent_{agent}_dispatch_{dispatch}")
            }
            _ => name_in_pattern(Path::new(&shown)),
        };
        let traces = engines.into_iter().map(|(engine, path)| (engine, path.to_owned())).collect();
        Ok(Self { shown, name, subfolder: PathBuf::new(), traces, output: None })
    }
}

/// `gemm_se` for `gemm_se*.att`, and the name of the folder for `*.att`.
fn name_in_pattern(pattern: &Path) -> String {
    let name = file_name(pattern).replace('*', "");
    let name = [".gz", ".att", ".sqtt"].iter().fold(&*name, |name, end| name.trim_end_matches(end));
    let folder = pattern.parent().and_then(Path::file_name).map(|name| name.to_string_lossy());
    match name.trim_matches('.') {
        "" => folder.as_deref().unwrap_or("trace").to_owned(),
        name => name.to_owned(),
    }
}

/// Mirrors the folders of the traces below the one that holds them all, and numbers the captures
/// that still share a name.
fn keep_apart(captures: &mut [Capture]) {
    let folder = |capture: &Capture| {
        let trace = &capture.traces[0].1;
        let trace = trace.canonicalize().unwrap_or_else(|_| trace.clone());
        let names = shown_path(parent(&trace));
        Vec::from_iter(
            names
                .iter()
                .filter(|it| !["/", ".."].map(AsRef::as_ref).contains(it))
                .map(PathBuf::from),
        )
    };
    let folders: Vec<Vec<PathBuf>> = captures.iter().map(folder).collect();
    let shared_with_first =
        |other: &Vec<PathBuf>| folders[0].iter().zip(other).take_while(|(a, b)| a == b).count();
    let shared = folders.iter().map(shared_with_first).min().unwrap_or(0);
    let mut taken = BTreeSet::new();
    for (capture, folder) in captures.iter_mut().zip(&folders) {
        capture.subfolder = folder[shared..].iter().collect();
        let stem = capture.name.clone();
        for number in 2.. {
            if taken.insert(capture.subfolder.join(&capture.name)) {
                break;
            }
            capture.name = format!("{stem}_{number}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outputs(traces: &[&str]) -> Vec<String> {
        let captures =
            captures(&Vec::from_iter(traces.iter().map(PathBuf::from)), &[], &[]).unwrap();
        captures.iter().map(|it| shown(it.subfolder.join(&it.name))).collect()
    }

    #[test]
    fn captures_are_named_as_by_rocprofv3_and_kept_apart() {
        let traces = ["a/7_9_shader_engine_0_3.att", "b/k_se0.att", "b/k_se1.att", "c/x.att.gz"];
        assert_eq!(outputs(&traces), ["agent_9_dispatch_3", "k_se", "x"]);
        let traces =
            ["r/a/7_9_shader_engine_0_3.att", "r/a/8_9_shader_engine_0_3.att", "r/b/x.att"];
        assert_eq!(outputs(&traces), ["a/agent_9_dispatch_3", "a/agent_9_dispatch_3_2", "b/x"]);
    }

    #[test]
    fn two_traces_of_one_shader_engine_are_refused() {
        let error = captures(&["se0.att", "se0.att.gz"].map(PathBuf::from), &[], &[]).unwrap_err();
        assert!(error.to_string().contains("is of shader engine 0 too"), "{error}");
    }
}
