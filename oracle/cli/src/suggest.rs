//! Guesses at what a mistyped word was meant to be.

const MIN_SIMILARITY: f64 = 0.5;

/// `; did you mean ...?` with the known word nearest to `typed`, or nothing if none is near.
pub(crate) fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    let similarity = |word: &str| {
        let is_part = typed.len() >= 3 && word.contains(&typed);
        strsim::normalized_damerau_levenshtein(&typed, word) + if is_part { 0.5 } else { 0.0 }
    };
    known
        .into_iter()
        .map(|word| (similarity(word), word))
        .filter(|&(similarity, _)| similarity >= MIN_SIMILARITY)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, word)| format!("; did you mean `{word}`?"))
}
