//! Allocations against frees: those of one address, or of one queue's scratch memory.

use std::sync::Arc;

use rocprof_oracle_formats::Event;
use rocprof_oracle_sort::{Sorter, Store};

use crate::processes::Processes;
use crate::records::is_free;
use crate::role::Role;
use crate::rules::{UNPAIRED_MEMORY, UNPAIRED_SCRATCH};
use crate::violations::{Defect, Excuse, Violations};

/// The flag of a queue's second scratch area, which lives apart from its first.
const ALTERNATE_SCRATCH: u64 = 2;
/// In place of a scratch area, for other memory.
const NOT_SCRATCH: u64 = 1;

/// Keys are the process, the scratch area, the address or queue, a time, and 1 for a free.
pub(super) struct Memory(Sorter<5>);

impl Memory {
    pub(super) fn new(store: &Arc<Store>) -> Self {
        Self(Sorter::new(store))
    }

    pub(super) fn add_allocation(&mut self, event: &Event, process: u64) {
        self.add(event, [process, NOT_SCRATCH], event.address);
    }

    pub(super) fn add_scratch(&mut self, event: &Event, process: u64) {
        self.add(event, [process, event.flags.unwrap_or(0) & ALTERNATE_SCRATCH], event.queue);
    }

    fn add(&mut self, event: &Event, [process, area]: [u64; 2], place: Option<u64>) {
        let is_free = event.name.as_deref().is_some_and(is_free);
        // Another thread can be given an address before the call that freed it returns.
        let time = if is_free { event.start } else { event.end };
        if let (Some(place @ 1..), Some(time)) = (place, time) {
            self.0.push([process, area, place, time, is_free.into()]);
        }
    }

    pub(super) fn finish(self, processes: &Processes, violations: &mut Violations) {
        let mut held = None;
        for [process, area, place, time, is_free] in self.0.finish().cursor() {
            let (key, is_free) = (Some([process, area, place]), is_free == 1);
            let was_held = std::mem::replace(&mut held, key.filter(|_| !is_free)) == key;
            let what = match (is_free, was_held) {
                (true, false) => "a free has no allocation",
                (false, true) => "an allocation follows another with no free",
                _ => continue,
            };
            let (rule, role) = match area {
                NOT_SCRATCH => (&UNPAIRED_MEMORY, Role::Allocation),
                _ => (&UNPAIRED_SCRATCH, Role::Scratch),
            };
            violations.add(Defect::new(rule, what).unless(Excuse::Interrupted), role, || {
                let place = match area {
                    NOT_SCRATCH => format!("address {place:#x}"),
                    _ => format!("queue {place}"),
                };
                processes.label(process, format!("{place} at {time}"))
            });
        }
    }
}
