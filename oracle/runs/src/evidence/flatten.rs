//! Turning an event into a row.

use rocprof_oracle_formats::{Category, CounterValue, Event, Extent, Name};

use super::agent::pack_agent;
use super::dictionary::{Pool, Texts};
use super::field::Field as F;
use super::row::Row;
use crate::differences::instances;

/// A marker is called by its text, even an empty one.
pub(crate) fn name_of(event: &Event) -> Option<&Name> {
    let sample_name = || event.kind.as_ref().filter(|_| event.instant);
    event.text.as_ref().or(event.name.as_ref()).or_else(sample_name)
}

pub(crate) fn rename_of(event: &Event) -> Option<&Name> {
    event.rename.as_ref().filter(|rename| !rename.is_empty())
}

/// Fills `row` with all but the counters. Its texts are codes of `texts`.
pub(super) fn flatten(event: &Event, texts: &mut Texts, row: &mut Row) {
    row.held = 0;
    // Some writers give a marker's text as its operation.
    let (names, operations) = match event.category {
        Category::MarkerApi => (Pool::FreeText, Pool::FreeText),
        Category::KernelDispatch | Category::CounterCollection => (Pool::Kernels, Pool::Vocabulary),
        _ if event.text.is_some() => (Pool::FreeText, Pool::Vocabulary),
        _ => (Pool::Vocabulary, Pool::Vocabulary),
    };
    let mut code = |text: Option<&Name>, pool| text.map(|text| texts.code(text, pool));
    row.set(F::Name, code(name_of(event), names));
    row.set(F::Kind, code(event.kind.as_ref(), Pool::Vocabulary));
    row.set(F::Operation, code(event.operation.as_ref(), operations));
    row.set(F::Guid, code(event.guid.as_ref(), Pool::Vocabulary));
    row.set(F::Start, event.start);
    row.set(F::End, event.end);
    row.set(F::KindId, event.kind_id.map(u64::from));
    row.set(F::OperationId, event.operation_id.map(u64::from));
    row.set(F::Pid, event.pid);
    row.set(F::Thread, event.thread);
    row.set(F::Correlation, event.correlation);
    row.set(F::External, event.external_correlation);
    row.set(F::Ancestor, event.ancestor);
    row.set(F::Stream, event.stream);
    if !event.category.is_api() {
        flatten_work(event, row);
        flatten_kernel(event, texts, row);
        flatten_pc_sample(event, texts, row);
    }
}

fn flatten_work(event: &Event, row: &mut Row) {
    row.set(F::Agent, event.agent.map(pack_agent));
    row.set(F::SourceAgent, event.source_agent.map(pack_agent));
    row.set(F::Queue, event.queue);
    row.set(F::Bytes, event.bytes);
    row.set(F::Address, event.address);
    row.set(F::SourceAddress, event.source_address);
    row.set(F::Flags, event.flags);
    row.set(F::IsScratch, (event.category == Category::ScratchMemory).then_some(1));
}

fn flatten_kernel(event: &Event, texts: &mut Texts, row: &mut Row) {
    row.set(F::DispatchId, event.dispatch_id);
    row.set(F::KernelId, event.kernel_id);
    row.set(F::Lds, event.lds_size);
    row.set(F::Scratch, event.scratch_size);
    row.set(F::Vgprs, event.vgpr_count);
    row.set(F::AccumVgprs, event.accum_vgpr_count);
    row.set(F::Sgprs, event.sgpr_count);
    set_extent(row, event.grid, F::Grid, [F::GridX, F::GridY, F::GridZ]);
    set_extent(row, event.workgroup, F::Workgroup, [F::WorkgroupX, F::WorkgroupY, F::WorkgroupZ]);
    let Some(symbol) = &event.symbol else { return };
    row.set(F::Rename, rename_of(event).map(|rename| texts.code(rename, Pool::FreeText)));
    row.set(F::Shown, row.get(F::Rename).or(row.get(F::Name)));
    let mut code = |text: Option<&Name>| {
        Some(texts.code(text.filter(|text| !text.is_empty())?, Pool::Kernels))
    };
    row.set(F::Mangled, code(Some(&symbol.mangled)));
    row.set(F::Demangled, code(symbol.demangled.as_ref()));
    row.set(F::CodeObject, symbol.code_object_id);
    row.set(F::Descriptor, symbol.kernel_object);
    row.set(F::ArgumentBytes, symbol.kernarg_segment_size);
    row.set(F::ArgumentAlignment, symbol.kernarg_segment_alignment);
    row.set(F::StaticLds, symbol.group_segment_size);
    row.set(F::StaticScratch, symbol.private_segment_size);
}

fn set_extent(row: &mut Row, extent: Option<Extent>, product: F, axes: [F; 3]) {
    row.set(product, extent.map(Extent::product));
    if let Some(Extent::Axes(sizes)) = extent {
        axes.into_iter().zip(sizes).for_each(|(axis, size)| row.set(axis, size));
    }
}

fn flatten_pc_sample(event: &Event, texts: &mut Texts, row: &mut Row) {
    let Some(sample) = &event.pc_sample else { return };
    let mut code = |text: &Option<Name>| text.as_ref().map(|text| texts.code(text, Pool::FreeText));
    row.set(F::Instruction, code(&sample.instruction));
    row.set(F::Comment, code(&sample.comment));
    row.set(F::InstructionType, code(&sample.instruction_type));
    row.set(F::StallReason, code(&sample.stall_reason));
    row.set(F::CodeObject, sample.code_object_id);
    row.set(F::PcOffset, sample.code_object_offset);
    row.set(F::ExecMask, sample.exec_mask);
    row.set(F::Issued, sample.wave_issued.map(u64::from));
    row.set(F::WaveCount, sample.wave_count);
}

/// One counter of a dispatch, over all its hardware instances.
pub(super) struct CounterSum<'a> {
    pub(super) name: &'a Name,
    pub(super) value: f64,
    pub(super) instances: u64,
    pub(super) digest: u64,
}

pub(super) fn sum_counters(values: &[CounterValue]) -> Vec<CounterSum<'_>> {
    let mut values: Vec<_> = values.iter().collect();
    values.sort_by_key(|value| value.name.digest());
    let sums = values.chunk_by(|one, other| one.name == other.name).map(|same| CounterSum {
        name: &same[0].name,
        value: same.iter().fold(0.0, |sum, one| sum + one.value),
        instances: same.len() as u64,
        digest: instances::digest(same.iter().map(|one| one.value)),
    });
    sums.collect()
}
