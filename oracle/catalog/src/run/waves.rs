//! The one counter whose value follows from the launch.

use std::ops::RangeInclusive;

use rocprof_oracle_formats::Extent;

use super::gpu::Gpu;
use crate::check::Faults;
use crate::rules;

/// The hardware counter, and the derived ones that are its sum on every GPU.
const NAMES: [&str; 3] = ["SQ_WAVES", "SQ_WAVES_sum", "Wavefronts"];
/// How users define further names for it.
const EXPRESSIONS: [&str; 3] = ["reduce(SQ_WAVES,sum)", "SQ_WAVES", "SQ_WAVES_sum"];

/// Preemption multiplies the count and other work adds to it, but not by both of these.
const IMPOSSIBLE_FACTOR: f64 = 100.0;
const IMPOSSIBLE_COUNT: f64 = 100_000.0;

/// Whether the counter with this name, and this expression if it is derived, counts all waves.
pub(super) fn is_counted_by(name: &str, expression: Option<&str>) -> bool {
    let is_same = |text: &str, known: &str| known.chars().eq(text.chars().filter(|c| *c != ' '));
    NAMES.contains(&name)
        || expression.is_some_and(|text| EXPRESSIONS.iter().any(|known| is_same(text, known)))
}

pub(super) fn check(
    (name, counted): (&str, f64),
    (grid, workgroup): (Extent, Extent),
    gpu: &Gpu,
    label: impl Fn() -> String,
    faults: &mut Faults,
) {
    // A GPU with waves of 32 runs kernels with waves of 64 too.
    let narrowest = gpu.property("wave_front_size").filter(|&lanes| lanes > 0).unwrap_or(32);
    let Some(launched) = launched(grid, workgroup, narrowest) else { return };
    let (least, most) = (*launched.start(), *launched.end());
    let (rule, message) = if counted > IMPOSSIBLE_COUNT.max(IMPOSSIBLE_FACTOR * most as f64) {
        (&rules::IMPOSSIBLE_WAVES, "is far above the number of waves launched")
    } else if !launched.contains(&(counted as u64)) {
        (&rules::WAVES, "differs from the number of waves launched")
    } else {
        return;
    };
    faults.add(rule, format!("{name} {message}"), || {
        let launched = if least == most { least.to_string() } else { format!("{least} to {most}") };
        format!("{} counted {counted} and launched {launched}", label())
    });
}

fn launched(grid: Extent, workgroup: Extent, narrowest: u64) -> Option<RangeInclusive<u64>> {
    let (items, group_items) = (grid.product(), workgroup.product());
    if items == 0 || group_items == 0 {
        return None;
    }
    let groups = match (grid, workgroup) {
        (Extent::Axes(grid), Extent::Axes(group)) => {
            (0..3).fold(1, |count: u64, i| count.saturating_mul(grid[i].div_ceil(group[i])))
        }
        _ => items.div_ceil(group_items),
    };
    Some(items.div_ceil(64).max(groups)..=groups.saturating_mul(group_items.div_ceil(narrowest)))
}
