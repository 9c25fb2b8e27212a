//! Numbers that the formats spell inside text.

use crate::model::{AgentKind, AgentRef};

pub(super) fn agent_kind(word: &str) -> AgentKind {
    if word.eq_ignore_ascii_case("GPU") {
        AgentKind::Gpu
    } else if word.eq_ignore_ascii_case("CPU") {
        AgentKind::Cpu
    } else {
        AgentKind::Other
    }
}

/// `2`, `Agent 2`, `Agent-2`, `Agent [2]`, `GPU 0`, or with the kind first: `GPU Agent-2`.
pub(super) fn agent(label: &str) -> Option<AgentRef> {
    let label = label.trim().trim_end_matches(']');
    let words = label.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let index = label[words.len()..].parse().ok()?;
    let word = words.trim_end_matches([' ', '-', '[']).rsplit(' ').next()?;
    match word {
        // ROCm 6 has bare numbers, and capitals in the names of tracks.
        "" | "AGENT" => Some(AgentRef::Logical(index)),
        "UNK" => Some(AgentRef::Null),
        "NIC" => Some(AgentRef::Typed(AgentKind::Other, index)),
        _ if word.eq_ignore_ascii_case("Agent") => Some(AgentRef::Index(index)),
        _ => {
            let kind = agent_kind(word);
            (kind != AgentKind::Other).then_some(AgentRef::Typed(kind, index))
        }
    }
}

/// The first run of digits in `text`.
pub(super) fn first_number(text: &str) -> Option<u64> {
    let mut runs = text.split(|letter: char| !letter.is_ascii_digit());
    runs.find(|run| !run.is_empty())?.parse().ok()
}

/// A decimal number, or a hexadecimal one after `0x`.
pub(super) fn address(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_agent_is_understood() {
        for (label, expected) in [
            ("2", Some(AgentRef::Logical(2))),
            ("AGENT [2]", Some(AgentRef::Logical(2))),
            ("Agent 12", Some(AgentRef::Index(12))),
            ("GPU Agent-2", Some(AgentRef::Index(2))),
            ("GPU GPU-1", Some(AgentRef::Typed(AgentKind::Gpu, 1))),
            ("CPU [0]", Some(AgentRef::Typed(AgentKind::Cpu, 0))),
            ("UNK 0", Some(AgentRef::Null)),
            ("Agent", None),
            ("Queue 3", None),
        ] {
            assert_eq!(agent(label), expected, "{label}");
        }
    }
}
