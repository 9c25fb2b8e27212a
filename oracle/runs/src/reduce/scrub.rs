//! Takes host names and paths out of what is carried over.

use std::collections::BTreeSet;
use std::sync::Arc;

use rocprof_oracle_formats::{Event, KernelSymbol, Name, Process};

/// A shorter host name is looked for only as a whole word, since it may be part of any other.
const DISTINCTIVE_BYTES: usize = 5;
const SETTINGS: [&str; 2] = ["kernel_rename", "group_by_queue"];
const AGENT_PROPERTIES: [&str; 3] = ["vendor_name", "product_name", "gfx_target_version"];

pub(super) struct Scrubber {
    hosts: BTreeSet<Vec<u8>>,
}

impl Scrubber {
    pub(super) fn new<'a>(processes: impl Iterator<Item = &'a Process>) -> Self {
        let hosts =
            processes.filter_map(|process| process.node.as_ref()?.hostname.split('.').next());
        Self { hosts: hosts.filter(|host| !host.is_empty()).map(Vec::from).collect() }
    }

    /// Replaces each word that holds a path or a host with its digest, so that texts which were
    /// equal still are, and those which differed still do.
    pub(super) fn bytes(&self, text: &[u8]) -> Vec<u8> {
        let is_in_word = |byte: &u8| {
            byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._~+-".contains(byte)
        };
        let mut scrubbed = Vec::new();
        for word in text.chunk_by(|one, other| is_in_word(one) == is_in_word(other)) {
            if self.is_private(word) {
                let digest = Name::from(&*String::from_utf8_lossy(word)).digest();
                scrubbed.extend(format!("removed-{:08x}", digest as u32).bytes());
            } else {
                scrubbed.extend(word);
            }
        }
        scrubbed
    }

    fn is_private(&self, word: &[u8]) -> bool {
        let holds = |host: &Vec<u8>| match host.len() {
            ..DISTINCTIVE_BYTES => word.split(|byte| *byte == b'.').next() == Some(host),
            length => word.windows(length).any(|part| part == host),
        };
        (word.contains(&b'/') && word.len() > 1) || self.hosts.iter().any(holds)
    }

    fn name(&self, name: &mut Name) {
        *name = String::from_utf8_lossy(&self.bytes(name.as_bytes())).as_ref().into();
    }

    pub(super) fn event(&self, event: &mut Event) {
        // Of the arguments, only the fact that one was not UTF-8 is kept.
        event.arguments.retain(|argument| argument.value.contains(char::REPLACEMENT_CHARACTER));
        for argument in &mut event.arguments {
            argument.value = char::REPLACEMENT_CHARACTER.to_string().into();
        }
        let mut names = vec![&mut event.name, &mut event.operation, &mut event.rename];
        if let Some(sample) = &mut event.pc_sample {
            names.extend([&mut sample.instruction, &mut sample.comment]);
        }
        names.into_iter().flatten().for_each(|name| self.name(name));
        if let Some(symbol) = &mut event.symbol {
            let KernelSymbol { mangled, formatted, demangled, truncated, .. } =
                Arc::make_mut(symbol);
            let names = [Some(mangled), Some(formatted), demangled.as_mut(), truncated.as_mut()];
            names.into_iter().flatten().for_each(|name| self.name(name));
        }
    }
}

/// What the records of `process` cannot be understood without. Their symbols come with them.
pub(super) fn essentials(process: &Process) -> Process {
    let mut kept = Process::default();
    (kept.pid, kept.guid) = (process.pid, process.guid.clone());
    (kept.init_time, kept.fini_time) = (process.init_time, process.fini_time);
    kept.counters.clone_from(&process.counters);
    kept.config.clone_from(&process.config);
    kept.config.retain(|key, _| SETTINGS.contains(&key.as_str()));
    kept.agents.clone_from(&process.agents);
    for agent in &mut kept.agents {
        agent.properties.retain(|key, _| AGENT_PROPERTIES.contains(&key.as_str()));
    }
    kept
}
