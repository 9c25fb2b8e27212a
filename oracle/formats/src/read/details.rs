//! The fields that [`Event`] has no member for. Every format spells them alike, so they are kept
//! by name, which lets the fields of a later release be compared too.

use super::labels;
use crate::model::{Category, Detail, DetailValue, Event, Interner, Name};

/// The most details of one record.
pub(super) const MAX_DETAILS: usize = 32;

/// The name of the detail in the column, key or annotation `spelled`. `None` for an agent, since
/// each format numbers agents in its own way.
pub(super) fn name(spelled: &str) -> Option<Name> {
    let words = spelled.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join("_").to_ascii_lowercase();
    let is_agent = name.trim_end_matches("_id").ends_with("agent");
    let mut aliases = Category::rows().flat_map(|(_, row)| row.field_aliases);
    let alias = aliases.find(|(alias, _)| *alias == name).map(|(_, name)| *name);
    (!name.is_empty() && !is_agent).then(|| alias.unwrap_or(&name).into())
}

/// Whether the table of categories has a field of this name.
pub(super) fn is_known(name: &str) -> bool {
    Category::rows().any(|(_, row)| row.fields.contains(&name))
}

/// The value of a detail that is stored as text. `None` for an empty one, and for a fraction, which
/// formats round differently.
pub(super) fn parse(text: &str, names: &mut Interner) -> Option<DetailValue> {
    let trimmed = text.trim();
    match labels::address(trimmed).or_else(|| trimmed.parse().ok().map(i64::cast_unsigned)) {
        Some(number) => Some(DetailValue::Number(number)),
        None if trimmed.is_empty() || trimmed.parse::<f64>().is_ok() => None,
        None => Some(DetailValue::Text(names.intern(text))),
    }
}

/// Gives `event` the detail, if there is a value and room for it.
#[inline]
pub(super) fn add(event: &mut Event, name: &Name, value: Option<DetailValue>) {
    if event.details.len() < MAX_DETAILS {
        event.details.extend(value.map(|value| Detail { name: name.clone(), value }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_field_gives_one_name() {
        for (spelled, expected) in [
            ("Graph_Exec_Id", Some("graph_exec_id")),
            ("Graph Exec ID ", Some("graph_exec_id")),
            ("Event_Handle", Some("hip_event_handle")),
            ("prefetch_agent_id", None),
            ("", None),
        ] {
            assert_eq!(name(spelled).as_deref(), expected);
        }
    }
}
