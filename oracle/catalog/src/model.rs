//! What a catalog holds, whichever file or library it came from.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The counters and sampling configurations of a machine's GPUs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalog {
    pub(crate) agents: Vec<Agent>,
    /// Whether counters may be left out, as by a run or a lone CSV file.
    pub(crate) partial: bool,
}

/// One GPU. Older tools number it by node and newer ones among the GPUs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Agent {
    pub(crate) node_id: Option<u64>,
    pub(crate) gpu_index: Option<u64>,
    /// The architecture, such as `gfx942`.
    pub(crate) name: Option<String>,
    /// `None` if the source was not asked for counters, which is not the same as having none.
    pub(crate) counters: Option<Vec<Counter>>,
    pub(crate) pc_sampling: Vec<Sampling>,
    /// Intervals of the streaming performance monitor.
    pub(crate) spm_sampling: Vec<Sampling>,
}

/// One counter. A field is `None` where it does not apply or the source does not have it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Counter {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) block: Option<String>,
    pub(crate) expression: Option<String>,
    pub(crate) dimensions: Option<Vec<Dimension>>,
    /// Fields that only some releases print, such as `SPM`.
    pub(crate) other: BTreeMap<String, String>,
}

/// One axis along which a counter has several hardware instances.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Dimension {
    pub(crate) name: String,
    pub(crate) size: u64,
}

/// One way to sample, in its source's spelling.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sampling {
    pub(crate) method: String,
    pub(crate) unit: String,
    pub(crate) min_interval: u64,
    pub(crate) max_interval: u64,
    pub(crate) flags: Option<String>,
}

pub(crate) const METHOD_PREFIX: &str = "ROCPROFILER_PC_SAMPLING_METHOD_";
pub(crate) const UNIT_PREFIX: &str = "ROCPROFILER_PC_SAMPLING_UNIT_";

/// The constants that expressions take from an agent. Older listings leave them out.
const AGENT_PROPERTIES: &str = "array_count caches_count cpu_core_id_base cpu_cores_count \
    cu_per_simd_array device_id domain drm_render_minor gds_size_in_kb gfx_target_version hive_id \
    io_links_count lds_size_in_kb location_id max_engine_clk_ccompute max_engine_clk_fcompute \
    max_slots_scratch_cu max_waves_per_simd mem_banks_count num_cp_queues num_gws \
    num_sdma_engines num_sdma_queues_per_engine num_sdma_xgmi_engines num_xcc \
    simd_arrays_per_engine simd_count simd_id_base simd_per_cu vendor_id wave_front_size";

pub(crate) fn is_agent_property(name: &str) -> bool {
    AGENT_PROPERTIES.split(' ').any(|property| property == name)
}

/// More GPUs than any machine has.
pub(crate) const MAX_AGENTS: usize = 1024;

impl Catalog {
    /// How many GPUs it lists.
    pub fn gpu_count(&self) -> usize {
        self.agents.len()
    }

    /// Keeps only the GPU with this index among the GPUs.
    pub fn keep_device(&mut self, index: u64) {
        let mut positions = 0..;
        self.agents.retain(|agent| agent.gpu_index.or(positions.next()) == Some(index));
    }

    /// The position of the agent that has the ids of `wanted`, which is added if it is new.
    pub(crate) fn place(&mut self, wanted: Agent) -> Result<usize, String> {
        let same = |agent: &Agent| {
            (agent.node_id.is_some() && agent.node_id == wanted.node_id)
                || (agent.gpu_index.is_some() && agent.gpu_index == wanted.gpu_index)
        };
        if let Some(position) = self.agents.iter().position(same) {
            return Ok(position);
        }
        if self.agents.len() == MAX_AGENTS {
            return Err(format!("more than the limit of {MAX_AGENTS} agents"));
        }
        self.agents.push(wanted);
        Ok(self.agents.len() - 1)
    }
}

impl Agent {
    pub(crate) fn with_node_id(node_id: u64) -> Self {
        Self { node_id: Some(node_id), ..Self::default() }
    }

    pub(crate) fn counters(&self) -> &[Counter] {
        self.counters.as_deref().unwrap_or_default()
    }

    /// The number that the older layouts print.
    pub(crate) fn number(&self) -> u64 {
        self.node_id.or(self.gpu_index).unwrap_or_default()
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu_index {
            Some(index) => write!(f, "GPU {index}")?,
            None => write!(f, "node {}", self.number())?,
        }
        self.name.iter().try_for_each(|name| write!(f, " ({name})"))
    }
}

impl Counter {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(crate) fn described(name: &str, description: &str) -> Self {
        Self { description: Some(description.to_owned()), ..Self::named(name) }
    }

    /// Whether it is an agent property: described, but neither counted nor computed.
    pub(crate) fn is_constant(&self) -> bool {
        self.description.is_some() && self.block.is_none() && self.expression.is_none()
    }

    /// How many values one dispatch gives, if the dimensions are known.
    pub(crate) fn instances(&self) -> Option<u64> {
        let dimensions = self.dimensions.as_ref().filter(|all| !all.is_empty())?;
        Some(dimensions.iter().fold(1, |product, axis| axis.size.saturating_mul(product)))
    }

    pub(crate) fn dimensions_text(&self, separator: &str) -> String {
        let dimensions: Vec<_> = self.dimensions.iter().flatten().map(|d| d.to_string()).collect();
        dimensions.join(separator)
    }

    /// Every field that it has, by name, with spacing and the order of dimensions normalised.
    pub(crate) fn fields(&self) -> BTreeMap<&str, String> {
        let dimensions = self.dimensions.as_ref().map(|all| {
            let mut texts: Vec<_> = all.iter().map(Dimension::to_string).collect();
            texts.sort();
            texts.join(" ")
        });
        let expression = self.expression.as_ref().map(|text| text.split_whitespace().collect());
        let known = [
            ("description", self.description.as_deref().map(one_line)),
            ("block", self.block.clone()),
            ("expression", expression),
            ("dimensions", dimensions),
        ];
        let other = self.other.iter().map(|(key, value)| (key.as_str(), one_line(value)));
        known.into_iter().filter_map(|(key, value)| Some((key, value?))).chain(other).collect()
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Dimension {
    /// Reads a list such as `DIMENSION_XCC[0:7] DIMENSION_INSTANCE[0:0]`.
    pub(crate) fn parse_all(text: &str) -> Result<Vec<Self>, String> {
        let parse = |word: &str| {
            let (name, range) = word.split_at(word.find('[')?);
            Some(Self::with_last(name, range_end(range)?))
        };
        (text.split_whitespace())
            .map(|word| parse(word).ok_or_else(|| format!("`{word}` is not NAME[0:LAST]")))
            .collect()
    }

    /// The tools compute the last index without a check, so a size of 0 wraps round.
    pub(crate) fn with_last(name: &str, last: u64) -> Self {
        Self { name: name.to_owned(), size: last.wrapping_add(1) }
    }
}

/// The `N` of `[0:N]`.
pub(crate) fn range_end(range: &str) -> Option<u64> {
    match range.strip_prefix("[0:")?.strip_suffix(']')? {
        "-1" => Some(u64::MAX),
        last => last.parse().ok(),
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[0:{}]", self.name, i128::from(self.size) - 1)
    }
}

impl Sampling {
    /// The method and unit, spelled the same whichever release listed them.
    pub(crate) fn kind(&self) -> String {
        let method = self.method.trim_start_matches(METHOD_PREFIX).to_lowercase();
        match self.unit.trim_start_matches(UNIT_PREFIX).to_lowercase().as_str() {
            "" => method,
            "cycle" => format!("{method} by cycles"),
            unit => format!("{method} by {unit}"),
        }
    }
}

impl fmt::Display for Sampling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, every {} to {}", self.kind(), self.min_interval, self.max_interval)?;
        let flags = self.flags.iter().filter(|flags| *flags != "none");
        flags.into_iter().try_for_each(|flags| write!(f, " ({flags})"))
    }
}
