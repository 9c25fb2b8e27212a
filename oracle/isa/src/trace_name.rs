//! What the name of a trace says about the files that go with it.

use std::path::Path;

use rocprof_oracle_files::stem;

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
