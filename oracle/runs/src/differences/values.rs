//! Why a field may have different values in two formats.

use rocprof_oracle_formats::{AgentKind, AgentRef, Category, Format, Writer};

use super::{Difference, SINCE_7_0, best_for, instances};
use crate::evidence::{
    Evidence, Field as F, Fields, Row, Source, UNKNOWN_TEXT, canonical_agent, first_value,
    unpack_agent,
};
use crate::provenance::{Release, Releases};
use crate::rules;
use crate::text::{bare_kernel_name, releases_memory, without_descriptor_suffix};

const LDS_BLOCK_BYTES: u64 = 512;
/// What adding a few thousand doubles in another order can change.
const SUMMATION_ERROR: f64 = 1e-13;

/// One differing field: does `row` have what its writer is known to make of the value in `truth`?
pub(crate) struct Case<'a> {
    pub(crate) evidence: &'a Evidence,
    pub(crate) category: &'a Category,
    /// The rows of all formats.
    pub(crate) record: &'a [Row],
    pub(crate) field: F,
    pub(crate) row: &'a Row,
    pub(crate) truth: &'a Row,
}

pub(crate) struct ValueDifference {
    pub(crate) difference: Difference,
    fields: Fields,
    explains: fn(&Case) -> bool,
}

impl Case<'_> {
    pub(crate) fn explanation(&self) -> Option<&'static Difference> {
        let entries = VALUES.iter().filter(|entry| entry.fields & self.field.bit() != 0);
        let explaining = entries.filter(|entry| (entry.explains)(self));
        best_for(self.source(), explaining.map(|entry| &entry.difference))
    }

    fn source(&self) -> &Source {
        &self.evidence.sources[self.row.source]
    }

    fn value(&self) -> u64 {
        self.row.values[self.field as usize]
    }

    fn true_value(&self) -> u64 {
        self.truth.values[self.field as usize]
    }

    fn text(&self) -> &str {
        self.evidence.text(self.value())
    }

    fn true_text(&self) -> &str {
        self.evidence.text(self.true_value())
    }

    fn equals_own(&self, field: F) -> bool {
        self.row.get(field) == Some(self.value())
    }

    fn equals_true(&self, field: F) -> bool {
        self.truth.get(field) == Some(self.value())
    }

    /// Whether no format has `field`, so that only a weaker test is left.
    fn nobody_has(&self, field: F) -> bool {
        first_value(self.record, field).is_none()
    }

    fn is_about_a_kernel(&self) -> bool {
        matches!(
            self.category,
            Category::KernelDispatch | Category::CounterCollection | Category::SpmCounterCollection
        )
    }

    fn is_converted(&self, format: Format) -> bool {
        self.source().format == format && self.source().is_converted()
    }

    fn is_a_free(&self) -> bool {
        matches!(self.category, Category::MemoryAllocation | Category::ScratchMemory)
            && self.row.get(F::Name).is_some_and(|name| releases_memory(self.evidence.text(name)))
    }
}

macro_rules! table {
    ($($kind:ident $name:literal $(in $releases:expr,)? $reason:literal $(, $rule:path)?;
        [$($field:ident),+] $explains:expr;)*) => {
        pub(crate) static VALUES: &[ValueDifference] = &[$(ValueDifference {
            difference: Difference::$kind($name, $reason $(, &$rule)?)$(.only_in($releases))?,
            fields: F::mask(&[$(F::$field),+]),
            explains: $explains,
        }),*];
    };
}

/// The converters that were mended before they learnt of HIP graphs.
const BEFORE_GRAPHS: Releases = Releases::between(Release::V7_0, Release::V7_12);

table! {
    intended "agent-labels"
        "an agent is named by its node, its relative index, or its index among its type";
        [Agent, SourceAgent] names_the_same_agent;
    defect "scratch-free-agent" in BEFORE_GRAPHS,
        "rocpd convert prints the missing agent of a scratch free as agent 0",
        rules::UPSTREAM_SCRATCH_AGENT;
        [Agent] puts_a_scratch_free_on_agent_zero;
    defect "scratch-free-by-address" in SINCE_7_0,
        "rocpd gives every scratch free the agent of the first scratch allocation",
        rules::UPSTREAM_SCRATCH_AGENT;
        [Agent] puts_a_scratch_free_on_the_first_agent;
    intended "free-agent"
        "a free has no agent, agent 0 in ROCm 6, or in some databases the one that allocated";
        [Agent] has_no_true_agent_for_a_free;
    intended "ancestor-of-work" in SINCE_7_0,
        "rocpd gives kernels, copies and other GPU work their own correlation id as ancestor";
        [Ancestor] repeats_its_correlation_id;
    intended "demangled-kernel-name"
        "direct Perfetto shows the demangled symbol, whatever the options";
        [Name] shows_the_demangled_symbol;
    intended "renamed-kernel" in Releases::since(Release::V6_3),
        "with --kernel-rename, CSV, OTF2 and converted Perfetto show the text of the enclosing range";
        [Name] |case| case.is_about_a_kernel() && !case.row.has(F::StaticLds) && case.equals_true(F::Rename);
    defect "empty-kernel-name" in SINCE_7_0,
        "rocpd convert --kernel-rename leaves kernels outside any range without a name",
        rules::UPSTREAM_EMPTY_KERNEL_NAME;
        [Name] lost_its_name_to_renaming;
    defect "marker-by-operation" in SINCE_7_0,
        "converted OTF2, and the Python converter's CSV, name a range by its operation and lose its text",
        rules::UPSTREAM_LOST_NAME;
        [Name] names_a_marker_by_operation;
    defect "sample-name" in SINCE_7_0,
        "rocpd, and what is converted from it, names a zero-length call by its kind and loses its function",
        rules::UPSTREAM_LOST_NAME;
        [Name, Operation] names_a_sample_by_kind;
    intended "empty-marker-text" in SINCE_7_0,
        "rocpd stores no text for a marker whose text is empty, and shows its operation";
        [Name] replaces_empty_text;
    intended "text-as-operation" in SINCE_7_0,
        "converted Perfetto, and later databases, give a marker's text as its operation";
        [Operation] |case| {
            *case.category == Category::MarkerApi && case.source().is_from_database() && case.equals_own(F::Name)
        };
    intended "allocation-names" in SINCE_7_0,
        "each converter spells memory operations in its own way";
        [Name, Operation, Kind] respells_a_memory_operation;
    defect "allocation-level-lost" in BEFORE_GRAPHS,
        "converted CSV names virtual and scratch memory as ordinary allocations",
        rules::UPSTREAM_LOST_NAME;
        [Name, Operation] drops_the_level_of_memory;
    intended "graph-executions" in Releases::since(Release::V7_13),
        "the converters have names of their own for the launch of a HIP graph";
        [Name, Operation, Kind] |case| {
            *case.category == Category::HipGraph
                && case.source().is_converted()
                && matches!(
                    (case.field, case.text()),
                    (F::Name, "[Graph Execution]") | (F::Operation, "hipGraphLaunch") | (F::Kind, "Graph Launch")
                )
        };
    intended "kfd-prefix" in Releases::since(Release::V7_13),
        "an operation of KFD is spelt with or without ROCPROFILER_ in front";
        [Name, Operation] |case| {
            *case.category == Category::Kfd && case.text().strip_prefix("ROCPROFILER_") == Some(case.true_text())
        };
    intended "rounded-lds"
        "direct CSV has the symbol's LDS size rounded up to 512 bytes, not the dispatch's";
        [Lds] rounds_the_static_lds;
    defect "wrapped-size"
        "direct Perfetto and counter CSV multiply grid and workgroup sizes in 32 bits",
        rules::UPSTREAM_WRAPPED_SIZE;
        [Grid, Workgroup] wraps_the_product;
    intended "counter-sum"
        "counter instances are added in different orders, and direct CSV rounds the sum";
        [Value] has_the_same_sum;
    intended "counter-last-bits" in SINCE_7_0,
        "SQLite may misread the last 12 bits of a counter instance's value";
        [InstanceDigest] |case| {
            case.source().format == Format::Rocpd && instances::are_close(case.value(), case.true_value())
        };
    defect "whole-counters" in Releases::until(Release::V6_2),
        "the counter CSV drops the fraction of each instance's value",
        rules::UPSTREAM_WHOLE_COUNTERS;
        [Value] drops_fractions;
    intended "made-up-values"
        "our convert makes up the guid, kind numbers, symbols and instances that its source lacks";
        [Guid, KindId, Operation, OperationId, Instances, InstanceDigest, Mangled, Demangled,
            StaticLds, StaticScratch, CodeObject, Descriptor, ArgumentBytes, ArgumentAlignment]
        is_made_up;
}

fn names_the_same_agent(case: &Case) -> bool {
    let processes = &case.evidence.processes;
    let agents = &processes.all[processes.of_record(case.record)].agents;
    let labels = [case.value(), case.true_value()];
    let is_typed = labels.map(|label| matches!(unpack_agent(label), AgentRef::Typed(..)));
    if agents.is_empty() && is_typed[0] != is_typed[1] {
        // Only the table of agents links an index among a type to the other labels.
        return true;
    }
    canonical_agent(agents, labels[0]) == canonical_agent(agents, labels[1])
}

fn puts_a_scratch_free_on_agent_zero(case: &Case) -> bool {
    // With type-relative labels it writes " 0", since there is no type either.
    let is_zero = matches!(
        unpack_agent(case.value()),
        AgentRef::Index(0)
            | AgentRef::Logical(0)
            | AgentRef::Typed(AgentKind::Cpu | AgentKind::Other, 0)
    );
    *case.category == Category::ScratchMemory
        && case.is_converted(Format::Csv)
        && is_zero
        && case.is_a_free()
}

/// rocpd looks the agent of a free up by its address, and all scratch memory has address 0.
fn puts_a_scratch_free_on_the_first_agent(case: &Case) -> bool {
    *case.category == Category::ScratchMemory
        && case.source().is_direct(Format::Rocpd)
        && case.source().first_scratch_agent == Some(case.value())
        && case.is_a_free()
}

fn has_no_true_agent_for_a_free(case: &Case) -> bool {
    let is_allocation = *case.category == Category::MemoryAllocation;
    // A converter cannot know an agent that its database lacks.
    let is_invented = !is_allocation
        && case.source().is_origin
        && case.evidence.sources[case.truth.source].is_converted();
    case.is_a_free()
        && match unpack_agent(case.value()) {
            AgentRef::Null if is_invented => false,
            AgentRef::Null => {
                case.source().is_from_database()
                    || (is_allocation && case.source().format == Format::Csv)
            }
            AgentRef::Logical(0) => is_allocation,
            _ => {
                is_allocation
                    && case.source().format == Format::Rocpd
                    && unpack_agent(case.true_value()) == AgentRef::Null
            }
        }
}

fn repeats_its_correlation_id(case: &Case) -> bool {
    let is_memory = matches!(case.category, Category::MemoryAllocation | Category::ScratchMemory);
    case.source().is_from_database()
        && !(is_memory || case.category.is_region())
        && (case.equals_own(F::Correlation) || case.equals_true(F::Correlation))
}

fn shows_the_demangled_symbol(case: &Case) -> bool {
    if !case.is_about_a_kernel() || !case.source().is_direct(Format::Perfetto) {
        return false;
    }
    if !case.nobody_has(F::Demangled) {
        return case.equals_true(F::Demangled);
    }
    let (name, formatted) = (without_descriptor_suffix(case.text()), case.true_text());
    let bare = bare_kernel_name(name);
    name == formatted
        || [name, formatted].contains(&UNKNOWN_TEXT)
        || bare == formatted
        || (formatted.starts_with("_Z") && formatted.contains(&format!("{}{bare}", bare.len())))
        || (case.nobody_has(F::StaticLds) && case.evidence.is_marker_text(case.true_value()))
}

fn lost_its_name_to_renaming(case: &Case) -> bool {
    *case.category == Category::KernelDispatch
        && case.is_converted(Format::Csv)
        && case.text().is_empty()
        && !case.truth.has(F::Rename)
        && case.evidence.always_renaming & case.source().bit() != 0
}

fn names_a_marker_by_operation(case: &Case) -> bool {
    let is_python = case.source().writer == Writer::ConvertedPython;
    let has_database = case.evidence.sources.iter().any(|source| !source.is_converted());
    *case.category == Category::MarkerApi
        && (case.is_converted(Format::Otf2) || is_python)
        && (case.equals_true(F::Operation) || (!has_database && case.text().starts_with("roctx")))
}

fn names_a_sample_by_kind(case: &Case) -> bool {
    let has_text = *case.category == Category::MarkerApi
        && case.field == F::Name
        && !case.true_text().is_empty()
        && !case.true_text().starts_with("roctx");
    // OTF2 has no kinds of its own.
    let is_kind = case.equals_own(F::Kind) || (!case.row.has(F::Kind) && case.equals_true(F::Kind));
    (case.source().is_from_database() || case.source().is_our_conversion)
        && case.row.is_zero_length()
        && is_kind
        && !has_text
}

fn replaces_empty_text(case: &Case) -> bool {
    *case.category == Category::MarkerApi
        && case.source().is_from_database()
        && case.true_text().is_empty()
        && case.text().starts_with("roctx")
}

fn respells_a_memory_operation(case: &Case) -> bool {
    if !case.source().is_converted()
        || !matches!(case.category, Category::MemoryAllocation | Category::ScratchMemory)
    {
        return false;
    }
    match (case.true_text(), case.text()) {
        ("SCRATCH_MEMORY", "MEMORY_ALLOCATION") => *case.category == Category::MemoryAllocation,
        ("SCRATCH_MEMORY_ASYNC_RECLAIM", spelling) => {
            spelling.ends_with("RECLAIM") || spelling.ends_with("NONE")
        }
        ("SCRATCH_MEMORY_ALLOC", "SCRATCH_MEMORY_ALLOCATE")
        | ("MEMORY_ALLOCATION_ALLOCATE", "MEMORY_ALLOCATE")
        | ("MEMORY_ALLOCATION_VMEM_ALLOCATE", "MEMORY_VMEM_ALLOCATE")
        | ("MEMORY_ALLOCATION_VMEM_FREE", "MEMORY_VMEM_FREE" | "MEMORY_FREE")
        | ("MEMORY_ALLOCATION_FREE", "MEMORY_FREE") => {
            case.source().writer == Writer::ConvertedPython
        }
        _ => false,
    }
}

fn drops_the_level_of_memory(case: &Case) -> bool {
    let plain = match case.true_text() {
        "SCRATCH_MEMORY_ALLOC" | "MEMORY_ALLOCATION_VMEM_ALLOCATE" => "MEMORY_ALLOCATION_ALLOCATE",
        "SCRATCH_MEMORY_FREE" | "MEMORY_ALLOCATION_VMEM_FREE" => "MEMORY_ALLOCATION_FREE",
        _ => return false,
    };
    *case.category == Category::MemoryAllocation
        && case.is_converted(Format::Csv)
        && case.text() == plain
}

fn rounds_the_static_lds(case: &Case) -> bool {
    let rounded = |bytes: u64| bytes.checked_next_multiple_of(LDS_BLOCK_BYTES);
    // The kernel file of ROCm 6 has the dispatch's size.
    let rounds = case.source().releases.may_be_from(Release::V7_0)
        || *case.category == Category::CounterCollection;
    if !case.source().is_direct(Format::Csv) || !rounds {
        return false;
    }
    match case.truth.get(F::StaticLds) {
        Some(bytes) => rounded(bytes) == Some(case.value()),
        None => {
            case.nobody_has(F::StaticLds)
                && case.value().is_multiple_of(LDS_BLOCK_BYTES)
                && Some(case.value()) <= rounded(case.true_value())
        }
    }
}

fn wraps_the_product(case: &Case) -> bool {
    case.source().writer == Writer::Direct
        && !case.row.has(F::GridX)
        && case.value() == u64::from(case.true_value() as u32)
}

/// ROCm 6.2 truncates each instance's value, so the sum is short by less than their number.
fn drops_fractions(case: &Case) -> bool {
    let (value, truth) = (f64::from_bits(case.value()), f64::from_bits(case.true_value()));
    let instances = case.truth.get(F::Instances).unwrap_or(1) as f64;
    case.source().is_direct(Format::Csv)
        && value.fract() == 0.0
        && (0.0..instances).contains(&(truth - value))
        && truth.fract() != 0.0
}

fn is_made_up(case: &Case) -> bool {
    case.source().is_our_conversion
        && match case.field {
            F::Instances | F::InstanceDigest => case.row.get(F::Instances) == Some(1),
            F::Operation => *case.category == Category::MarkerApi,
            _ => true,
        }
}

fn has_the_same_sum(case: &Case) -> bool {
    let (value, truth) = (f64::from_bits(case.value()), f64::from_bits(case.true_value()));
    let rounding = match case.source().is_direct(Format::Csv) || case.source().is_our_conversion {
        true if truth >= 1.0 => 0.5e-6,
        true => 0.5e-8 * truth.abs(),
        false => 0.0,
    };
    (value.is_nan() && truth.is_nan())
        || (value - truth).abs() <= rounding * 1.001 + SUMMATION_ERROR * truth.abs()
}
