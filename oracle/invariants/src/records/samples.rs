//! PC samples, one at a time.

use rocprof_oracle_formats::{Format, PcSample};

use super::Record;
use super::instructions::{self, Classes};
use crate::agents::Family;
use crate::rules::{BLANK_SAMPLES, SAMPLE_HARDWARE, TORN_SAMPLE};
use crate::violations::Defect;

/// A compute unit of gfx9, and a workgroup processor after it, has 4.
const SIMDS: u64 = 4;

pub(super) fn check(record: &mut Record, classes: &mut Classes) {
    let Some(sample) = record.event.pc_sample.as_deref() else { return };
    check_whole(record, sample);
    check_hardware(record, sample);
    instructions::check(record, sample, classes);
}

/// A sample of one of the runtime's own kernels has no ids and no instruction. Others have all.
fn check_whole(record: &mut Record, sample: &PcSample) {
    let (correlation, dispatch) = (record.event.correlation, record.event.dispatch_id);
    let has_instruction = match (sample.instruction.as_deref(), sample.code_object_id) {
        // rocpd has only the program counter.
        (None, object) if record.format == Format::Rocpd => object.map(|id| id != 0),
        (text, object) => Some(text.is_some_and(|text| !text.is_empty()) && object != Some(0)),
    };
    let [has_correlation, has_dispatch] = [correlation, dispatch].map(|id| id.map(|id| id != 0));
    let torn = |what| Defect::new(&TORN_SAMPLE, what).warning_if_rare();
    let defect = match (has_correlation.or(has_dispatch), has_instruction) {
        _ if has_correlation.zip(has_dispatch).is_some_and(|(one, other)| one != other) => {
            Some(torn("only one of the dispatch id and correlation id is set"))
        }
        (Some(true), Some(false)) => Some(torn("a dispatch has no instruction")),
        // A kernel that began before profiling did has code, and no ids.
        (Some(false), Some(true)) => Some(torn("an instruction has no dispatch").warning()),
        (Some(false), _) => {
            Some(Defect::new(&BLANK_SAMPLES, "there is no dispatch").only_if_most())
        }
        _ => None,
    };
    if let Some(defect) = defect {
        let [correlation, dispatch] = [correlation, dispatch].map(|id| id.unwrap_or(0));
        record
            .add(defect, format_args!("has dispatch id {dispatch}, correlation id {correlation}"));
    } else if sample.exec_mask == Some(0) {
        let defect = Defect::new(&BLANK_SAMPLES, "no lane is active").only_if_most();
        record.add(defect, "has the exec mask 0");
    }
}

fn check_hardware(record: &mut Record, sample: &PcSample) {
    let (agents, beyond) = (&record.tables.agents, |what| Defect::new(&SAMPLE_HARDWARE, what));
    let gpu = &agents.any_gpu;
    // After gfx9, a workgroup processor is two compute units.
    let units = if agents.family == Some(Family::Gfx9) { 1 } else { 2 };
    let waves = gpu.waves_per_cu.map(|waves| waves.saturating_mul(units));
    let numbers = [
        (sample.simd, Some(SIMDS - 1), beyond("the SIMD is beyond the GPU's")),
        (
            sample.wave_slot,
            gpu.waves_per_simd.map(|slots| slots - 1),
            beyond("the wave slot is beyond the GPU's"),
        ),
        (sample.wave_count, waves, beyond("the wave count is beyond the GPU's")),
        // A partition of a GPU may report the chiplet's place in the whole.
        (
            sample.chiplet,
            gpu.chiplets.map(|chiplets| chiplets - 1),
            beyond("the chiplet is beyond the GPU's").warning(),
        ),
    ];
    for (number, highest, defect) in numbers {
        if let Some((number, highest)) = number.zip(highest).filter(|(it, highest)| it > highest) {
            record.add(defect, format_args!("has {number}, and the highest is {highest}"));
        }
    }
    if sample.wave_count == Some(0) {
        record.add(beyond("the wave count is 0").warning(), "does not count its own wave");
    }
    // A GPU with waves of 32 can run a kernel that was built for waves of 64.
    if let (Some(32), Some(mask @ 0x1_0000_0000..)) = (gpu.wave_size, sample.exec_mask) {
        let defect = beyond("the exec mask is wider than the GPU's waves").warning();
        record.add(defect, format_args!("has the mask {mask:#x}, and waves have 32 lanes"));
    }
}
