//! The rows that each stored view should show, as SQL over the tables.

use super::schema::Shard;

/// A view of the rows of one table.
pub(super) struct View {
    pub(super) name: &'static str,
    /// The table, without prefix and suffix.
    pub(super) table: &'static str,
    /// The fewest and the most rows that it should show, given the table's full name. Where the
    /// two differ, releases do.
    pub(super) rows: fn(&Shard, String) -> [String; 2],
    /// Columns that restate a row: `name`, or `name=expression` over the table.
    pub(super) columns: &'static str,
    /// Whether it only joins again what other views show, and is slow to count.
    pub(super) is_costly: bool,
}

const fn view(name: &'static str, table: &'static str, columns: &'static str) -> View {
    View { name, table, rows: all, columns, is_costly: false }
}

const TIMES: &str = "start end duration=end-start";

pub(super) const VIEWS: &[View] = &[
    view("processes", "info_process", ""),
    view("threads", "info_thread", ""),
    view(
        "kernel_symbols",
        "info_kernel_symbol",
        "code_object_id kernel_name display_name \
        kernel_object group_segment_size private_segment_size sgpr_count arch_vgpr_count \
        accum_vgpr_count",
    ),
    View {
        rows: with_agent,
        ..view("code_objects", "info_code_object", "uri load_base load_size")
    },
    View { rows: with_agent, ..view("pmc_info", "info_pmc", "name block expression") },
    view("regions", "region", TIMES),
    view(
        "kernels",
        "kernel_dispatch",
        "start end duration=end-start kernel_id dispatch_id \
        stream_id queue_id grid_x=grid_size_x grid_y=grid_size_y grid_z=grid_size_z \
        workgroup_x=workgroup_size_x workgroup_y=workgroup_size_y workgroup_z=workgroup_size_z \
        lds_size=group_segment_size scratch_size=private_segment_size",
    ),
    view(
        "memory_copies",
        "memory_copy",
        "start end duration=end-start size stream_id \
        dst_address src_address",
    ),
    view("hip_events", "hip_event", TIMES),
    view("graph_launches", "graph_launch", "start end duration=end-start graph_exec_id"),
    view("pc_samples", "gpu_pc_sample", ""),
    View { rows: samples, ..view("samples", "sample", "timestamp") },
    View { rows: samples, ..view("sample_regions", "sample", "start=timestamp") },
    View {
        rows: allocations,
        ..view("memory_allocations", "memory_allocate", "start end duration=end-start size address")
    },
    View { rows: scratch, ..view("scratch_memory", "memory_allocate", "start end size") },
    View { rows: counter_values, ..view("pmc_events", "pmc_event", "counter_value=value") },
    View { rows: counter_sums, ..view("counters_collection", "pmc_event", "") },
    View { is_costly: true, ..view("events_args", "arg", "") },
    View { rows: region_arguments, is_costly: true, ..view("region_args", "arg", "") },
    View {
        rows: regions_and_samples,
        is_costly: true,
        ..view("regions_and_samples", "region", "")
    },
];

pub(super) fn all(_: &Shard, table: String) -> [String; 2] {
    [table.clone(), table]
}

/// Upstream's views join the agent, which an entry need not have.
fn with_agent(_: &Shard, table: String) -> [String; 2] {
    [format!("{table} WHERE agent_id IS NOT NULL"), table]
}

/// Samples that belong to no thread, such as streaming counters, need not be shown.
fn samples(shard: &Shard, table: String) -> [String; 2] {
    let tracks = shard.table("track");
    [format!("{table} WHERE track_id NOT IN (SELECT id FROM {tracks} WHERE tid IS NULL)"), table]
}

fn regions_and_samples(shard: &Shard, table: String) -> [String; 2] {
    samples(shard, shard.table("sample"))
        .map(|samples| format!("(SELECT 1 FROM {table} UNION ALL SELECT 1 FROM {samples})"))
}

fn region_arguments(shard: &Shard, table: String) -> [String; 2] {
    all(shard, format!("{table} JOIN {} USING (event_id)", shard.table("region")))
}

fn allocations(_: &Shard, table: String) -> [String; 2] {
    [format!("{table} WHERE level IS NOT 'SCRATCH'"), table]
}

fn scratch(shard: &Shard, table: String) -> [String; 2] {
    all(shard, format!("{table} WHERE level = 'SCRATCH'"))
}

/// The values of page migrations and streaming counters need not be shown.
fn counter_values(shard: &Shard, table: String) -> [String; 2] {
    let (events, strings) = (shard.table("event"), shard.table("string"));
    let sample = shard.columns("pmc_event", "p", &["sample_id"]);
    let of_dispatches = format!(
        "{table} p LEFT JOIN {events} e ON e.id = p.event_id LEFT JOIN {strings} s ON s.id = e.category_id \
         WHERE {sample} IS NULL AND ifnull(s.string, 'KERNEL_DISPATCH') = 'KERNEL_DISPATCH'"
    );
    [of_dispatches, format!("{table} p")]
}

/// One sum for each dispatch and counter. From schema 3.0.5 each hardware instance may have a
/// definition of its own, and with kernel replay each pass may have a sum.
fn counter_sums(shard: &Shard, table: String) -> [String; 2] {
    let [of_dispatches, all] = counter_values(shard, table);
    let name = format!("(SELECT name FROM {} WHERE id = p.pmc_id)", shard.table("info_pmc"));
    let pass = shard.columns("pmc_event", "p", &["extdata"]);
    [
        format!("(SELECT DISTINCT p.event_id, {name} FROM {of_dispatches})"),
        format!("(SELECT DISTINCT p.event_id, p.pmc_id, {pass} FROM {all})"),
    ]
}
