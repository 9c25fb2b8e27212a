//! The oracle's own form of a catalog, which loses nothing.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Catalog;
use crate::model::{Agent, MAX_AGENTS};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<'a> {
    counter_catalog: u64,
    partial: bool,
    agents: Cow<'a, [Agent]>,
}

#[derive(Deserialize)]
struct Version {
    counter_catalog: u64,
}

/// A tool that sorts keys moves the version far from the start, so the agents' keys count too.
pub(super) fn recognises(text: &str) -> bool {
    let has = |key: &str| text.contains(&format!("\"{key}\""));
    let first_key = text.trim_start().strip_prefix('{').and_then(|rest| rest.split('"').nth(1));
    match first_key {
        Some("counter_catalog") => true,
        Some("agents" | "partial") => has("counters") && (has("gpu_index") || has("dimensions")),
        _ => false,
    }
}

pub(super) fn read(text: &str, catalog: &mut Catalog) -> Result<(), String> {
    let Version { counter_catalog } = serde_json::from_str(text).map_err(|e| e.to_string())?;
    if counter_catalog > VERSION {
        return Err(format!("catalog version {counter_catalog} needs a newer rocprof-oracle"));
    }
    let document: Document = serde_json::from_str(text).map_err(|e| e.to_string())?;
    if document.agents.len() > MAX_AGENTS {
        return Err(format!("more than the limit of {MAX_AGENTS} agents"));
    }
    catalog.agents.extend(document.agents.into_owned());
    catalog.partial |= document.partial;
    Ok(())
}

impl Catalog {
    /// Everything in the catalog, as versioned JSON that [`Catalog::parse`] reads back.
    pub fn to_json(&self) -> String {
        let agents = Cow::Borrowed(self.agents.as_slice());
        let document = Document { counter_catalog: VERSION, partial: self.partial, agents };
        serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
    }
}
