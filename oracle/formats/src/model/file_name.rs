//! The names that rocprofv3 gives its files: `<prefix>_<stem>.<extension>`.

use super::Category;

/// The stems of the files that are not about one category, less `_trace` or `_stats`.
const OTHER_STEMS: &[&str] = &[
    "results",
    "agent_info",
    "regions",
    "domain",
    "rocshmem_api",
    "hipfile_api",
    "hip_event",
    "hip_graph",
    "graph_launch",
];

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
        let spm = Category::from_name("spm_counter_collection");
        let of_categories = Category::rows()
            .flat_map(|(category, row)| row.files.iter().map(move |file| (*file, Some(category))))
            .chain([("spm_counter_collection", Some(&spm))]);
        let (before, category) = of_categories
            .chain(OTHER_STEMS.iter().map(|stem| (*stem, None)))
            .filter_map(|(known, category)| {
                Some((before_word(word.unwrap_or(lower), known)?, category))
            })
            .min_by_key(|(before, _)| before.len())?;
        // `kernel.csv` could be anyone's.
        let is_whole = |it: &&Category| word.is_some() || !it.has_durations() || **it == spm;
        Some(Self {
            prefix: name[..before.len().saturating_sub(1)].to_owned(),
            stem: lower[before.len()..].to_owned(),
            category: category.filter(is_whole).cloned(),
        })
    }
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
