//! Viewer folders of rocprof v2, whose files have rocprofv3's names and other contents.

use std::path::Path;

use rocprof_oracle_findings::{Examples, Finding};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::folder::{Folder, Name, ROCPROFV3_VERSIONS};
use crate::{json, rules};

/// Only rocprof v2 writes a file of information for each shader engine.
pub(crate) fn is_folder(path: &Path) -> bool {
    #[derive(Default, Deserialize)]
    struct Marks {
        version: Option<Value>,
        se_filenames: Option<IgnoredAny>,
    }
    let marks: Marks = json::read(&path.join(Name::Index.to_string())).unwrap_or_default();
    let version = marks.version.as_ref().and_then(Value::as_str).unwrap_or_default();
    (marks.se_filenames.is_some() || path.join("se0_info.json").is_file())
        && !version.starts_with(ROCPROFV3_VERSIONS)
}

/// Says whose the folder is, and returns how many of its wave files are whole.
pub(crate) fn check(path: &Path, findings: &mut Vec<Finding>) -> u64 {
    let (mut whole, mut damaged) = (0, Examples::default());
    let files = Folder::open(path, &mut Vec::new()).files;
    for (_, file) in files.iter().filter(|(name, _)| matches!(name, Name::Wave(_))) {
        match json::read::<IgnoredAny>(file) {
            Ok(_) => whole += 1,
            Err(error) => damaged.add(|| error.to_string()),
        }
    }
    let message = "a viewer folder of rocprof v2: its wave files were parsed, and their contents \
                   were not checked";
    let damaged = damaged.finding_with_first(&rules::INCOMPLETE, "a wave file is cut or malformed");
    let all = [rules::OTHER_TOOL.finding(message)].into_iter().chain(damaged);
    findings.extend(all.map(|finding| finding.in_file(path)));
    whole
}
