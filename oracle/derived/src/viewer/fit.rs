//! Finds the decoder whose records come closest to the files.

use std::collections::BTreeSet;

use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::Engine;

use super::table::{Part, Table};

/// How one decode differs from the files.
#[derive(Debug, Default)]
pub(super) struct Differences {
    pub(super) parts: BTreeSet<Part>,
    /// All tables that the decode gives.
    pub(super) tables: BTreeSet<Table>,
}

impl Differences {
    /// A difference in a confirmed table counts for more than any number in the others.
    fn distance(&self) -> (usize, usize) {
        let confirmed = self.parts.iter().filter(|(table, _)| table.is_confirmed()).count();
        (confirmed, self.parts.len() - confirmed)
    }
}

pub(super) struct Fit {
    /// The closest decoder.
    pub(super) engine: Engine,
    /// The releases whose records differ from the files in just the same parts.
    pub(super) profiles: Vec<Profile>,
    pub(super) differences: Differences,
}

impl Fit {
    pub(super) fn of(profile: Profile, measure: &mut impl FnMut(&Engine) -> Differences) -> Self {
        let engine = Engine::rust(profile);
        Self { differences: measure(&engine), engine, profiles: vec![profile] }
    }
}

/// Tries every profile. `measure` decodes the traces with an engine, and compares.
pub(super) fn closest(mut measure: impl FnMut(&Engine) -> Differences) -> Fit {
    let fits = Profile::ALL.iter().map(|&profile| Fit::of(profile, &mut measure));
    let closer = |mut best: Fit, next: Fit| {
        if next.differences.parts == best.differences.parts {
            best.profiles.extend(&next.profiles);
        }
        if next.differences.distance() < best.differences.distance() { next } else { best }
    };
    fits.reduce(closer).expect("there is a profile")
}
