//! Telling a library's release by what it makes of a few small traces.

use rocprof_oracle_records::Records;
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_sqtt::text::{self, Assembled};

use super::library::LibraryPool;
use crate::{Engine, Trace, compare_records};

const PROBES: [&str; 2] = [include_str!("probes/gfx11.sqtt"), include_str!("probes/gfx9.sqtt")];

/// Which profile a library resembles.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    Exactly(Profile),
    Nearest(Profile),
    /// It died on a probe, or found no wave in one.
    None,
}

/// `expected` wins a tie.
pub(super) fn likeness(library: &LibraryPool, expected: Profile) -> Likeness {
    judge(expected, |trace| {
        let mut records = Records::default();
        library.decode(trace, &mut records).ok().map(|_| records)
    })
}

fn judge(expected: Profile, decode: impl Fn(&Trace<'_>) -> Option<Records>) -> Likeness {
    let mut distances = vec![0; Profile::ALL.len()];
    for probe in PROBES {
        let Assembled { bytes, listing, .. } = text::assemble(probe).expect("a valid probe");
        let trace = Trace::from_bytes(&bytes, &listing);
        let Some(theirs) = decode(&trace).filter(|records| !records.waves.is_empty()) else {
            return Likeness::None;
        };
        for (distance, &profile) in distances.iter_mut().zip(Profile::ALL) {
            let disagreements = compare_records(&in_rust(profile, &trace), &theirs, &listing);
            *distance += disagreements.iter().map(|found| found.count).sum::<u64>();
        }
    }
    let ranked = distances.into_iter().zip(Profile::ALL.iter().copied());
    match ranked.min_by_key(|&(distance, profile)| (distance, profile != expected)) {
        Some((0, profile)) => Likeness::Exactly(profile),
        Some((_, profile)) => Likeness::Nearest(profile),
        None => Likeness::None,
    }
}

fn in_rust(profile: Profile, trace: &Trace<'_>) -> Records {
    let mut records = Records::default();
    Engine::rust(profile).decode(trace, &mut records);
    records
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probes_tell_every_profile_from_every_other() {
        for &profile in Profile::ALL {
            for &expected in Profile::ALL {
                let found = judge(expected, |trace| Some(in_rust(profile, trace)));
                assert_eq!(found, Likeness::Exactly(profile));
            }
        }
    }

    #[test]
    fn a_faulty_build_is_nearest_to_the_release_that_it_came_from() {
        for &profile in Profile::ALL {
            let found = judge(Profile::default(), |trace| {
                let mut records = in_rust(profile, trace);
                records.waves[0].instructions[0].set_stall(99);
                Some(records)
            });
            assert_eq!(found, Likeness::Nearest(profile));
        }
    }
}
