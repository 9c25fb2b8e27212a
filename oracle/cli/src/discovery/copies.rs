//! Copies that are kept beside the files of a run, as by `gzip -k` or an editor.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::{open, sha256};
use rocprof_oracle_findings::counted;

use super::{Inputs, walk};
use crate::rules::COPY;

/// Leaves out the run files that repeat another, since they would count as a second process.
pub(super) fn leave_out(inputs: &mut Inputs) {
    let files: HashSet<&Path> = inputs.run_files.iter().map(PathBuf::as_path).collect();
    let (copies, others): (Vec<_>, _) =
        inputs.run_files.iter().cloned().partition(|file| is_copy(file, &files));
    inputs.run_files = others;
    if !copies.is_empty() {
        let count = counted(copies.len() as u64, "file");
        let finding = COPY.finding(format!("left out {count} with the content of another"));
        inputs.findings.push(walk::listing(finding, &copies));
    }
}

/// Whether `file` has the name of one of `files` and a further ending, and unpacks to its bytes.
fn is_copy(file: &Path, files: &HashSet<&Path>) -> bool {
    let digest = |path: &Path| open(path).and_then(sha256).ok();
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.match_indices(['.', '~'])
        .map(|(end, _)| file.with_file_name(&name[..end]))
        .filter(|original| files.contains(original.as_path()))
        .any(|original| digest(&original).is_some_and(|it| Some(it) == digest(file)))
}
