//! The rows of the table of PC samples, which holds those of both methods.

use rusqlite::Connection;

use super::Outcome;
use super::cells::Cells;
use super::columns::{Column, Resolver};
use super::schema::Shard;
use crate::model::{Category, DetailValue, Event, FaultKind, Name, PcSample};
use crate::read::{Output, labels};

/// Upstream's branches differ in the table's name, and in those of some columns.
pub(super) const TABLES: [&str; 2] = ["rocpd_gpu_pc_sample", "rocpd_pc_sampling"];
const COLUMNS: &str = "id timestamp pid agent_id dispatch_id correlation_id exec_mask \
    code_object_id code_object_offset wave_issued|wave_issued_instruction \
    inst_type|instruction_type stall_reason wave_count instruction instruction_comment";

/// The database may have the numbers of two enumerations, whose names JSON and CSV have.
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
    table: &'static str,
    resolver: &mut Resolver<'_>,
    output: &mut Output<'_>,
) -> Outcome {
    let short = table.trim_start_matches("rocpd_");
    let spelling = |names: &'static str| names.split('|').find(|name| shard.has(short, name));
    let columns = COLUMNS.split(' ').map(|names| spelling(names).unwrap_or(names));
    let columns = shard.columns(short, "t", &Vec::from_iter(columns));
    let mut query =
        connection.prepare(&format!("SELECT {columns} FROM {} t", shard.table(short)))?;
    let [types, reasons] = [INSTRUCTION_TYPES, STALL_REASONS].map(|(prefix, names)| {
        Vec::from_iter(names.split(' ').map(|name| Name::from(format!("{prefix}_{name}"))))
    });
    let named = |names: &[Name], value: Option<DetailValue>| match value? {
        DetailValue::Number(number) => names.get(number as usize).cloned(),
        DetailValue::Text(name) => Some(name),
    };
    let processes = Vec::from_iter(resolver.info.processes.values().cloned());
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let mut row = Cells::new(row, table, &mut output.faults);
        let mut event = Event { position: row.position, ..Event::new(Category::PcSampleHostTrap) };
        for column in [Column::Time, Column::Process, Column::Agent(|event| &mut event.agent)] {
            resolver.store(column, &mut row, &mut event)?;
        }
        if let (None, [(pid, guid)]) = (event.pid, &processes[..]) {
            (event.pid, event.guid) = (*pid, guid.clone());
        }
        // Outside any dispatch, JSON and CSV have 0 for both.
        (event.dispatch_id, event.correlation) = (Some(row.number()), Some(row.number()));
        let sample = PcSample {
            exec_mask: exec_mask(&mut row),
            code_object_id: row.integer(),
            code_object_offset: row.integer(),
            wave_issued: row.integer().map(|flag| flag != 0),
            instruction_type: named(&types, row.detail(&mut resolver.names)),
            stall_reason: named(&reasons, row.detail(&mut resolver.names)),
            wave_count: row.integer(),
            instruction: row.text().map(|text| resolver.names.intern(&text)),
            comment: row.text().map(|text| resolver.names.intern(&text)),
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
