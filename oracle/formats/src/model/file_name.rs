//! The names that rocprofv3 gives its files: `<prefix>_<stem>.<extension>`.

use super::Category;

/// The stems of the files that are not about one category, less `_trace` or `_stats`.
const OTHER_STEMS: [&str; 4] = ["results", "agent_info", "regions", "domain"];

/// The parts of the name of one of rocprofv3's files.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileName {
    /// What the user chose, by default the process id. It may be empty.
    pub prefix: String,
    /// What rocprofv3 added, in lower case, such as `kernel_trace`.
    pub stem: String,
    /// The category whose records or statistics a file of this name holds.
    pub category: Option<Category>,
}

impl FileName {
    /// Splits a name such as `41000_kernel_trace.csv.gz`; `None` if it has no stem of rocprofv3's.
    pub fn parse(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        let lower = lower.strip_suffix(".gz").unwrap_or(&lower);
        let lower = lower.rsplit_once('.').map_or(lower, |(lower, _)| lower);
        let word = lower.strip_suffix("_trace").or(lower.strip_suffix("_stats"));
        let of_categories = Category::rows().flat_map(|(category, row)| {
            row.files.iter().map(|file| (*file, Some(category.clone())))
        });
        let (before, category) = of_categories
            .chain(OTHER_STEMS.map(|stem| (stem, None)))
            .filter_map(|(known, category)| {
                Some((before_word(word.unwrap_or(lower), known)?, category))
            })
            .min_by_key(|(before, _)| before.len())
            .or_else(|| unknown_calls(word?))?;
        // `kernel.csv` could be anyone's.
        let is_whole = |category: &Category| word.is_some() || !category.has_durations();
        Some(Self {
            prefix: name[..before.len().saturating_sub(1)].to_owned(),
            stem: lower[before.len()..].to_owned(),
            category: category.filter(is_whole),
        })
    }
}

/// Splits `7_teleport_api`, since rocprofv3 names the files of every traced library so.
fn unknown_calls(text: &str) -> Option<(&str, Option<Category>)> {
    let start = text.strip_suffix("_api")?.rfind('_').map_or(0, |at| at + 1);
    Some((&text[..start], Some(Category::from_name(&text[start..]))))
}

/// What precedes `word` in `text`, if that is nothing or ends in an underscore.
pub(crate) fn before_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.strip_suffix(word).filter(|before| before.is_empty() || before.ends_with('_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_splits_before_the_longest_known_stem() {
        for (name, parts) in [
            ("my.Kernel_Kernel_Trace.csv.gz", Some("my.Kernel|kernel_trace|kernel_dispatch")),
            ("my_kernel_test_hip_api_stats.csv", Some("my_kernel_test|hip_api_stats|hip_api")),
            (
                "7_spm_counter_collection.csv",
                Some("7|spm_counter_collection|spm_counter_collection"),
            ),
            ("7_teleport_api_trace.csv", Some("7|teleport_api_trace|teleport_api")),
            ("results.pftrace", Some("|results|")),
            ("a_kernel.csv", Some("a|kernel|")),
            ("myresults.json", None),
        ] {
            let found = FileName::parse(name).map(|FileName { prefix, stem, category }| {
                format!("{prefix}|{stem}|{}", category.as_ref().map_or("", Category::as_str))
            });
            assert_eq!(found.as_deref(), parts, "{name}");
        }
    }
}
