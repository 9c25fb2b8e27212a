//! Where kernels run, and their sizes.

use rocprof_oracle_findings::Severity::{Error, Warning};
use rocprof_oracle_formats::AgentRef::{Node, Null};
use rocprof_oracle_formats::Extent::Axes;
use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_invariants::rules::*;
use serde_json::json;

use super::{ALL, Draft, EXACT, KERNEL, TABULAR, WITH_IDS, has, invariants_of, trips};
use crate::lab::Lab;

#[test]
fn a_kernel_on_the_wrong_agent() {
    let on = |agent| move |run: &mut Draft| run.dispatch(2, |kernel| kernel.agent = Some(agent));
    trips((WRONG_AGENT, Error, "the agent is a CPU"), TABULAR, on(Node(0)));
    // In rocpd and CSV, an empty cell is a fault of the file.
    trips((WRONG_AGENT, Error, "there is no agent"), &[Json, Otf2], on(Null));
    trips((UNLIKELY_AGENT, Warning, "not that of the queue"), WITH_IDS, on(Node(4)));
    trips((UNLIKELY_AGENT, Warning, "not that of the code object"), EXACT, on(Node(4)));
}

#[test]
fn an_agent_that_the_table_lacks() {
    let lab = Lab::of(crate::lab::plain_sample(), &[Csv]);
    lab.replace("kernel_trace.csv", "Agent 1", "Agent 9");
    assert!(has(&invariants_of(lab.verdict()), &(UNLIKELY_AGENT, Warning, "not in the table")));
}

#[test]
fn a_launch_that_cannot_be() {
    let grid = |axes| move |run: &mut Draft| run.dispatch(1, |it| it.grid = Some(Axes(axes)));
    let group = |axes| move |run: &mut Draft| run.dispatch(1, |it| it.workgroup = Some(Axes(axes)));
    trips((LAUNCH_SIZE, Error, "the grid is empty"), TABULAR, grid([256, 0, 1]));
    trips((LAUNCH_SIZE, Warning, "the grid is empty"), &[Perfetto], grid([256, 0, 1]));
    trips((LAUNCH_SIZE, Error, "the grid is larger"), TABULAR, grid([1 << 32, 1, 1]));
    trips((KERNEL_LIMITS, Warning, "the grid is larger"), TABULAR, grid([1 << 20, 1 << 20, 1]));
    trips((LAUNCH_SIZE, Error, "the workgroup is empty"), WITH_IDS, group([0, 1, 1]));
    trips((LAUNCH_SIZE, Error, "the workgroup is larger"), WITH_IDS, group([64, 32, 1]));
    trips((LAUNCH_SIZE, Error, "the workgroup is larger"), TABULAR, |run| {
        run.set_on_gpus("workgroup_max_size", json!(128));
    });
}

#[test]
fn the_largest_launch_is_lawful() {
    let mut run = Draft::lawful();
    run.dispatch(1, |kernel| {
        kernel.grid = Some(Axes([u32::MAX.into(), 1, 1]));
        kernel.workgroup = Some(Axes([1024, 1, 1]));
    });
    run.assert_lawful(ALL);
}

#[test]
fn resources_that_the_gpu_lacks() {
    trips((KERNEL_LIMITS, Warning, "LDS is larger"), TABULAR, |run| {
        run.symbol(|symbol| symbol.group_segment_size = 1 << 20);
        run.dispatch(1, |kernel| kernel.lds_size = Some(1 << 20));
    });
    trips((KERNEL_LIMITS, Warning, "LDS is smaller"), &[Json, Rocpd], |run| {
        run.symbol(|symbol| symbol.group_segment_size = 4096);
    });
    trips((KERNEL_LIMITS, Warning, "register count"), WITH_IDS, |run| {
        run.symbol(|symbol| symbol.vgpr_count = Some(4096));
        run.dispatch(1, |kernel| kernel.vgpr_count = Some(4096));
    });
}

#[test]
fn a_kernel_with_no_name() {
    trips((UNNAMED_KERNEL, Warning, "name is empty"), ALL, |run| {
        run.symbol(|it| (it.formatted, it.demangled) = ("".into(), Some("".into())));
        let id = run.first(KERNEL).kernel_id;
        let same = run.events.iter_mut().filter(|event| event.kernel_id == id);
        same.for_each(|kernel| kernel.name = Some("".into()));
    });
}
