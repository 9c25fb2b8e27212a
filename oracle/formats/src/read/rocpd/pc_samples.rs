//! The rows of `rocpd_gpu_pc_sample`, which holds the samples of both methods.

use rusqlite::Connection;

use super::Outcome;
use super::cells::Cells;
use super::columns::{Column, Resolver};
use super::schema::Shard;
use crate::model::{Category, Event, FaultKind, Name, PcSample};
use crate::read::{Output, labels};

pub(super) const TABLE: &str = "gpu_pc_sample";
const COLUMNS: &str = "id timestamp pid agent_id dispatch_id correlation_id exec_mask \
    code_object_id code_object_offset wave_issued inst_type stall_reason wave_count";

/// The database has the numbers of two enumerations, whose names JSON and CSV have.
const INSTRUCTION_TYPES: (&str, &str) = (
    "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE",
    "NONE VALU MATRIX SCALAR TEX LDS LDS_DIRECT FLAT EXPORT MESSAGE BARRIER BRANCH_NOT_TAKEN \
     BRANCH_TAKEN JUMP OTHER NO_INST DUAL_VALU",
);
const STALL_REASONS: (&str, &str) = (
    "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON",
    "NONE NO_INSTRUCTION_AVAILABLE ALU_DEPENDENCY WAITCNT INTERNAL_INSTRUCTION BARRIER_WAIT \
     ARBITER_NOT_WIN ARBITER_WIN_EX_STALL OTHER_WAIT SLEEP_WAIT",
);

pub(super) fn read(
    connection: &Connection,
    shard: &Shard,
    resolver: &mut Resolver<'_>,
    output: &mut Output<'_>,
) -> Outcome {
    let columns = shard.columns(TABLE, "t", &Vec::from_iter(COLUMNS.split(' ')));
    let mut query =
        connection.prepare(&format!("SELECT {columns} FROM {} t", shard.table(TABLE)))?;
    let [types, reasons] = [INSTRUCTION_TYPES, STALL_REASONS].map(|(prefix, names)| {
        Vec::from_iter(names.split(' ').map(|name| Name::from(format!("{prefix}_{name}"))))
    });
    let named = |names: &[Name], number: Option<u64>| names.get(number? as usize).cloned();
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let mut row = Cells::new(row, "rocpd_gpu_pc_sample", &mut output.faults);
        let mut event = Event { position: row.position, ..Event::new(Category::PcSampleHostTrap) };
        for column in [Column::Time, Column::Process, Column::Agent(|event| &mut event.agent)] {
            resolver.store(column, &mut row, &mut event)?;
        }
        // Outside any dispatch, JSON and CSV have 0 for both.
        (event.dispatch_id, event.correlation) = (Some(row.number()), Some(row.number()));
        let sample = PcSample {
            exec_mask: exec_mask(&mut row),
            code_object_id: row.integer(),
            code_object_offset: row.integer(),
            wave_issued: row.integer().map(|flag| flag != 0),
            instruction_type: named(&types, row.integer()),
            stall_reason: named(&reasons, row.integer()),
            wave_count: row.integer(),
            ..PcSample::default()
        };
        if sample.wave_issued.is_some() {
            event.category = Category::PcSampleStochastic;
        }
        (event.instant, event.pc_sample) = (false, Some(Box::new(sample)));
        output.event(&event)?;
    }
    Ok(())
}

/// Some revisions store the mask as text, and some as a signed integer.
fn exec_mask(row: &mut Cells<'_>) -> Option<u64> {
    let text = row.text()?;
    let mask = labels::address(&text).or_else(|| text.parse().ok().map(i64::cast_unsigned));
    if mask.is_none() {
        row.faults.add(FaultKind::BadValue, row.position, "exec_mask is not a number");
    }
    mask
}
