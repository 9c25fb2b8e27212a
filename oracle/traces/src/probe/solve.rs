//! From a library's answers to the switches with which the Rust decoder gives them too.
//!
//! A probe depends on its own switch above all, but on others too. So each switch in turn takes the
//! setting under which its probe comes closest, until none changes.

use rocprof_oracle_sqtt::{Behaviours, Profile, Setting};

use super::{Answer, Probe};

/// Real builds settle in three rounds. This only ends a cycle.
const MAX_ROUNDS: usize = 16;

/// A probe, and what the library made of it.
pub(super) type Answered<'a> = (&'a Probe, &'a Answer);

pub(super) fn solve(answered: &[Answered<'_>], mut fit: Behaviours) -> Behaviours {
    for _ in 0..MAX_ROUNDS {
        let (before, mut misfits) = (fit, Vec::new());
        for &(probe, answer) in answered {
            let distance = probe.distance(fit, answer);
            if distance == 0 {
                continue;
            }
            let flipped = probe.flip(fit);
            let flipped_distance = probe.distance(flipped, answer);
            if flipped_distance < distance {
                fit = flipped;
            }
            if flipped_distance > 0 {
                misfits.push((probe, answer));
            }
        }
        if fit == before {
            match flip_a_pair(&misfits, fit) {
                Some(better) => fit = better,
                None => break,
            }
        }
    }
    fit
}

/// Switches that exclude each other share a probe. One that is wrongly on hides the right one, so
/// that neither flip helps by itself.
fn flip_a_pair(misfits: &[Answered<'_>], fit: Behaviours) -> Option<Behaviours> {
    misfits.iter().enumerate().find_map(|(index, &(first, answer))| {
        let others = misfits[..index].iter().filter(|(other, _)| other.trace == first.trace);
        let mut flips = others.map(|(other, _)| other.flip(first.flip(fit)));
        flips.find(|&flipped| first.distance(flipped, answer) < first.distance(fit, answer))
    })
}

/// `fit` as changes to `release`. A switch whose probe has no answer is set as in the release.
pub(super) fn relative_to(
    release: Profile,
    fit: Behaviours,
    answered: &[Answered<'_>],
) -> Behaviours {
    let measured = answered.iter().fold(release.into(), |all: Behaviours, (probe, _)| {
        let Probe { switch: Some(switch), architecture, .. } = **probe else { return all };
        all.with_for(switch, architecture, fit.has(switch, architecture))
    });
    measured.rebased(release)
}

/// `fit` as changes to the release that needs the fewest. The later release wins a tie, so that a
/// defect which has come back is not taken for an old build.
pub(super) fn nearest(fit: Behaviours, answered: &[Answered<'_>]) -> Behaviours {
    let size = |change: &Setting| change.architectures.len();
    (Profile::ALL.iter().rev().map(|&release| relative_to(release, fit, answered)))
        .min_by_key(|candidate| candidate.changes().iter().map(size).sum::<usize>())
        .unwrap_or(fit)
}
