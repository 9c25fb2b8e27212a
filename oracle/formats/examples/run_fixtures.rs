//! Rebuilds `fixtures/runs/`: `cargo run --example run_fixtures`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::Options;

fn main() -> Result<(), Box<dyn Error>> {
    build(&fixtures())
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/runs")
}

fn build(root: &Path) -> Result<(), Box<dyn Error>> {
    let sample = |rank: u16, steps, threads_and_gpus| {
        let mut sample = Sample::new(rank.into());
        (sample.rank, sample.steps) = (rank, steps);
        (sample.threads, sample.gpus) = (threads_and_gpus, threads_and_gpus);
        sample
    };
    let (basic, mut counters, mut awkward) = (sample(0, 2, 2), sample(1, 2, 1), sample(2, 8, 1));
    (counters.counters, counters.pc_samples, awkward.awkward) = (true, true, true);
    for (name, sample) in [("basic", basic), ("counters", counters), ("awkward", awkward)] {
        let folder = root.join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        let mut options = Options::default();
        options.statistics = name == "basic";
        sample.write(&folder, &options)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Where a database names the release of SQLite that wrote it.
    const SQLITE_VERSION: std::ops::Range<usize> = 96..100;

    fn contents(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut contents = BTreeMap::new();
        for path in rocprof_oracle_testkit::files_under(root, "") {
            let mut bytes = fs::read(&path).unwrap();
            if path.extension().is_some_and(|extension| extension == "db") {
                bytes[SQLITE_VERSION].fill(0);
            }
            if path.parent() != Some(root) {
                contents.insert(path.strip_prefix(root).unwrap().to_owned(), bytes);
            }
        }
        contents
    }

    #[test]
    fn the_fixtures_are_what_the_writers_make_today() {
        let fresh = tempfile::tempdir().unwrap();
        build(fresh.path()).unwrap();
        let (stored, fresh) = (contents(&fixtures()), contents(fresh.path()));
        let names = stored.keys().chain(fresh.keys());
        let stale: Vec<_> = names.filter(|name| stored.get(*name) != fresh.get(*name)).collect();
        assert!(stale.is_empty(), "run `cargo run --example run_fixtures`; stale: {stale:?}");
    }
}
