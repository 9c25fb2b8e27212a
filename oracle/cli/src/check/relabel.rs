//! Naming files by their place in an archive, and not by the scratch folder that they were read in.

use anyhow::Result;
use rocprof_oracle_traces::Checker;
use serde_json::Value;

use crate::discovery::Inputs;
use crate::report::Report;

pub(super) fn relabel(mut report: Report, inputs: &Inputs, checker: &Checker) -> Result<Report> {
    if inputs.unpacked().is_empty() {
        return Ok(report);
    }
    let names: Vec<_> = (inputs.unpacked().iter())
        .map(|it| (it.folder.display().to_string(), it.shown.display().to_string()))
        .collect();

    // The scratch files will be gone, so the way to see a finding again is to check the archive.
    let libraries = checker.libraries.iter().filter_map(|it| it.identity().path.as_deref());
    let (profile, isa) = (checker.profile.map(|it| ["--profile", it.name()]), checker.isa.flags());
    let decoders = libraries.map(|library| ["--decoder", library]).chain(profile).flatten();
    let flags: Vec<_> = decoders.chain(isa.iter().map(String::as_str)).collect();
    for finding in report.findings.iter_mut().filter(|finding| finding.reproduce.is_some()) {
        let path = finding.path.as_deref().unwrap_or_default();
        if let Some((_, shown)) = names.iter().find(|(folder, _)| path.starts_with(folder)) {
            let archive = std::path::Path::new(shown).ancestors().find(|it| it.is_file());
            let archive = archive.and_then(|archive| archive.to_str());
            *finding = finding.clone().with_command(["check"].iter().chain(&archive).chain(&flags));
        }
    }

    // A path may be in any text of any part of the report.
    let mut value = serde_json::to_value(report)?;
    replace_everywhere(&mut value, &names);
    Ok(serde_json::from_value(value)?)
}

fn replace_everywhere(value: &mut Value, names: &[(String, String)]) {
    match value {
        Value::String(text) => {
            for (folder, shown) in names {
                if text.contains(folder) {
                    *text = text.replace(folder, shown);
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|it| replace_everywhere(it, names)),
        Value::Object(map) => map.values_mut().for_each(|it| replace_everywhere(it, names)),
        _ => {}
    }
}
