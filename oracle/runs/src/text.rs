//! Small helpers for names and messages.

use std::fmt::Display;

use rocprof_oracle_formats::Category;

/// Kernel names run to many kilobytes.
const MAX_SHOWN_CHARS: usize = 120;
/// How many items of a list a message names.
const MAX_NAMED: usize = 12;

/// `text` in quotes, on one line, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// Like [`quoted`], but shows the place where `text` first differs from `other`.
pub(crate) fn quoted_against(text: &str, other: &str) -> String {
    let shared = text.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    if shared < MAX_SHOWN_CHARS || text == other {
        return quoted(text);
    }
    let rest: String = text.chars().skip(shared - MAX_SHOWN_CHARS / 4).collect();
    format!("...{}", quoted(&rest))
}

/// `a`, `a and b`, or `a, b and c`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// Like [`listed`], with only a count of the items past the first few.
pub(crate) fn some_of<T: ToString>(items: impl ExactSizeIterator<Item = T>) -> String {
    let more = items.len().checked_sub(MAX_NAMED).filter(|more| *more > 0);
    listed(
        items
            .take(MAX_NAMED)
            .map(|item| item.to_string())
            .chain(more.map(|more| format!("{more} more"))),
    )
}

/// Accepts the short names of rocprofv3's options, such as `hip` and `kernel`.
pub(crate) fn full_category_name(name: &str) -> &str {
    let is_short_for = |category: &&Category| {
        let rest = category.as_str().strip_prefix(name);
        matches!(rest, Some("_api" | "_dispatch"))
    };
    Category::KNOWN.iter().find(is_short_for).map_or(name, Category::as_str)
}

/// Whether a memory operation of this name gives memory back.
pub(crate) fn releases_memory(operation: &str) -> bool {
    operation.ends_with("FREE") || operation.ends_with("RECLAIM")
}

/// A demangled name without the `.kd` of its descriptor symbol.
pub(crate) fn without_descriptor_suffix(name: &str) -> &str {
    name.strip_suffix(" [clone .kd]").or(name.strip_suffix(".kd")).unwrap_or(name)
}

/// A kernel's name without return type, namespaces, template arguments and parameters.
pub(crate) fn bare_kernel_name(name: &str) -> &str {
    let mut depth = 0_usize;
    let mut word = None::<(usize, usize)>;
    for (at, character) in name.char_indices().rev() {
        match (character, word) {
            (')' | '>' | ']' | ' ' | ':', Some(_)) => break,
            (')' | '>' | ']', None) => depth += 1,
            ('(' | '<' | '[', _) => depth = depth.saturating_sub(1),
            _ if depth > 0 || character == ' ' => {}
            _ => word = Some((at, word.map_or(at + character.len_utf8(), |(_, end)| end))),
        }
    }
    word.map_or(name, |(start, end)| &name[start..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_is_the_function_alone() {
        assert_eq!(bare_kernel_name("void a::(anonymous namespace)::k<b::c<1>, 3>(d<e>*)"), "k");
        assert_eq!(bare_kernel_name("add(float*) [clone .kd]"), "add");
        assert_eq!(bare_kernel_name("triton_fused_0"), "triton_fused_0");
    }

    #[test]
    fn long_names_are_shown_where_they_differ() {
        let [left, right] = ["left", "right"].map(|end| "x".repeat(500) + end);
        assert!(quoted_against(&left, &right).ends_with("xleft\""));
    }
}
