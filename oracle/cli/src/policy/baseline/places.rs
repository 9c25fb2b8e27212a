//! Paths that a fresh capture gives again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::shown_path;
use rocprof_oracle_runs::Run;
use serde::{Deserialize, Serialize};

/// In the name of a folder, shorter numbers are passes, ranks or sizes, and not ids.
const MIN_ID_DIGITS: usize = 3;

/// The parts of a job's paths that differ between captures. A shard's report carries them to `merge`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Places {
    /// The PATHs of one check, or of each of its shards, which may mount the data elsewhere.
    roots: BTreeSet<Vec<PathBuf>>,
    /// The folders that rocprofv3 named after the machine.
    host_folders: BTreeSet<PathBuf>,
}

impl Places {
    pub(crate) fn new(roots: &[PathBuf], runs: &[&Run]) -> Self {
        // Reports have paths as text.
        let as_reported = |path: &Path| PathBuf::from(&*shown_path(path).to_string_lossy());
        Self {
            roots: [roots.iter().map(|root| as_reported(root)).collect()].into(),
            host_folders: runs
                .iter()
                .filter_map(|run| run.host_folder())
                .map(as_reported)
                .collect(),
        }
    }

    pub(crate) fn join<'a>(shards: impl Iterator<Item = &'a Self>) -> Self {
        shards.cloned().fold(Self::default(), |mut all, shard| {
            all.roots.extend(shard.roots);
            all.host_folders.extend(shard.host_folders);
            all
        })
    }

    /// `path` below the PATH that it was found under, with `*` for hosts and ids. With several
    /// PATHs, it starts with the name of its own.
    pub(super) fn stable(&self, path: &str) -> String {
        let path = Path::new(path);
        let mut roots =
            self.roots.iter().flat_map(|all| all.iter().map(|root| (root, all.len() == 1)));
        let start = match roots.find(|(root, _)| path.starts_with(root)) {
            Some((root, true)) if path == root && path.extension().is_none() => {
                return ".".to_owned();
            }
            Some((root, is_alone)) if path != root && (is_alone || root.file_name().is_none()) => {
                Some(root.as_path())
            }
            Some((root, _)) => root.parent(),
            None => path.parent(),
        };
        let parts = path.ancestors().take_while(|part| Some(*part) != start);
        let mut names: Vec<_> =
            parts.filter_map(|part| self.stable_name(part, part == path)).collect();
        names.reverse();
        names.join("/")
    }

    fn stable_name(&self, part: &Path, is_last: bool) -> Option<String> {
        if self.host_folders.contains(part) {
            return Some("*".to_owned());
        }
        let name = part.file_name()?.to_string_lossy();
        let min_digits = if is_last { 1 } else { MIN_ID_DIGITS };
        let is_separator = |letter: char| !letter.is_alphanumeric();
        let masked = name.split_inclusive(is_separator).flat_map(|piece| {
            let word = piece.trim_end_matches(is_separator);
            let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
            let is_id = matches!(stem, "" | "pid") && word.len() - stem.len() >= min_digits;
            if is_id { [stem, "*", &piece[word.len()..]] } else { [piece, "", ""] }
        });
        Some(masked.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stable(roots: &[&str], path: &str) -> String {
        let roots = [roots.iter().map(PathBuf::from).collect()].into();
        Places { roots, host_folders: ["/data/gemm/node7".into()].into() }.stable(path)
    }

    #[test]
    fn a_stable_path_has_no_root_host_or_id() {
        for (path, expected) in [
            ("/data/gemm/node7/41000_results.db", "gemm/*/*_results.db"),
            ("/data/gfx942/pmc_2/run_41000/7", "gfx942/pmc_2/run_*/*"),
            ("/data/382_26423_shader_engine_0_6.att", "*_*_shader_engine_*_*.att"),
            ("/data/out_pid41000_results.json", "out_pid*_results.json"),
            ("/opt/rocm/lib/decoder.so", "decoder.so"),
            ("/data", "."),
        ] {
            assert_eq!(stable(&["/data"], path), expected);
        }
        assert_eq!(stable(&["."], "./a/1_results.db"), "a/*_results.db");
        assert_eq!(stable(&["x/1_results.db"], "x/1_results.db"), "*_results.db");
        assert_eq!(stable(&["/x/a", "/x/b"], "/x/b/1_results.db"), "b/*_results.db");
        assert_eq!(stable(&["a", "b"], "b/1_results.db"), "b/*_results.db");
    }
}
