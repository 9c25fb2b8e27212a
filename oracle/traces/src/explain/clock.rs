//! Tests whether timestamps moved by the same step at every TIME packet.

use std::collections::BTreeMap;

use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_sqtt::packet::{Kind, Located, Reader};

use crate::Trace;

/// The packets of `trace`, as far as they can be read.
pub(super) fn packets<'a>(
    trace: &'a Trace<'_>,
    profile: Profile,
) -> impl Iterator<Item = Located> + 'a {
    let reader = trace.reader().ok().and_then(|input| Reader::new(input, profile).ok());
    reader.into_iter().flatten().flatten()
}

type Votes = BTreeMap<Option<i64>, u64>;

/// The guess that one side keeps the time of its profile, and the other counts TIME packets
/// differently.
pub(super) struct Hypothesis {
    side: usize,
    /// When each TIME packet comes, on that side.
    times: Vec<i64>,
    /// The offset of the first.
    pub(super) first_offset: Option<u64>,
    /// How many timestamps of packets speak for each step, or for none: what a TIME packet adds to
    /// the new time more than to the old.
    exact: Votes,
    /// The same for clock samples, of which decoders average a few.
    samples: Votes,
}

impl Hypothesis {
    pub(super) fn new(trace: &Trace<'_>, side: usize, profile: Profile) -> Self {
        let (mut times, mut first_offset) = (Vec::new(), None);
        for at in packets(trace, profile).filter(|at| at.packet.kind() == Kind::Time) {
            first_offset.get_or_insert(at.bit_offset / 8);
            times.push(at.time);
        }
        Self { side, times, first_offset, exact: Votes::new(), samples: Votes::new() }
    }

    /// Takes the old and the new time of one packet.
    pub(super) fn test(&mut self, times: [i64; 2]) {
        // A second opinion refutes it already.
        if self.exact.len() < 2
            && let Some(vote) = self.vote(times)
        {
            *self.exact.entry(vote).or_default() += 1;
        }
    }

    /// Takes those of a clock sample, which is all that an idle shader engine has.
    pub(super) fn sample(&mut self, times: [i64; 2]) {
        if let Some(vote) = self.vote(times) {
            *self.samples.entry(vote).or_default() += 1;
        }
    }

    fn vote(&self, times: [i64; 2]) -> Option<Option<i64>> {
        let before = self.times.partition_point(|&time| time <= times[self.side]) as i64;
        let shift = times[1].wrapping_sub(times[0]);
        let step = (shift.checked_rem(before) == Some(0)).then(|| shift / before);
        (before != 0 || shift != 0).then_some(step)
    }

    /// The step, if it accounts for every packet; with no packets, for most samples.
    pub(super) fn step(&self) -> Option<i64> {
        let votes = if self.exact.is_empty() { &self.samples } else { &self.exact };
        let all: u64 = votes.values().sum();
        let (step, _) = votes.iter().find(|(_, count)| 2 * **count > all)?;
        step.filter(|&step| step != 0 && self.exact.len() < 2)
    }
}
