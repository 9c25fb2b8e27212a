//! What file names say about traces, and which belong together.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::file_name;

use crate::trace::{first_bytes, is_header};

/// Whether `path` is named as a trace: `*.att` or `*.att.gz`. The content is not looked at, since
/// a damaged trace must be reported and not passed over.
pub fn is_trace(path: &Path) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    // macOS adds a `._` file of attributes for each file that it archives.
    name.strip_suffix(".gz").unwrap_or(&name).ends_with(".att") && !name.starts_with("._")
}

/// Whether the file starts as a trace does. That is weak evidence: ask the other readers first.
pub fn looks_like_trace(path: &Path) -> bool {
    rocprof_oracle_files::open(path).and_then(first_bytes).is_ok_and(|header| {
        let is_text =
            header.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        !is_text && is_header(&header)
    })
}

/// The numbers in `<process>_<agent>_shader_engine_<n>_<dispatch>.att`, or in rocprofv2's
/// `<kernel>_se<n>.att`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TraceName {
    /// The shader engine.
    pub shader_engine: Option<u32>,
    /// The agent's handle.
    pub agent: Option<u64>,
    /// The dispatch id.
    pub dispatch: Option<u64>,
    /// What comes before the agent: the process id, or what the user chose.
    pub(crate) process: Option<String>,
    /// The name with `*` for the shader engine.
    pattern: String,
}

impl TraceName {
    /// Reads what the name of `path` has of them.
    pub fn of(path: &Path) -> Self {
        let stem = stem(path);
        let rocprofv3 = || {
            let (head, tail) = stem.rsplit_once("shader_engine_")?;
            let (engine, dispatch) = tail.split_once('_')?;
            let owner = head.trim_end_matches('_');
            let (process, agent) = owner.rsplit_once('_').unwrap_or(("", owner));
            Some(Self {
                shader_engine: Some(engine.parse().ok()?),
                agent: agent.parse().ok(),
                dispatch: dispatch.parse().ok(),
                process: Some(process.to_owned()),
                pattern: format!("{head}shader_engine_*_{dispatch}.att"),
            })
        };
        let numbered = |word: &str| {
            let (head, engine) = stem.rsplit_once(word)?;
            let shader_engine = Some(engine.parse().ok()?);
            (head.is_empty() || head.ends_with(['_', '-', '.'])).then(|| Self {
                shader_engine,
                pattern: format!("{head}{word}*.att"),
                ..Self::default()
            })
        };
        (rocprofv3().or_else(|| numbered("se")).or_else(|| numbered("shader_engine_")))
            .unwrap_or_else(|| Self { pattern: "*.att".into(), ..Self::default() })
    }
}

/// The traces of one dispatch, one for each shader engine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capture {
    /// Their path, with `*` for what differs. For a lone trace, its path.
    pub name: String,
    /// The files, by shader engine.
    pub traces: Vec<PathBuf>,
}

/// Groups traces by folder, process, agent and dispatch. Those in one folder whose names say none
/// of this count as one capture.
pub fn group_captures(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Capture> {
    let mut groups: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for path in paths {
        let name = TraceName::of(&path);
        groups
            .entry(path.with_file_name(name.pattern))
            .or_default()
            .push((name.shader_engine, path));
    }
    let capture = |(pattern, mut traces): (PathBuf, Vec<_>)| {
        traces.sort();
        traces.dedup();
        let traces: Vec<PathBuf> = traces.into_iter().map(|(_, path)| path).collect();
        let name = if let [only] = &traces[..] { only } else { &pattern }.display().to_string();
        Capture { name, traces }
    };
    groups.into_iter().map(capture).collect()
}

/// The `ui_output*` folder that rocprofv3 wrote for this trace, beside it or one level up.
pub(crate) fn viewer_folder(trace: &Path) -> Option<PathBuf> {
    let name = TraceName::of(trace);
    let folders = folder_and_parent(trace);
    let ids = name.agent.zip(name.dispatch);
    if let Some((agent, dispatch)) = ids {
        let own = format!("ui_output_agent_{agent}_dispatch_{dispatch}");
        if let Some(found) = folders.iter().map(|at| at.join(&own)).find(|path| path.is_dir()) {
            return Some(found);
        }
    }
    folders.iter().find_map(|folder| {
        let mut candidates = entries(folder);
        candidates.retain(|path| {
            let name = file_name(path);
            let is_of_another = ids.is_some() && name.starts_with("ui_output_agent_");
            name.starts_with("ui_output") && !is_of_another && path.is_dir()
        });
        let number = |path: &Path| {
            let name = file_name(path);
            name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
        };
        if candidates.len() > 1 {
            candidates.retain(|path| name.dispatch.is_some() && number(path) == name.dispatch);
        }
        <[PathBuf; 1]>::try_from(candidates).ok().map(|[only]| only)
    })
}

/// The folder of `file` and the one above, spelled as `file` is where that is possible.
pub(crate) fn folder_and_parent(file: &Path) -> [PathBuf; 2] {
    let folder = file.parent().unwrap_or(file);
    let parent = match (folder.file_name(), folder.parent()) {
        (Some(_), Some(parent)) => parent.to_owned(),
        _ => folder.join(".."),
    };
    [folder.to_owned(), parent]
}

/// What `folder` holds, sorted. An empty path is the working folder.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| folder.join(entry.file_name())).collect();
    paths.sort();
    paths
}

/// The name without `.gz` and without its extension.
pub(crate) fn stem(path: &Path) -> String {
    let name = file_name(path);
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shader_engines_of_one_dispatch_are_one_capture() {
        let paths = [
            "a/7_42_shader_engine_10_3.att",
            "a/7_42_shader_engine_2_3.att.gz",
            "a/7_42_shader_engine_2_4.att",
            "b/7_42_shader_engine_2_3.att",
            "b/gemm_v0_se0.att",
            "b/gemm_v0_se1.att",
            "b/case1.att",
            "b/other.att",
        ];
        let captures = group_captures(paths.map(PathBuf::from));
        let names: Vec<_> = captures.iter().map(|it| (it.name.as_str(), it.traces.len())).collect();
        assert_eq!(
            names,
            [
                ("a/7_42_shader_engine_*_3.att", 2),
                ("a/7_42_shader_engine_2_4.att", 1),
                ("b/*.att", 2),
                ("b/7_42_shader_engine_2_3.att", 1),
                ("b/gemm_v0_se*.att", 2),
            ]
        );
        assert_eq!(captures[0].traces, [Path::new(paths[1]), Path::new(paths[0])]);
    }

    #[test]
    fn a_viewer_folder_of_another_dispatch_is_not_taken() {
        let root = tempfile::tempdir().unwrap();
        let own = root.path().join("ui_output_agent_42_dispatch_3");
        fs::create_dir_all(&own).unwrap();
        let folder_of = |name: &str| viewer_folder(&root.path().join("host").join(name));
        assert_eq!(folder_of("7_42_shader_engine_0_3.att"), Some(own.clone()));
        assert_eq!(folder_of("7_42_shader_engine_0_4.att"), None);
        assert_eq!(folder_of("renamed.att"), Some(own));
    }
}
