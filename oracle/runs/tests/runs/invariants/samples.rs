//! PC samples.

use rocprof_oracle_findings::Finding;
use rocprof_oracle_findings::Severity::{Error, Warning};
use rocprof_oracle_formats::Category::{PcSampleHostTrap, PcSampleStochastic};
use rocprof_oracle_formats::Format::{self, Csv, Json};
use rocprof_oracle_formats::{Arbiter, Event};
use rocprof_oracle_invariants::rules::*;
use rocprof_oracle_testkit::files_under;
use serde_json::json;

use super::{Draft, KERNEL, SECOND, has, invariants_of, trips};
use crate::lab::{Verdict, run_sql};

const SAMPLED: &[Format] = &[Json, Csv];
/// Only JSON has the arbiter and the wave's place.
const JSON: &[Format] = &[Json];

fn without_instruction(event: &mut Event) {
    let sample = event.pc_sample.as_mut().unwrap();
    (sample.instruction, sample.comment, sample.code_object_id) = (None, None, Some(0));
}

fn outside_any_dispatch(event: &mut Event) {
    (event.dispatch_id, event.correlation) = (Some(0), Some(0));
}

#[test]
fn a_sample_that_is_half_written() {
    trips((TORN_SAMPLE, Error, "only one of"), SAMPLED, |run| {
        run.first(PcSampleHostTrap).correlation = Some(0);
    });
    trips((TORN_SAMPLE, Error, "no instruction"), SAMPLED, |run| {
        without_instruction(run.first(PcSampleHostTrap));
    });
    trips((TORN_SAMPLE, Warning, "no dispatch"), SAMPLED, |run| {
        outside_any_dispatch(run.first(PcSampleHostTrap));
    });
    trips((TORN_SAMPLE, Warning, "only one of"), SAMPLED, |run| {
        let sound = run.first(PcSampleHostTrap).clone();
        run.events.extend(std::iter::repeat_n(sound, 1000));
        run.first(PcSampleHostTrap).correlation = Some(0);
    });
}

#[test]
fn a_few_blank_samples_are_lawful_and_most_are_not() {
    let blank = |event: &mut Event| {
        without_instruction(event);
        outside_any_dispatch(event);
    };
    let idle = |event: &mut Event| event.pc_sample.as_mut().unwrap().exec_mask = Some(0);
    for (edit, words) in [(&blank as &dyn Fn(&mut Event), "no dispatch"), (&idle, "no lane")] {
        trips((BLANK_SAMPLES, Warning, words), SAMPLED, |run| {
            [PcSampleHostTrap, PcSampleStochastic].into_iter().for_each(|it| run.each(it, edit));
        });
        let mut run = Draft::lawful();
        edit(run.first(PcSampleHostTrap));
        run.assert_lawful(SAMPLED);
    }
}

#[test]
fn a_wave_that_the_gpu_has_no_place_for() {
    let beyond = |severity, words| (SAMPLE_HARDWARE, severity, words);
    trips(beyond(Error, "SIMD"), JSON, |run| run.sample().simd = Some(4));
    trips(beyond(Error, "wave slot"), JSON, |run| run.sample().wave_slot = Some(8));
    trips(beyond(Warning, "chiplet"), JSON, |run| run.sample().chiplet = Some(8));
    trips(beyond(Error, "wave count"), SAMPLED, |run| run.sample().wave_count = Some(33));
    trips(beyond(Warning, "wave count is 0"), SAMPLED, |run| run.sample().wave_count = Some(0));
    trips(beyond(Warning, "exec mask"), SAMPLED, |run| {
        run.set_on_gpus("wave_front_size", json!(32));
        run.sample().exec_mask = Some(u64::MAX);
    });
    let mut run = Draft::lawful();
    let sample = run.sample();
    (sample.simd, sample.wave_slot, sample.chiplet) = (Some(3), Some(7), Some(7));
    (sample.wave_count, sample.workgroup, sample.wave_in_group) = (Some(32), Some([0; 3]), Some(3));
    run.assert_lawful(JSON);
}

#[test]
fn a_sample_against_its_kernel() {
    let other = |words| (SAMPLE_KERNEL, Warning, words);
    trips(other("has no kernel"), SAMPLED, |run| run.first(PcSampleHostTrap).dispatch_id = Some(9));
    trips(other("correlation id"), SAMPLED, |run| {
        run.first(PcSampleHostTrap).correlation = Some(999);
    });
    trips(other("a time is outside"), SAMPLED, |run| {
        let late = run.first(KERNEL).end.map(|end| end + SECOND);
        let sample = run.first(PcSampleHostTrap);
        (sample.start, sample.end) = (late, late);
    });
    trips(other("outside the kernel's grid"), JSON, |run| run.sample().workgroup = Some([0, 0, 1]));
}

/// Puts the first stochastic sample at `instruction`. `state` is the type that it is issued with,
/// or `!` and why it stalls. `pipes` are those that issue, and those that stall.
fn at(gpu: &str, instruction: &str, state: &str, pipes: [&[&str]; 2]) -> impl Fn(&mut Draft) {
    let bits = |names: &[&str]| {
        let bit = |name| Arbiter::PIPES.iter().position(|pipe| pipe == name).unwrap();
        names.iter().map(|name| 1 << bit(name)).sum()
    };
    let mut arbiter = Arbiter::default();
    (arbiter.issued, arbiter.stalled) = (bits(pipes[0]), bits(pipes[1]));
    let (kind, stall) = state.strip_prefix('!').map_or((state, "NONE"), |it| ("NO_INST", it));
    move |run| {
        for agent in &mut run.process.agents[1..] {
            agent.name = gpu.to_owned();
            agent.properties.remove("gfx_target_version");
        }
        let (sample, prefix) = (run.sample(), "ROCPROFILER_PC_SAMPLING_INSTRUCTION");
        (sample.instruction, sample.arbiter) = (Some(instruction.into()), Some(arbiter));
        sample.wave_issued = Some(stall == "NONE");
        sample.instruction_type = Some(format!("{prefix}_TYPE_{kind}").into());
        sample.stall_reason = Some(format!("{prefix}_NOT_ISSUED_REASON_{stall}").into());
    }
}

const IDLE: [&[&str]; 2] = [&[], &[]];

#[test]
fn states_that_the_hardware_gives_are_lawful() {
    for (gpu, instruction, state, pipes) in [
        ("gfx942", "v_add_f32 v0, v1, v2", "VALU", [&["valu", "lds"][..], &["lds"]]),
        ("gfx942", "v_add_f32 v0, v1, v2", "!ARBITER_WIN_EX_STALL", [&["valu"], &[]]),
        ("gfx942", "global_load_dword v1", "!ARBITER_NOT_WIN", IDLE),
        ("gfx942", "s_cbranch_scc1 3", "BRANCH_NOT_TAKEN", [&["misc"], &[]]),
        ("gfx942", "s_barrier", "!BARRIER_WAIT", IDLE),
        ("gfx942", "s_setprio 1", "!INTERNAL_INSTRUCTION", IDLE),
        ("gfx1250", "global_load_b32 v1", "TEX", [&["vmem_tex"], &["valu"]]),
        ("gfx1250", "s_wakeup", "NO_INST", [&["brmsg"], &[]]),
        ("gfx1250", "s_mov_b32 s0, 0", "!ARBITER_NOT_WIN", [&[], &["scalar"]]),
        ("gfx1250", "s_wait_loadcnt 0x0", "!WAITCNT", IDLE),
    ] {
        let mut run = Draft::lawful();
        at(gpu, instruction, state, pipes)(&mut run);
        assert_eq!(run.findings(JSON), [], "{instruction} {state}");
    }
}

#[test]
fn a_type_or_stall_reason_that_is_another_instructions() {
    let kind = |severity| (SAMPLE_STATE, severity, "the issued type");
    trips(kind(Error), SAMPLED, at("gfx942", "v_add_f32 v0, v1, v2", "SCALAR", IDLE));
    trips(kind(Error), SAMPLED, at("gfx942", "s_waitcnt vmcnt(0)", "SCALAR", IDLE));
    trips(kind(Error), SAMPLED, at("gfx942", "s_branch 3", "BRANCH_NOT_TAKEN", IDLE));
    trips(kind(Error), SAMPLED, at("gfx942", "global_load_dword v1", "TEX", IDLE));
    trips(kind(Warning), SAMPLED, at("gfx1250", "s_delay_alu 1", "VALU", IDLE));
    let stall = (SAMPLE_STATE, Warning, "the stall reason");
    trips(stall, SAMPLED, at("gfx942", "v_add_f32 v0, v1, v2", "!WAITCNT", IDLE));
    trips(stall, SAMPLED, at("gfx942", "s_nop 0", "!ARBITER_NOT_WIN", IDLE));
    trips(stall, SAMPLED, at("gfx1250", "s_wait_loadcnt 0x0", "!BARRIER_WAIT", IDLE));
}

#[test]
fn an_arbiter_that_contradicts_itself_or_the_wave() {
    for (gpu, state, pipes) in [
        ("gfx942", "LDS", IDLE),
        ("gfx942", "LDS", [&["lds"], &["lds"]]),
        ("gfx942", "LDS", [&["lds"], &["valu"]]),
        ("gfx942", "LDS", [&["lds", "brmsg"], &[]]),
        ("gfx942", "LDS", [&["lds", "exp"], &["exp"]]),
        ("gfx942", "!ARBITER_NOT_WIN", IDLE),
        ("gfx942", "!ARBITER_WIN_EX_STALL", [&["lds"], &[]]),
        ("gfx1250", "LDS", [&["lds", "valu"], &["valu"]]),
        ("gfx1250", "!ARBITER_NOT_WIN", IDLE),
    ] {
        trips(
            (SAMPLE_STATE, Warning, "the arbiter"),
            JSON,
            at(gpu, "ds_read_b32 v0", state, pipes),
        );
    }
}

/// The findings about a database with one stochastic sample of its first kernel, after `edit`.
fn in_a_database(edit: &str) -> Vec<Finding> {
    let mut run = Draft::lawful();
    let kernel = run.first(KERNEL).clone();
    let (time, correlation) = (kernel.start.unwrap(), kernel.correlation.unwrap());
    let folder = run.write(&[Format::Rocpd]);
    let statements = format!(
        "CREATE TABLE rocpd_gpu_pc_sample@ (id INTEGER PRIMARY KEY, timestamp, dispatch_id,
             correlation_id, exec_mask, code_object_id, wave_issued, inst_type, wave_count);
         INSERT INTO rocpd_gpu_pc_sample@ VALUES (1, {time}, 1, {correlation}, 255, 1, 1, 1, 8);
         UPDATE rocpd_gpu_pc_sample@ SET {edit}"
    );
    run_sql(&files_under(folder.path(), ".db")[0], &statements);
    invariants_of(Verdict::of(folder.path()))
}

#[test]
fn the_samples_of_a_database() {
    assert_eq!(in_a_database("id = 1"), []);
    for (edit, expected) in [
        ("correlation_id = 0", (TORN_SAMPLE, Error, "only one of")),
        ("code_object_id = 0", (TORN_SAMPLE, Error, "no instruction")),
        ("exec_mask = 0", (BLANK_SAMPLES, Warning, "no lane")),
        ("wave_count = 33", (SAMPLE_HARDWARE, Error, "wave count")),
        ("inst_type = 15", (SAMPLE_STATE, Error, "the issued type")),
        ("dispatch_id = 9", (SAMPLE_KERNEL, Warning, "has no kernel")),
    ] {
        assert!(has(&in_a_database(edit), &expected), "{edit}: {:#?}", in_a_database(edit));
    }
}
