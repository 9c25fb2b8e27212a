//! Perfetto's flow arrows.

use rocprof_oracle_formats::Format;
use rocprof_oracle_runs::rules;

use crate::lab::{Lab, plain_sample};
use crate::protobuf::edit_slices;

fn lab() -> Lab {
    Lab::of(plain_sample(), &[Format::Perfetto])
}

#[test]
fn a_flow_that_joins_unrelated_calls_fails() {
    let lab = lab();
    edit_slices(&lab, "rccl_api", |_, slice| slice.set_flow(Some(7)));
    lab.verdict().assert_trips(&rules::FLOW, &["to unrelated ones", "rccl_api"]);
}

#[test]
fn a_kernel_outside_the_flow_of_its_launch_fails() {
    let lab = lab();
    edit_slices(&lab, "kernel_dispatch", |index, slice| slice.set_flow(Some(index as u64)));
    lab.verdict().assert_trips(&rules::FLOW, &["out of the flow", "hip_api", "kernel_dispatch"]);
}

#[test]
fn one_slice_without_a_flow_warns_and_a_whole_category_fails() {
    let lab = lab();
    edit_slices(&lab, "hip_api", |index, slice| {
        if index == 1 {
            slice.set_flow(None);
        }
    });
    lab.verdict().assert_passes();
    lab.verdict().assert_trips(&rules::MISSING_FLOW, &["1 hip_api slice"]);
    edit_slices(&lab, "hip_api", |_, slice| slice.set_flow(None));
    lab.verdict().assert_trips(&rules::FLOW, &["no flow on"]);
}
