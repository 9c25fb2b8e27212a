//! The properties of an entry, with the same keys and values whichever format they are from.

use std::fmt;

use rocprof_oracle_formats::{Name, Process, Properties};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::quoted;

/// A longer text is kept only as its start and its digest.
const MAX_KEPT_CHARS: usize = 121;
/// A spreadsheet keeps this many digits of a number, and ids of hives have more.
const SPREADSHEET_DIGITS: u32 = 15;

/// The bit fields of the driver's capability word, from the lowest, with their widths.
const CAPABILITIES: [(&str, u32); 23] = [
    ("hotpluggable", 1),
    ("hsammupresent", 1),
    ("sharedwithgraphics", 1),
    ("queuesizepoweroftwo", 1),
    ("queuesize32bit", 1),
    ("queueidleevent", 1),
    ("valimit", 1),
    ("watchpointssupported", 1),
    ("watchpointstotalbits", 4),
    ("doorbelltype", 2),
    ("aqlqueuedoublemap", 1),
    ("debugtrapsupported", 1),
    ("wavelaunchtrapoverridesupported", 1),
    ("wavelaunchmodesupported", 1),
    ("precisememoryoperationssupported", 1),
    ("deprecated_sram_edcsupport", 1),
    ("mem_edcsupport", 1),
    ("raseventnotify", 1),
    ("asicrevision", 4),
    ("sram_edcsupport", 1),
    ("svmapisupported", 1),
    ("coherenthostaccess", 1),
    ("debugsupportedfirmware", 1),
];
/// The microcode's version, in the word that CSV has for a firmware.
const MICROCODE_MASK: u64 = 0x3ff;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Scalar {
    /// A negative number is in two's complement, as rocpd has the large unsigned ones.
    Integer(u64),
    Text {
        digest: u64,
        start: String,
    },
}

/// Sorted by key. A key comes twice if the file has two values for it.
pub(super) type PropertyList = Vec<(String, Scalar)>;

impl Scalar {
    fn text(text: &str) -> Self {
        // rocpd's writer drops semicolons and line ends, and doubles apostrophes.
        let is_kept = |letter: &char| !letter.is_whitespace() && !matches!(letter, ';' | '\'');
        let digest = Name::from(text.chars().filter(is_kept).collect::<String>()).digest();
        Self::Text { digest, start: text.chars().take(MAX_KEPT_CHARS).collect() }
    }

    /// The integer, or the digest of the text.
    pub(super) fn number(&self) -> u64 {
        let (Self::Integer(number) | Self::Text { digest: number, .. }) = self;
        *number
    }

    /// `may_be_rounded` says that one of the two is from CSV.
    pub(super) fn agrees_with(&self, other: &Self, may_be_rounded: bool) -> bool {
        match (self, other) {
            _ if self.number() == other.number() => true,
            (&Self::Integer(one), &Self::Integer(other)) => {
                may_be_rounded && (is_rounded_from(one, other) || is_rounded_from(other, one))
            }
            (Self::Integer(number), Self::Text { start, .. })
            | (Self::Text { start, .. }, Self::Integer(number)) => {
                let is_number = start.replace(',', ".").trim().parse::<f64>().is_ok();
                *start == number.to_string() || (may_be_rounded && is_number)
            }
            _ => false,
        }
    }
}

/// Whether a spreadsheet, or a passage through floating point, makes `rounded` of `exact`.
fn is_rounded_from(rounded: u64, exact: u64) -> bool {
    let digits = exact.checked_ilog10().map_or(0, |log| log + 1);
    let unit = 10_u64.pow(digits.saturating_sub(SPREADSHEET_DIGITS));
    rounded == exact as f64 as u64
        || (rounded.is_multiple_of(unit) && rounded.abs_diff(exact) < unit)
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(formatter),
            Self::Text { start, .. } => quoted(start).fmt(formatter),
        }
    }
}

/// Adds the leaves of `value`. An empty text counts as absent, since rocpd may store NULL for it.
pub(super) fn flatten(key: String, value: &Value, list: &mut PropertyList) {
    let scalar = match value {
        Value::Object(members) => {
            for (name, member) in members {
                flatten(format!("{key}_{}", name.to_lowercase()), member, list);
            }
            return;
        }
        Value::Null => return,
        Value::String(text) if text.trim().is_empty() => return,
        Value::String(text) => Scalar::text(text),
        Value::Bool(flag) => Scalar::Integer(u64::from(*flag)),
        other => match other.as_u64().or(other.as_i64().map(i64::cast_unsigned)) {
            Some(number) => Scalar::Integer(number),
            None => Scalar::text(&other.to_string()),
        },
    };
    list.push((key, scalar));
}

/// JSON numbers the types of agent, and the others name them. Only two have one name everywhere.
pub(super) fn name_agent_types(list: &mut PropertyList) {
    list.iter_mut().filter(|(key, _)| key == "type").for_each(|(_, value)| {
        let name = match &*value {
            Scalar::Integer(1) => "CPU".to_owned(),
            Scalar::Integer(2) => "GPU".to_owned(),
            Scalar::Integer(_) => String::new(),
            Scalar::Text { start, .. } => start.trim().to_uppercase(),
        };
        *value = Scalar::text(if name == "CPU" || name == "GPU" { &name } else { "other" });
    });
}

/// A row of `agent_info.csv`, with the words that pack bit fields taken apart as in JSON.
pub(super) fn of_csv_agent(columns: &Properties) -> PropertyList {
    let mut list = PropertyList::new();
    for (column, value) in columns {
        let key = column.replace([' ', '-'], "_");
        let mut add = |key: String, number| list.push((key, Scalar::Integer(number)));
        match (key.as_str(), value.as_u64()) {
            ("fw_version", Some(word)) => add(key + "_ucode", word & MICROCODE_MASK),
            ("sdma_fw_version", Some(word)) => add(key + "_ucodesdma", word & MICROCODE_MASK),
            ("capability", Some(mut word)) => {
                for (name, width) in CAPABILITIES {
                    add(format!("capability_{name}"), word & ((1 << width) - 1));
                    word >>= width;
                }
            }
            ("agent_type", _) => flatten("type".to_owned(), value, &mut list),
            _ => match key.strip_prefix("cap_") {
                Some(name) => flatten(format!("capability_{name}"), value, &mut list),
                None => flatten(key, value, &mut list),
            },
        }
    }
    list
}

pub(super) fn of_process(process: &Process) -> PropertyList {
    let object = serde_json::json!({
        "ppid": process.parent_pid,
        "init_time": process.init_time,
        "fini_time": process.fini_time,
        "command": process.command.join(" "),
        "node": process.node,
        "config": process.config,
    });
    let mut list = PropertyList::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        flatten(key.clone(), value, &mut list);
    }
    list
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_csv_may_round_and_only_past_fifteen_digits() {
        let agree =
            |one, other, csv| Scalar::Integer(one).agrees_with(&Scalar::Integer(other), csv);
        let hive = 1_234_567_890_123_456_789;
        assert!(agree(hive, 1_234_567_890_123_450_000, true));
        assert!(!agree(hive, 1_234_567_890_123_450_000, false));
        assert!(!agree(hive, hive + 1, true));
        assert!(!agree(1000, 1001, true));
    }

    #[test]
    fn text_agrees_with_what_rocpd_keeps_of_it() {
        let agree = |one, other| Scalar::text(one).agrees_with(&Scalar::text(other), false);
        assert!(agree("sh -c 'a;\nb'", "sh -c ''ab''"));
        assert!(!agree("sh -c a", "sh -c b"));
    }
}
