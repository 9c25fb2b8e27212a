//! Finds the header of a CSV file, and tells from it what the file holds.

use std::ops::Range;

use super::split::{Dialect, Split, line_end, past_line_end};
use crate::model::{Category, FileName, Writer};
use crate::read::recognise::ends_with_word;

/// How many lines of titles may precede the header.
const MAX_TITLE_LINES: u64 = 20;
const MAX_HEADER_BYTES: usize = 16 << 10;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// What the rows of a file are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Agents,
    Statistics,
    /// Statistics as `rocpd summary` writes them.
    Summary,
    /// Records of one category, or else of the one that each row's kind gives.
    Records(Option<Category>),
}

/// Columns by which a layout is known, and the others that it has had in every release.
struct Signature {
    layout: Layout,
    marks: &'static [&'static str],
    required: &'static [&'static str],
}

const fn records(
    category: Category,
    marks: &'static [&'static str],
    required: &'static [&'static str],
) -> Signature {
    Signature { layout: Layout::Records(Some(category)), marks, required }
}

/// The first that matches counts. The marks leave out the files of rocprof and rocprofv2.
const SIGNATURES: &[Signature] = &[
    Signature {
        layout: Layout::Agents,
        marks: &["node_id", "agent_type"],
        required: &["logical_node_id"],
    },
    Signature {
        layout: Layout::Statistics,
        marks: &["calls", "totaldurationns", "minns"],
        required: &["name", "averagens", "percentage", "maxns", "stddev"],
    },
    Signature {
        layout: Layout::Summary,
        marks: &["name", "calls", "duration_nsec"],
        required: &["average_nsec", "percent_inc", "min_nsec", "max_nsec", "std_dev"],
    },
    records(
        Category::PcSampleStochastic,
        &["sample_timestamp", "stall_reason"],
        &["exec_mask", "dispatch_id", "instruction", "correlation_id"],
    ),
    records(
        Category::PcSampleHostTrap,
        &["sample_timestamp", "exec_mask"],
        &["dispatch_id", "instruction", "correlation_id"],
    ),
    records(
        Category::SpmCounterCollection,
        &["counter_name", "dispatch_id", "timestamp"],
        &["counter_value"],
    ),
    records(
        Category::CounterCollection,
        &["counter_name", "dispatch_id", "agent_id"],
        &[
            "counter_value",
            "correlation_id",
            "queue_id",
            "thread_id",
            "kernel_name",
            "grid_size",
            "workgroup_size",
        ],
    ),
    records(
        Category::KernelDispatch,
        &["kernel_name", "agent_id", "start_timestamp"],
        &[
            "kind",
            "queue_id",
            "kernel_id",
            "correlation_id",
            "end_timestamp",
            "grid_size_x",
            "workgroup_size_x",
        ],
    ),
    records(
        Category::MemoryCopy,
        &["direction", "source_agent_id"],
        &["kind", "destination_agent_id", "correlation_id", "start_timestamp", "end_timestamp"],
    ),
    records(
        Category::ScratchMemory,
        &["alloc_flags", "start_timestamp"],
        &["kind", "operation", "agent_id", "queue_id", "thread_id", "end_timestamp"],
    ),
    records(
        Category::MemoryAllocation,
        &["allocation_size", "start_timestamp"],
        &["kind", "operation", "agent_id", "address", "correlation_id", "end_timestamp"],
    ),
    Signature {
        layout: Layout::Records(None),
        marks: &["domain", "function", "thread_id"],
        required: &["process_id", "correlation_id", "start_timestamp", "end_timestamp"],
    },
    Signature {
        layout: Layout::Records(None),
        marks: &["kind", "correlation_id", "start_timestamp", "end_timestamp"],
        required: &[],
    },
];

pub(super) struct Header {
    pub(super) dialect: Dialect,
    pub(super) layout: Layout,
    /// As the file spells them.
    pub(super) names: Vec<String>,
    /// Their letters and digits in lower case, which is how they are compared.
    pub(super) keys: Vec<String>,
    /// The columns that the layout should have, and lacks.
    pub(super) missing: Vec<&'static str>,
    /// rocprofv3 quotes the names; spreadsheets do not.
    pub(super) is_quoted: bool,
    /// Whether its line ends in CR LF, which rocprofv3 never writes.
    pub(super) has_crlf: bool,
    /// Its line, from 1.
    pub(super) line: u64,
    /// Its index in the text.
    pub(super) start: usize,
    /// The index of the first row.
    pub(super) end: usize,
}

impl Header {
    pub(super) fn find(text: &str) -> Option<Self> {
        let mut start = 0;
        for line in 1..=MAX_TITLE_LINES + 1 {
            let stop = line_end(text.as_bytes(), start);
            let end = past_line_end(text.as_bytes(), stop);
            let parse = |separator| Self::parse(&text[start..stop], separator, line, start..end);
            if let Some(header) = SEPARATORS.into_iter().find_map(parse) {
                return Some(header);
            }
            start = end;
        }
        None
    }

    fn parse(
        text: &str,
        separator: u8,
        line: u64,
        Range { start, end }: Range<usize>,
    ) -> Option<Self> {
        if text.len() > MAX_HEADER_BYTES {
            return None;
        }
        let is_padded = text.as_bytes().windows(2).any(|pair| pair == [separator, b' ']);
        let dialect = Dialect { separator, is_padded };
        let mut fields = Vec::new();
        if dialect.split(text.as_bytes(), 0, &mut fields) != Split::LastRow {
            return None;
        }
        let names: Vec<_> = fields.iter().map(|field| field.text(text).trim().to_owned()).collect();
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let has = |name: &&str| keys.contains(&key(name));
        let signature = SIGNATURES.iter().find(|signature| signature.marks.iter().all(has))?;
        let missing = signature.required.iter().copied().filter(|name| !has(name)).collect();
        let (layout, is_quoted) = (signature.layout.clone(), text.starts_with('"'));
        let has_crlf = end - start == text.len() + 2;
        Some(Self { dialect, layout, names, keys, missing, is_quoted, has_crlf, line, start, end })
    }

    pub(super) fn column(&self, key: &str) -> Option<usize> {
        self.keys.iter().position(|known| known == key)
    }

    /// The column whose text may hold quotes that were not escaped.
    pub(super) fn free_text_column(&self) -> Option<usize> {
        let keys = ["function", "kernelname", "instructioncomment", "name"];
        keys.into_iter().find_map(|key| self.column(key))
    }

    /// The two converters write the same copy and allocation files; those count as the C++ one's.
    pub(super) fn writer(&self, stem: &str) -> Option<Writer> {
        let has = |key| self.column(key).is_some();
        let is_python = || {
            self.names.iter().any(|name| name == "Lds_Block_Size" || name.starts_with("Cap_"))
                || ["duration", "allocflags", "countername"].into_iter().any(has)
                || ends_with_word(stem, "regions_trace")
        };
        match (has("guid"), has("pid")) {
            (true, _) if is_python() => Some(Writer::ConvertedPython),
            (true, _) | (_, true) => Some(Writer::ConvertedCpp),
            // The converter's PC samples have no guid, and only its files of them end in `_trace`.
            _ if has("sampletimestamp") && stem.ends_with("_trace") => {
                Some(Writer::ConvertedPython)
            }
            // The C++ converter's scratch file is just like a direct one of ROCm 7.0.
            _ if has("allocflags") && !has("allocationsize") => None,
            _ => Some(Writer::Direct),
        }
    }
}

fn key(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_lowercase())
        .collect()
}

/// Whether rocprofv3 gives a CSV file this name.
pub(in crate::read) fn is_output_name(name: &str) -> bool {
    FileName::parse(name).is_some_and(|FileName { stem, category, .. }| {
        category.is_some_and(|category| Category::KNOWN.contains(&category))
            || ["agent_info", "domain_stats", "regions_trace"].contains(&&*stem)
    })
}
