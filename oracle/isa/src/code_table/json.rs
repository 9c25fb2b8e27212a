//! The viewer's `code.json`.

use std::fmt;

use rocprof_oracle_records::Pc;
use serde::Deserialize;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde_json::Value;

use super::{Row, TOTALS};

/// The rows of a `code.json`, in either layout.
#[derive(Debug, Deserialize)]
pub struct CodeJson {
    /// `null` when no instruction had a PC.
    #[serde(deserialize_with = "Option::deserialize")]
    code: Option<Vec<JsonRow>>,
}

impl CodeJson {
    /// In the order of the file.
    pub fn into_rows(self) -> impl Iterator<Item = Row> {
        self.code.into_iter().flatten().map(|JsonRow(row)| row)
    }
}

#[derive(Debug)]
struct JsonRow(Row);

impl<'de> Deserialize<'de> for JsonRow {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(RowVisitor).map(Self)
    }
}

struct RowVisitor;

impl<'de> Visitor<'de> for RowVisitor {
    type Value = Row;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row of text, _, line, source, code object and address")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<Row, A::Error> {
        let short = || de::Error::custom("a row ends before its code object and address");
        let text = cells.next_element()?.ok_or_else(short)?;
        cells.next_element::<IgnoredAny>()?.ok_or_else(short)?;
        let line = cells.next_element::<Value>()?.ok_or_else(short)?.as_i64();
        cells.next_element::<IgnoredAny>()?.ok_or_else(short)?;
        let code_object = cells.next_element()?.ok_or_else(short)?;
        let address = cells.next_element()?.ok_or_else(short)?;
        let mut totals = Vec::new();
        for name in TOTALS {
            let Some(cell) = cells.next_element::<Value>()? else { break };
            totals.push(cell.as_i64().ok_or_else(|| format!("{name} is not an integer")));
        }
        while cells.next_element::<IgnoredAny>()?.is_some() {}
        let totals = totals.into_iter().collect();
        Ok(Row { pc: Pc::new(code_object, address), text, line, totals })
    }
}
