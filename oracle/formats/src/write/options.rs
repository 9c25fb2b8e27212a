//! How a run is to be written, and what its files are called.

use crate::{Format, Process};

/// Which of an agent's numbers CSV, Perfetto and OTF2 show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentIndex {
    /// `Agent 4`: its node id.
    Absolute,
    /// `Agent 2`: its place among the agents that the process could see.
    #[default]
    Relative,
    /// `GPU 0`: its place among the agents of its kind.
    TypeRelative,
}

/// How to write a run. The default is all five formats, as rocprofv3 would by default.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The formats to write.
    pub formats: Vec<Format>,
    /// What file names start with; it may hold `/` and the placeholders of [`format_path`]. Without
    /// it they keep the prefix of their source, or else take the process id.
    ///
    /// [`format_path`]: crate::rocpd_api::format_path
    pub prefix: Option<String>,
    /// How agents are labelled.
    pub agent_index: AgentIndex,
    /// Whether Perfetto has a track for each hardware queue instead of each HIP stream.
    pub group_by_queue: bool,
    /// Whether to add `*_stats.csv` and JSON's `summary`.
    pub statistics: bool,
    /// The bytes of memory to stay under, 1 GiB by default. What does not fit goes to scratch files.
    pub memory: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self::new(Format::ALL)
    }
}

impl Options {
    /// The defaults, for these formats.
    pub fn new(formats: &[Format]) -> Self {
        Self {
            formats: formats.to_vec(),
            prefix: None,
            agent_index: AgentIndex::default(),
            group_by_queue: false,
            statistics: false,
            memory: 1 << 30,
        }
    }

    /// The memory of the reader's tables of names.
    pub(crate) fn reader_memory(&self) -> u64 {
        self.memory / 8
    }

    /// The memory of each sorter and table of the writers. Up to four processes are written at
    /// once, each with up to ten of them.
    pub(super) fn buffer_bytes(&self) -> usize {
        (self.memory / 64).min(16 << 20) as usize
    }

    pub(crate) fn prefix_for(&self, process: &Process, source: Option<&str>) -> String {
        match (&self.prefix, source, process.pid) {
            (Some(pattern), _, _) => crate::rocpd_api::format_path(pattern, process),
            (None, Some(source), _) => source.to_owned(),
            (None, None, Some(pid)) => pid.to_string(),
            (None, None, None) => "out".to_owned(),
        }
    }
}
