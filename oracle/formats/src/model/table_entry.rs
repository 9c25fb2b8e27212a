//! An entry of a side table, with every property that its file holds.

use serde_json::Value;

use super::{Name, Properties};

/// One agent, code object, kernel symbol or counter definition of a JSON file or a database.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TableEntry<'a> {
    /// The table's key in JSON: `agents`, `code_objects`, `kernel_symbols`, `counters` and so on.
    pub table: &'a str,
    /// The process, in rocpd.
    pub guid: Option<&'a Name>,
    /// JSON's object, or the copy of it in rocpd's `extdata`.
    pub object: &'a Properties,
    /// rocpd's columns, each under its key in JSON. Nested keys are joined with `_`.
    pub columns: &'a [(&'static str, Value)],
}
