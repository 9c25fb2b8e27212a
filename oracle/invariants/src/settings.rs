//! What a run's stored configuration explains.

use serde_json::Value;

use crate::role::{ByRole, Role};

/// The option that asks for each role's records.
const TRACING_KEYS: [(Role, &str); 5] = [
    (Role::Kernel, "kernel_trace"),
    (Role::Counters, "counter_collection"),
    (Role::Copy, "memory_copy_trace"),
    (Role::Allocation, "memory_allocation_trace"),
    (Role::Scratch, "scratch_memory_trace"),
];

/// The options of rocprofv3 that ask for records or leave them out. The default is a run that stores none.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub(crate) is_interrupted: bool,
    pub(crate) filters_kernels: bool,
    pub(crate) multiplexes_counters: bool,
    /// The counters that were asked for.
    pub(crate) counters: Vec<String>,
    pub(crate) traces: ByRole<Option<bool>>,
}

impl Settings {
    /// Reads them through `setting`, which gives the value of a key of rocprofv3's configuration.
    pub fn read<'a>(setting: impl Fn(&str) -> Option<&'a Value>) -> Self {
        let is_set = |key| setting(key).is_some_and(has_content);
        let mut traces = ByRole::default();
        for (role, key) in TRACING_KEYS {
            traces[role] = setting(key).and_then(Value::as_bool);
        }
        let includes_some = setting("kernel_filter_include").is_some_and(|regex| regex != ".*");
        // A list of groups, or in older releases the one group.
        let counters = setting("counters").and_then(Value::as_array).map_or(&[][..], |it| it);
        let groups = counters.iter().filter_map(Value::as_array);
        let names = groups.clone().flatten().chain(counters).filter_map(Value::as_str);
        Self {
            is_interrupted: ["collection_periods", "selected_regions", "attach"]
                .into_iter()
                .any(is_set),
            filters_kernels: (includes_some && is_set("kernel_filter_include"))
                || is_set("kernel_filter_exclude")
                || is_set("kernel_filter_range"),
            multiplexes_counters: groups.count() > 1,
            // A name with a qualifier, such as `:device=1`, may be for a GPU that ran nothing.
            counters: names.filter(|name| !name.contains(':')).map(str::to_owned).collect(),
            traces,
        }
    }

    /// Says that the records were cut to a time window on purpose.
    pub fn with_time_window(self, is_cut: bool) -> Self {
        Self { is_interrupted: self.is_interrupted || is_cut, ..self }
    }
}

fn has_content(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_on) => *is_on,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        // cereal wraps a queue in an object.
        Value::Object(fields) => fields.values().any(has_content),
    }
}
