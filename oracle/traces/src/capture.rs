//! Which files are traces, and which traces belong together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::{file_name, first_bytes};

use crate::TraceName;
use crate::trace::is_header;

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
            .entry(path.with_file_name(name.capture_pattern()))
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
}
