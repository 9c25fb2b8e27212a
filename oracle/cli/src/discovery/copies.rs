//! Copies that are kept beside a trace or a run's file, as by `gzip -k` or an editor.

use std::collections::HashMap;
use std::path::{Path, PathBuf, absolute};

use rocprof_oracle_files::{file_name, open, sha256};
use rocprof_oracle_findings::counted;

use super::{Inputs, walk};
use crate::rules::COPY;

/// Leaves out the files that repeat another, since their processes or waves would count twice.
pub(super) fn leave_out(inputs: &mut Inputs) {
    let copies = [&mut inputs.traces, &mut inputs.run_files].map(take_copies).concat();
    if !copies.is_empty() {
        let count = counted(copies.len() as u64, "file");
        let finding = COPY.finding(format!("left out {count} with the content of another"));
        inputs.findings.push(walk::listing(finding, &copies));
    }
}

/// A copy has the name of another file and a further ending, and unpacks to the same bytes.
fn take_copies(files: &mut Vec<PathBuf>) -> Vec<PathBuf> {
    let sibling = |file: &Path, name: &str| absolute(file.with_file_name(name)).ok();
    let mut by_unpacked_name = HashMap::<_, Vec<_>>::new();
    for file in files.iter() {
        let name = file_name(file);
        let unpacked = sibling(file, name.strip_suffix(".gz").unwrap_or(&name));
        by_unpacked_name.entry(unpacked).or_default().push(file.clone());
    }
    let is_copy = |file: &mut PathBuf| {
        let name = file_name(file);
        let shorter = name.match_indices(['.', '~']).map(|(end, _)| sibling(file, &name[..end]));
        let mut originals = shorter.filter_map(|name| by_unpacked_name.get(&name)).flatten();
        originals.any(|original| {
            file_name(original) != name
                && digest(original).is_some_and(|it| Some(it) == digest(file))
        })
    };
    files.extract_if(.., is_copy).collect()
}

/// `None` if `file` cannot be read, or is a database with part of its content beside it.
fn digest(file: &Path) -> Option<String> {
    let has = |ending| {
        let beside = file.with_file_name(file_name(file) + ending);
        beside.metadata().is_ok_and(|it| it.len() > 0)
    };
    if has("-wal") || has("-journal") { None } else { open(file).and_then(sha256).ok() }
}
