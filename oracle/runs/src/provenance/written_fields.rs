//! The fields that each writer gives every record, so that the lack of one is a loss.

use rocprof_oracle_formats::{Category, Format, Writer};

use super::Release as R;
use super::dating::has_column;
use crate::evidence::{Field, Field::*, Fields, Source};

/// The code that wrote a source.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Json,
    Rocpd,
    Csv,
    CppCsv,
    PythonCsv,
    Perfetto,
    ConvertedPerfetto,
    Otf2,
}

/// Categories that have the same fields.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Records {
    HipCalls,
    OtherCalls,
    Kernels,
    Copies,
    Allocations,
    ScratchMemory,
    Counters,
    PcSamples,
}

use Layout::*;
use Records::*;

const TABLES: &[Layout] = &[Json, Rocpd];
const CSV: &[Layout] = &[Csv, CppCsv, PythonCsv];
const PERFETTO: &[Layout] = &[Perfetto, ConvertedPerfetto];
const CALLS: &[Records] = &[HipCalls, OtherCalls];
const SLICES: &[Records] = &[HipCalls, OtherCalls, Kernels, Copies];
const TRACED: &[Records] = &[HipCalls, OtherCalls, Kernels, Copies, Allocations, ScratchMemory];
const DISPATCHES: &[Records] = &[Kernels, Counters];
const LAUNCH: &[Field] = &[Name, Agent, Queue, Grid, Workgroup];
const REGISTERS: &[Field] = &[Vgprs, AccumVgprs, Sgprs];

/// From this release on, these writers give these records these fields.
type Written = (R, &'static [Layout], &'static [Records], &'static [Field]);

const WRITTEN: &[Written] = &[
    (R::V6_2, TABLES, TRACED, &[Start, End, Name, Kind, Thread, Correlation, External]),
    (R::V6_2, TABLES, DISPATCHES, LAUNCH),
    (R::V6_2, TABLES, DISPATCHES, &[Thread, Correlation, DispatchId, KernelId, Lds, Scratch]),
    (R::V6_2, TABLES, &[Copies], &[Agent, SourceAgent, Bytes]),
    (R::V6_2, TABLES, &[Allocations], &[Agent, Address, Bytes]),
    (R::V6_2, TABLES, &[ScratchMemory], &[Agent, Queue]),
    (R::V6_2, &[Json], &[ScratchMemory], &[Flags]),
    (R::V6_2, &[Json, Csv], &[PcSamples], &[Start, DispatchId, Correlation, ExecMask]),
    (R::V6_3, TABLES, &[Counters], &[Start, End]),
    (R::V7_0, TABLES, CALLS, &[Ancestor]),
    (R::V7_0, TABLES, &[Kernels, Copies, Allocations], &[Stream]),
    (R::V7_0, TABLES, DISPATCHES, REGISTERS),
    (R::V7_0, &[Json], &[HipCalls], &[Stream]),
    (R::V7_0, &[Rocpd], TRACED, &[Pid]),
    (R::V7_0, &[Rocpd], &[ScratchMemory], &[Bytes]),
    (R::V6_2, CSV, TRACED, &[Start, End, Kind]),
    (R::V6_2, CSV, CALLS, &[Pid, Thread, Correlation]),
    (R::V6_2, CSV, DISPATCHES, LAUNCH),
    (R::V6_2, CSV, DISPATCHES, &[Correlation, Lds]),
    (R::V6_2, CSV, &[Kernels], &[KernelId]),
    (R::V6_2, CSV, &[Copies], &[Name, Agent, SourceAgent, Correlation]),
    (R::V6_2, CSV, &[Allocations], &[Name, Agent, Address, Bytes, Correlation]),
    (R::V6_2, CSV, &[ScratchMemory], &[Name, Agent, Queue, Thread, Flags]),
    (R::V6_2, CSV, &[Counters], &[DispatchId, Pid, Thread, Scratch, Vgprs, Sgprs]),
    (R::V6_2, &[Csv, PythonCsv], &[Kernels], &[Scratch]),
    (R::V6_3, CSV, &[Kernels], &[Thread, DispatchId]),
    (R::V6_3, CSV, &[Counters], &[KernelId, Start, End]),
    (R::V7_0, CSV, &[Kernels, Copies], &[Stream]),
    (R::V7_0, &[Csv, PythonCsv], DISPATCHES, REGISTERS),
    (R::V7_0, &[CppCsv, PythonCsv], SLICES, &[Guid]),
    (R::V7_0, &[CppCsv, PythonCsv], &[Allocations, Counters], &[Guid]),
    (R::V6_2, PERFETTO, SLICES, &[Thread, Correlation]),
    (R::V6_2, PERFETTO, &[Kernels], LAUNCH),
    (R::V6_2, PERFETTO, &[Kernels], &[KernelId]),
    (R::V6_2, PERFETTO, &[Copies], &[Agent, SourceAgent, Bytes]),
    (R::V6_2, &[Perfetto], &[Kernels], &[Lds, Scratch]),
    (R::V6_2, &[Perfetto], SLICES, &[KindId]),
    (R::V6_2, &[Perfetto], &[HipCalls, OtherCalls, Copies], &[OperationId]),
    (R::V7_0, PERFETTO, CALLS, &[Ancestor]),
    (R::V7_0, PERFETTO, &[Kernels, Copies], &[Stream]),
    (R::V7_0, &[ConvertedPerfetto], SLICES, &[Kind]),
    (R::V6_2, &[Otf2], SLICES, &[Thread]),
    (R::V6_2, &[Otf2], &[Kernels, Copies], &[Agent]),
];

/// The fields that every record of `category` in `source` must have.
pub(crate) fn written_fields(source: &Source, category: &Category) -> Fields {
    let (Some(layout), Some(records)) = (layout_of(source), records_of(category)) else { return 0 };
    let applying = WRITTEN.iter().filter(|(since, layouts, categories, _)| {
        source.releases.is_surely_from(*since)
            && layouts.contains(&layout)
            && categories.contains(&records)
    });
    let written = applying.fold(0, |written, (.., fields)| written | Field::mask(fields));
    // A converted file with none of these is not of the known layout, and need not have sizes.
    let launch = ["agent_type", "grid_size", "workgroup_size"];
    let is_brief = layout == ConvertedPerfetto && !launch.iter().any(|it| has_column(source, it));
    if is_brief { written & !Field::mask(&[Grid, Workgroup]) } else { written }
}

/// Whether the category is a trace or counters, of which files by rocprofv3 have been seen.
pub(super) fn has_known_fields(category: &Category) -> bool {
    records_of(category).is_some_and(|records| records != PcSamples)
}

/// `None` for our own conversions, which have only the fields that their origin had.
fn layout_of(source: &Source) -> Option<Layout> {
    Some(match (source.format, source.writer) {
        _ if source.is_ours() => return None,
        (Format::Json, _) => Json,
        (Format::Rocpd, _) => Rocpd,
        (Format::Csv, Writer::Direct) => Csv,
        (Format::Csv, Writer::ConvertedCpp) => CppCsv,
        (Format::Csv, Writer::ConvertedPython) => PythonCsv,
        (Format::Perfetto, Writer::Direct) => Perfetto,
        (Format::Perfetto, _) => ConvertedPerfetto,
        (Format::Otf2, _) => Otf2,
        _ => return None,
    })
}

/// `None` for the categories of which no file by rocprofv3 has been seen.
fn records_of(category: &Category) -> Option<Records> {
    Some(match category {
        Category::HipApi => HipCalls,
        Category::HsaApi
        | Category::MarkerApi
        | Category::RcclApi
        | Category::RocdecodeApi
        | Category::RocjpegApi => OtherCalls,
        Category::KernelDispatch => Kernels,
        Category::MemoryCopy => Copies,
        Category::MemoryAllocation => Allocations,
        Category::ScratchMemory => ScratchMemory,
        Category::CounterCollection => Counters,
        Category::PcSampleHostTrap | Category::PcSampleStochastic => PcSamples,
        _ => return None,
    })
}
