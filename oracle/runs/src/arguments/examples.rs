//! Puts differences between digests into words, by reading those calls again.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_formats::{Argument, Event, Name, Sink};

use crate::evidence::{Evidence, Source, Sources};
use crate::job::skim;
use crate::text::quoted;

/// By correlation id, the call in each source, by its label.
pub(super) struct Calls<'a>(BTreeMap<u64, Vec<(Sources, &'a str, Event)>>);

impl<'a> Calls<'a> {
    pub(super) fn read(evidence: &'a Evidence, sources: Sources, ids: &BTreeSet<u64>) -> Self {
        let mut calls = BTreeMap::<_, Vec<_>>::new();
        for source in evidence.each(sources) {
            let mut sink = Wanted { ids: ids.clone(), found: Vec::new() };
            source.files.iter().for_each(|file| _ = skim(&file.path, source.format, &mut sink));
            for (id, event) in sink.found {
                calls.entry(id).or_default().push((source.bit(), source.label.as_str(), event));
            }
        }
        Self(calls)
    }

    /// The names that `source` gives some call, and that the others do not, although they have
    /// arguments for it.
    pub(super) fn names_only_in(&self, source: &Source) -> BTreeSet<Name> {
        let mut names = BTreeSet::new();
        for sides in self.0.values() {
            let names_of = |is_own: bool| -> BTreeSet<_> {
                let sides = sides.iter().filter(|(bit, ..)| (*bit == source.bit()) == is_own);
                sides.flat_map(|(.., event)| &event.arguments).map(|it| &it.name).collect()
            };
            let (own, others) = (names_of(true), names_of(false));
            if !others.is_empty() {
                names.extend(own.difference(&others).copied().cloned());
            }
        }
        names
    }

    /// The call, and what each of `sources` has for the first argument on which they differ.
    pub(super) fn describe(&self, id: u64, sources: Sources, shows_types: bool) -> String {
        let all = self.0.get(&id).into_iter().flatten();
        let sides: Vec<_> = all.filter(|(bit, ..)| bit & sources != 0).collect();
        let function =
            sides.iter().find_map(|(.., event)| event.name.as_deref()).unwrap_or_default();
        let call = format!("{} (correlation id {id})", quoted(function));
        let show = |event: &Event, name: &str| {
            let named = event.arguments.iter().filter(|argument| &*argument.name == name);
            let text = |it: &Argument| quoted(if shows_types { &it.type_name } else { &it.value });
            let texts = Vec::from_iter(named.map(text)).join(" and ");
            if texts.is_empty() { "none".to_owned() } else { texts }
        };
        if shows_types {
            let signature = |(_, label, event): &&(_, &str, Event)| {
                let types = event.arguments.iter().map(|argument| show(event, &argument.name));
                format!("{label} has ({})", Vec::from_iter(types).join(", "))
            };
            return format!("{call}: {}", Vec::from_iter(sides.iter().map(signature)).join("; "));
        }
        let mut names = sides.iter().flat_map(|(.., event)| &event.arguments).map(|it| &it.name);
        let differs =
            |name: &str| sides.iter().any(|side| show(&side.2, name) != show(&sides[0].2, name));
        let Some(name) = names.find(|name| differs(name)) else { return call };
        let sides =
            sides.iter().map(|(_, label, event)| format!("{label} has {}", show(event, name)));
        format!("{call}, argument {}: {}", quoted(name), Vec::from_iter(sides).join("; "))
    }
}

struct Wanted {
    ids: BTreeSet<u64>,
    found: Vec<(u64, Event)>,
}

impl Sink for Wanted {
    fn event(&mut self, event: &Event) {
        if let Some(id) =
            event.correlation.filter(|id| event.category.is_api() && self.ids.remove(id))
        {
            self.found.push((id, event.clone()));
        }
    }

    fn wants_arguments(&self) -> bool {
        true
    }

    fn statistics_limit(&self) -> usize {
        0
    }

    fn is_done(&self) -> bool {
        self.ids.is_empty()
    }
}
