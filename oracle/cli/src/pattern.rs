//! The patterns by which users name files, in `--exclude` and in waivers.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use glob::{MatchOptions, Pattern, PatternError};

/// A glob that matches any run of whole names in a path. So it holds wherever the data is mounted,
/// and a folder stands for all that is in it.
#[derive(Clone, Debug)]
pub(crate) struct PathPattern(Pattern);

impl FromStr for PathPattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        let names = text.trim_start_matches("./").trim_end_matches('/');
        Pattern::new(if matches!(names, "" | ".") { "*" } else { names }).map(Self)
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl PathPattern {
    pub(crate) fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let starts = std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
        starts
            .flat_map(|start| Path::new(&path[start..]).ancestors())
            .any(|names| self.0.matches_path_with(names, options))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names_anywhere_in_the_path() {
        let matches = |pattern: &str, path| pattern.parse::<PathPattern>().unwrap().matches(path);
        let path = "/data/mi300/gemm/41_results.db";
        for scope in ["*", "mi300", "mi300/gemm", "*.db", "mi*/*/*.db", "data/**/*.db", path] {
            assert!(matches(scope, path), "{scope}");
        }
        for scope in ["mi30", "gemm/mi300", "mi300/*.db", "*.json", "/mi300"] {
            assert!(!matches(scope, path), "{scope}");
        }
        assert!(matches("*", "") && !matches("gemm", ""));
    }
}
