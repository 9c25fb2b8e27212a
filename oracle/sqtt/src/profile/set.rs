//! The switches that are on for one trace.

use super::{Profile, Switch};

/// A bit for each [`Switch`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Switches(u128);

const _: () = assert!(Switch::ALL.len() <= u128::BITS as usize);

impl Switches {
    pub(crate) fn of(release: Profile) -> Self {
        const BY_RELEASE: [Switches; Profile::ALL.len()] = {
            let (mut sets, mut index) = ([Switches(0); Profile::ALL.len()], 0);
            while index < Profile::ALL.len() * Switch::ALL.len() {
                let (release, switch) = (index / Switch::ALL.len(), index % Switch::ALL.len());
                let is_on = Switch::ALL[switch].is_on_in(Profile::ALL[release]);
                sets[release].0 |= (is_on as u128) << switch;
                index += 1;
            }
            sets
        };
        BY_RELEASE[release as usize]
    }

    #[inline(always)]
    pub(crate) fn has(self, switch: Switch) -> bool {
        self.0 >> switch as u8 & 1 == 1
    }

    pub(super) fn set(&mut self, switch: Switch, is_on: bool) {
        self.0 = self.0 & !(1 << switch as u8) | u128::from(is_on) << switch as u8;
    }

    /// A number below `2^N` for the settings of `switches`, by which tables are cached.
    pub(crate) fn index<const N: usize>(self, switches: [Switch; N]) -> usize {
        switches.iter().fold(0, |index, &switch| index << 1 | usize::from(self.has(switch)))
    }
}
