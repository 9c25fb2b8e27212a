//! Telling rocprofv3's outputs from other files.

use std::io::Read;
use std::path::Path;

use super::{csv, json, otf2, perfetto, rocpd};
use crate::model::{Format, before_word};

const HEAD_BYTES: u64 = 16 << 10;

/// The format of the file at `path`, gzipped or not, if it is one of rocprofv3's outputs.
///
/// The content decides. Where it is nothing known, a file that is named like an output is still
/// claimed, so that reading it reports what is wrong. An OTF2 archive is claimed by its anchor.
/// The file of `--output-config` holds no run, and is not claimed; [`read`](super::read) takes it as
/// JSON.
pub fn recognise(path: &Path) -> Option<Format> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return None;
    }
    by_content(path).or_else(|| by_name(path))
}

fn by_content(path: &Path) -> Option<Format> {
    let mut head = Vec::new();
    // What precedes an error in a cut gzip file can still tell.
    let _ = rocprof_oracle_files::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut head);
    if otf2::is_anchor(&head) {
        Some(Format::Otf2)
    } else if head.starts_with(rocpd::SQLITE_MAGIC) {
        rocpd::is_rocpd(path).then_some(Format::Rocpd)
    } else if perfetto::is_trace(&head) && (is_of_systems(path) || perfetto::is_rocprofv3(path)) {
        Some(Format::Perfetto)
    } else if !may_be_text(&head) {
        None
    } else if json::is_rocprofv3(path) {
        (!json::is_configuration(path)).then_some(Format::Json)
    } else {
        csv::is_rocprofv3(path).then_some(Format::Csv)
    }
}

/// Whether a Perfetto trace has a name that rocprofiler-systems gives it.
fn is_of_systems(path: &Path) -> bool {
    let name = plain_name(path);
    name.ends_with(".proto") || name.contains("perfetto-trace")
}

fn may_be_text(head: &[u8]) -> bool {
    !rocprof_oracle_files::text(head).chars().take(64).any(|letter| letter == '\0')
}

fn by_name(path: &Path) -> Option<Format> {
    let name = plain_name(path);
    let (stem, extension) = name.rsplit_once('.')?;
    match extension {
        "proto" | "pftrace" if stem.contains("perfetto-trace") => Some(Format::Perfetto),
        "csv" => csv::is_output_name(&name).then_some(Format::Csv),
        _ if !ends_with_word(stem, "results") => None,
        "json" => is_broken_or_ours(path, json::is_other_document).then_some(Format::Json),
        "db" => is_broken_or_ours(path, rocpd::is_other_database).then_some(Format::Rocpd),
        "pftrace" => Some(Format::Perfetto),
        "otf2" => Some(Format::Otf2),
        _ => None,
    }
}

/// Many tools write a `test_results.json`. A sound file of theirs is left alone, unless it has
/// rocprofv3's default prefix (a process id, or `out`) or the prefix of other outputs beside it.
fn is_broken_or_ours(path: &Path, is_other: fn(&Path) -> bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let prefix = name.rsplit_once("results.").map_or("", |(prefix, _)| prefix);
    let has_sibling = |stem| path.with_file_name(format!("{prefix}{stem}")).exists();
    prefix == "out_"
        || prefix.trim_end_matches('_').parse::<u32>().is_ok()
        || ["agent_info.csv", "results.pftrace", "results.otf2"].into_iter().any(has_sibling)
        || !is_other(path)
}

/// The file's name in lower case, less `.gz`.
pub(super) fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).to_owned()
}

/// Whether `stem` is `word`, alone or after a prefix and an underscore.
pub(super) fn ends_with_word(stem: &str, word: &str) -> bool {
    before_word(stem, word).is_some()
}
