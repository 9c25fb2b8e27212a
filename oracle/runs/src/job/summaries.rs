//! Gives the files of `rocpd summary` to the runs whose databases they lie beside.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::Format;

use super::Run;

/// A file of `rocpd summary`, which does not say what it was made from.
#[derive(Clone, Debug)]
pub(crate) struct SummaryFile {
    pub(crate) path: PathBuf,
    /// Whether databases of other runs lie as near to it.
    pub(crate) has_other_databases: bool,
}

fn databases(run: &Run) -> BTreeSet<&Path> {
    let files = run.own.iter().chain(&run.origin).filter(|file| file.format == Format::Rocpd);
    files.map(|file| file.path.as_path()).collect()
}

/// A summary is about the databases in its folder, or else those in the folder above, since
/// `rocpd-output-data` is made where the command runs. rocprofv3's folder for a host is there too.
pub(super) fn attach(summaries: impl Iterator<Item = PathBuf>, runs: &mut [Run]) {
    for path in summaries {
        let all: BTreeSet<_> = runs.iter().flat_map(databases).collect();
        let near = |(up, down): (usize, usize)| -> BTreeSet<&Path> {
            let folder = path.ancestors().nth(up);
            let is_near = |it: &&Path| folder.is_some() && it.ancestors().nth(down) == folder;
            all.iter().copied().filter(is_near).collect()
        };
        let Some(near) = [(1, 1), (2, 1), (2, 2)].into_iter().map(near).find(|it| !it.is_empty())
        else {
            continue;
        };
        let with_all = runs.iter().position(|run| databases(run) == near);
        let has_one = |run: &Run| !run.repeats_others && !databases(run).is_disjoint(&near);
        let chosen: Vec<_> = match with_all {
            Some(index) => vec![index],
            None => (0..runs.len()).filter(|index| has_one(&runs[*index])).collect(),
        };
        let summary = SummaryFile { path, has_other_databases: with_all.is_none() };
        chosen.into_iter().for_each(|index| runs[index].summaries.push(summary.clone()));
    }
}
