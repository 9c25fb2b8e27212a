//! Naming files by their place in an archive, and not by the scratch folder that they were read in.

use std::path::Path;

use anyhow::Result;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Engine, IsaFinder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::discovery::Inputs;

/// Takes the scratch folders out of findings, or out of a report that holds them. Their files will
/// be gone, so the way to see a finding again becomes `check` of its archive, with `flags`.
pub(crate) fn relabel<T>(mut result: T, inputs: &Inputs, flags: &[String]) -> Result<T>
where
    T: AsMut<[Finding]> + Serialize + DeserializeOwned,
{
    if inputs.unpacked().is_empty() {
        return Ok(result);
    }
    let names: Vec<_> = (inputs.unpacked().iter())
        .map(|it| (it.folder.display().to_string(), it.shown.display().to_string()))
        .collect();

    for finding in result.as_mut().iter_mut().filter(|finding| finding.reproduce.is_some()) {
        let shown = inputs.shown(finding.path.as_deref().unwrap_or_default().as_ref());
        if let Some(unpacked) = inputs.unpacked().iter().find(|it| shown.starts_with(&it.shown)) {
            let archive = unpacked.shown.ancestors().find(|it| it.is_file());
            let words = ["check"].into_iter().chain(archive.and_then(Path::to_str));
            *finding = finding.clone().with_command(words.chain(flags.iter().map(String::as_str)));
        }
    }

    // A path may be in any text of any part of the result.
    let mut value = serde_json::to_value(result)?;
    replace_everywhere(&mut value, &names);
    Ok(serde_json::from_value(value)?)
}

/// The flags that give `check` the libraries among `engines`, this profile and this program.
pub(crate) fn check_flags(
    engines: &[Engine],
    profile: Option<Profile>,
    isa: &IsaFinder,
) -> Vec<String> {
    let libraries = engines.iter().filter_map(|engine| engine.identity().path.as_deref());
    let profile = profile.map(|profile| ["--profile", profile.name()]);
    let decoders = libraries.map(|library| ["--decoder", library]).chain(profile).flatten();
    decoders.map(String::from).chain(isa.flags()).collect()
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
