//! What the name of a file tells, where its content was not recognised.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::file_name;
use rocprof_oracle_formats::FileName;
use rocprof_oracle_traces::is_trace;

use super::Inputs;

const UNREAD_COMPRESSIONS: [&str; 5] = ["bz2", "lz4", "lzma", "xz", "zst"];
const UNREAD_ARCHIVES: [&str; 4] = ["7z", "rar", "tbz2", "tzst"];
/// Listings, code objects and recordings.
const TRACE_COMPANIONS: [&str; 6] = ["isa.txt", ".out", ".co", ".hsaco", ".elf", ".jsonl"];

/// Whether `file` is an archive or a profiler's file, packed by a method that is not read, and has
/// no unpacked copy beside it.
pub(super) fn is_packed_unread(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let unpacked = file.with_extension("");
    let name = file_name(&unpacked);
    let may_hold_profile =
        || name.ends_with(".tar") || is_trace(&unpacked) || FileName::parse(&name).is_some();
    UNREAD_ARCHIVES.contains(&&*extension)
        || UNREAD_COMPRESSIONS.contains(&&*extension) && may_hold_profile() && !unpacked.exists()
}

/// Takes the PATHs that another input reads off the empty ones, since `check out/*` names them too.
pub(super) fn excuse_companions(inputs: &mut Inputs) {
    let Inputs { empty_roots, traces, run_files, summaries, .. } = inputs;
    let trace_folders: HashSet<_> =
        traces.iter().flat_map(|trace| trace.ancestors().skip(1).take(2)).collect();
    let run_folders: HashSet<_> = run_files.iter().filter_map(|file| file.parent()).collect();
    let is_companion = |path: &PathBuf| {
        let name = file_name(path);
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        let is_in = |folders: &HashSet<_>| path.parent().is_some_and(|it| folders.contains(it));
        let anchor = path.with_file_name(format!("{}.otf2", name.trim_end_matches(".def")));
        let database = ["-wal", "-shm", "-journal"].iter().find_map(|end| name.strip_suffix(end));
        run_files.contains(&anchor)
            || database.is_some_and(|name| run_files.contains(&path.with_file_name(name)))
            || is_in(&run_folders) && (name.ends_with("_config.json") || summaries.contains(path))
            || is_in(&trace_folders) && TRACE_COMPANIONS.iter().any(|end| name.ends_with(end))
    };
    empty_roots.retain(|path| !is_companion(path));
}
