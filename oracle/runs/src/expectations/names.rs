//! The names of kernels, operations, categories and formats, as users write them.

use std::fmt;

use rocprof_oracle_formats::{Category, Format};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::text::{bare_kernel_name, full_category_name, quoted, without_descriptor_suffix};

/// A name in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct NamePattern {
    text: String,
    glob: glob::Pattern,
}

impl TryFrom<String> for NamePattern {
    type Error = glob::PatternError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // Brackets are a part of C++ names, and `**` would be a wildcard for folders.
        let mut escaped: Vec<char> =
            glob::Pattern::escape(&text).replace("[*]", "*").chars().collect();
        escaped.dedup_by(|next, previous| *next == '*' && *previous == '*');
        Ok(Self { glob: glob::Pattern::new(&String::from_iter(escaped))?, text })
    }
}

impl NamePattern {
    pub(super) fn matches(&self, name: &str) -> bool {
        self.glob.matches(name)
    }

    pub(super) fn matches_all(&self) -> bool {
        self.glob.as_str() == "*"
    }

    pub(super) fn is_one_name(&self) -> bool {
        !self.text.contains('*')
    }

    /// Whether it matches the kernel's full name or its bare one.
    pub(super) fn matches_kernel(&self, name: &str) -> bool {
        let name = without_descriptor_suffix(name);
        self.matches(name) || self.matches(bare_kernel_name(name))
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&quoted(&self.text))
    }
}

/// The category with this full or short name, in any letter case.
pub(super) fn category(name: &str) -> Category {
    Category::from_name(full_category_name(&name.to_lowercase()))
}

/// A format by its name in reports, or in rocprofv3's `--output-format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FormatName(pub(super) Format);

impl<'de> Deserialize<'de> for FormatName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = String::deserialize(deserializer)?;
        let name = if typed.eq_ignore_ascii_case("pftrace") { "perfetto" } else { &typed };
        let format = Format::ALL.iter().find(|format| format.as_str().eq_ignore_ascii_case(name));
        format.copied().map(Self).ok_or_else(|| {
            Error::unknown_variant(&typed, &["json", "perfetto", "otf2", "rocpd", "csv"])
        })
    }
}

pub(super) fn formats<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Format>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(|FormatName(format)| format).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        let matches =
            |pattern: &str, name| NamePattern::try_from(pattern.to_owned()).unwrap().matches(name);
        assert!(matches("gemm*", "gemm_64") && matches("*a*b*", "xaybz") && matches("*", ""));
        assert!(matches("add(float*)", "add(float*)"));
        assert!(matches("f(int**, a[*])", "f(int**, a[2])") && !matches("a[bc]?", "abc"));
        assert!(!matches("gemm", "gemm_64") && !matches("ab*ba", "aba") && !matches("*b*a*", "ab"));
    }
}
