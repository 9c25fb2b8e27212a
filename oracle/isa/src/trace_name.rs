//! What the name of a trace says about the files that go with it.

use std::path::{Path, PathBuf};

use rocprof_oracle_files::{entries, file_name, stem};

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

    /// The name with `*` for the shader engine, which the traces of one capture share.
    pub fn capture_pattern(&self) -> &str {
        &self.pattern
    }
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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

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
