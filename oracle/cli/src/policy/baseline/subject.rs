//! What a finding is about, apart from its rule and its file, so that a known fault that has been
//! mended leaves no room for another.

use std::collections::BTreeSet;

use rocprof_oracle_findings::Finding;
use rocprof_oracle_formats::Category;

/// For the rules whose ids start so, the words around the subject in their messages.
const PHRASES: [(&str, &str, &str); 3] = [
    ("expect/", "expected ", ", but "),
    ("formats/field", " the ", " of "),
    ("decoder/", " disagree on ", " ("),
];

/// The expectation, field or kind of disagreement that the message names, and its categories.
pub(super) fn of(finding: &Finding) -> String {
    let phrase = PHRASES.iter().find_map(|(rules, before, after)| {
        let (head, _) =
            finding.rule.starts_with(rules).then(|| finding.message.split_once(after))??;
        head.rsplit_once(before).map(|(_, phrase)| phrase)
    });
    // Quoted names come from the records, and vary with the example.
    let unquoted = finding.message.split('"').step_by(2);
    let words = unquoted.flat_map(|part| part.split([' ', ',', ':', ';']));
    let is_category = |word: &&str| Category::KNOWN.iter().any(|known| known.as_str() == *word);
    let is_new = |word: &&str| !phrase.is_some_and(|phrase| phrase.contains(word));
    let categories: BTreeSet<_> = words.filter(is_category).filter(is_new).collect();
    Vec::from_iter(categories.into_iter().chain(phrase)).join(", ")
}
