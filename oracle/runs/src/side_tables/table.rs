//! The side tables, and how much each of their properties matters.

use rocprof_oracle_findings::Rule;

use crate::rules;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Table {
    Agents,
    CodeObjects,
    KernelSymbols,
    Counters,
    Process,
}

/// The columns of `agent_info.csv` in every release and converter, which JSON and rocpd have too.
const AGENT_PROPERTIES: &str = "logical_node_id type cpu_cores_count simd_count cpu_core_id_base \
    simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size num_xcc \
    cu_count array_count num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu \
    max_slots_scratch_cu gfx_target_version vendor_id device_id location_id domain \
    drm_render_minor num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine \
    num_cp_queues max_engine_clk_ccompute max_engine_clk_fcompute cu_per_engine max_waves_per_cu \
    family_id workgroup_max_size grid_max_size local_mem_size hive_id gpu_id workgroup_max_dim_x \
    workgroup_max_dim_y workgroup_max_dim_z grid_max_dim_x grid_max_dim_y grid_max_dim_z name \
    vendor_name product_name model_name";
const CODE_OBJECT_PROPERTIES: &str = "load_base load_size load_delta";
const SYMBOL_PROPERTIES: &str = "code_object_id kernel_name formatted_kernel_name kernel_object \
    kernarg_segment_size kernarg_segment_alignment group_segment_size private_segment_size";
const COUNTER_PROPERTIES: &str = "description block expression is_constant is_derived";

impl Table {
    pub(super) const ALL: [Self; 5] =
        [Self::Agents, Self::CodeObjects, Self::KernelSymbols, Self::Counters, Self::Process];

    pub(super) fn with_key_in_json(key: &str) -> Option<Self> {
        Some(match key {
            "agents" => Self::Agents,
            "code_objects" => Self::CodeObjects,
            "kernel_symbols" => Self::KernelSymbols,
            "counters" => Self::Counters,
            _ => return None,
        })
    }

    /// The property by which an entry is found in another format. A counter's id depends on the
    /// schema.
    pub(super) fn id_key(self) -> &'static str {
        match self {
            Self::Agents => "node_id",
            Self::CodeObjects => "code_object_id",
            Self::KernelSymbols => "kernel_id",
            Self::Counters => "name",
            Self::Process => "",
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Agents => "the agents",
            Self::CodeObjects => "the code objects",
            Self::KernelSymbols => "the kernel symbols",
            Self::Counters => "the counter definitions",
            Self::Process => "the process and its host",
        }
    }

    /// What an entry is called, before its id.
    pub(super) fn entry_label(self) -> &'static str {
        match self {
            Self::Agents => "node",
            Self::CodeObjects => "code object",
            Self::KernelSymbols => "kernel",
            Self::Counters => "counter",
            Self::Process => "the process",
        }
    }

    /// Whether every writer of the table has always had this property.
    pub(super) fn always_has(self, key: &str) -> bool {
        let properties = match self {
            Self::Agents => AGENT_PROPERTIES,
            Self::CodeObjects => CODE_OBJECT_PROPERTIES,
            Self::KernelSymbols => SYMBOL_PROPERTIES,
            Self::Counters => COUNTER_PROPERTIES,
            Self::Process => "",
        };
        properties.split(' ').any(|known| known == key)
    }

    /// Whether rocpd stores JSON's whole object beside its columns.
    pub(super) fn is_copied_to_rocpd(self) -> bool {
        matches!(self, Self::Agents | Self::CodeObjects | Self::KernelSymbols)
    }

    /// Whether a difference in this property is only a warning. People edit most of these out of a
    /// file before they share it.
    pub(super) fn is_detail(self, key: &str) -> bool {
        match self {
            Self::Process => !matches!(key, "ppid" | "init_time" | "fini_time"),
            Self::CodeObjects => key == "uri",
            Self::Agents => key.starts_with("uuid"),
            Self::Counters => key == "symbol",
            Self::KernelSymbols => false,
        }
    }

    pub(super) fn rule(self) -> &'static Rule {
        if self == Self::Agents { &rules::AGENT } else { &rules::TABLE }
    }
}
