//! Any set of switches, whether or not a release had it.

use std::fmt;
use std::str::FromStr;

use super::{Profile, Switch, Switches};
use crate::{Architecture, UnknownName};

/// A release, with any switch set otherwise for any architecture.
///
/// As text it is the release and then each change: `+` turns a switch on and `-` turns it off, for
/// every architecture that it affects or for those named after an `@`.
///
/// ```
/// use rocprof_oracle_sqtt::{Architecture::*, Behaviours, Profile, Switch};
///
/// let build: Behaviours = "0.1.6,+time-bias-of-eight@gfx11".parse()?;
/// assert_eq!(build.release(), Profile::V0_1_6);
/// assert!(build.has(Switch::TimeBiasOfEight, Gfx11) && !build.has(Switch::TimeBiasOfEight, Gfx12));
/// # Ok::<(), rocprof_oracle_sqtt::UnknownName>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Behaviours {
    release: Profile,
    by_architecture: [Switches; Architecture::ALL.len()],
}

/// A switch that one decoder sets otherwise than another. It displays as `+name@gfx9`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// The switch.
    pub switch: Switch,
    /// Whether the first decoder has it on.
    pub is_on: bool,
    /// Where.
    pub architectures: Vec<Architecture>,
}

impl Behaviours {
    /// What to use when nothing was asked for; see [`Profile::default_for`].
    pub fn default_for(architecture: Option<Architecture>) -> Self {
        architecture.map(Profile::default_for).unwrap_or_default().into()
    }

    /// The release that these are changes to.
    pub fn release(&self) -> Profile {
        self.release
    }

    /// Whether `switch` is on for traces of `architecture`.
    pub fn has(&self, switch: Switch, architecture: Architecture) -> bool {
        self.on(architecture).has(switch)
    }

    /// The same with `switch` set for every architecture.
    #[must_use]
    pub fn with(self, switch: Switch, is_on: bool) -> Self {
        let architectures = switch.architectures().iter();
        architectures.fold(self, |this, &architecture| this.with_for(switch, architecture, is_on))
    }

    /// The same with `switch` set for one of the architectures that it affects.
    #[must_use]
    pub fn with_for(mut self, switch: Switch, architecture: Architecture, is_on: bool) -> Self {
        // A second header or a damaged one takes a trace into another architecture's rules, so the
        // architectures that a switch does not affect follow the first that it does.
        let affected = switch.architectures();
        for &other in Architecture::ALL {
            let leader = if affected.contains(&other) { other } else { affected[0] };
            if leader == architecture {
                self.by_architecture[other as usize].set(switch, is_on);
            }
        }
        self
    }

    /// Whether the setting of `switch` matters on `architecture`, given the other switches.
    pub fn depends_on(&self, switch: Switch, architecture: Architecture) -> bool {
        let is_active = |other: Switch| {
            let applies = other.architectures().contains(&architecture);
            self.has(other, architecture)
                && (other == Switch::KnowsGfx1250
                    || applies && self.depends_on(other, architecture))
        };
        let row = switch.row();
        switch.architectures().contains(&architecture)
            && (self.reads(architecture) || switch == Switch::KnowsGfx1250)
            && row.needs.is_none_or(is_active)
            && !row.unless.iter().copied().any(is_active)
    }

    /// Whether traces of `architecture` are decoded at all.
    pub fn reads(&self, architecture: Architecture) -> bool {
        architecture != Architecture::Gfx1250 || self.has(Switch::KnowsGfx1250, architecture)
    }

    /// The settings that matter here and that `other` has the other way.
    pub fn differences(&self, other: impl Into<Self>) -> Vec<Setting> {
        let other = other.into();
        self.settings(|switch, architecture| {
            self.has(switch, architecture) != other.has(switch, architecture)
                && self.depends_on(switch, architecture)
        })
    }

    /// Every setting that matters.
    pub fn all_settings(&self) -> Vec<Setting> {
        self.settings(|switch, architecture| self.depends_on(switch, architecture))
    }

    /// The [`differences`](Self::differences) from its release.
    pub fn changes(&self) -> Vec<Setting> {
        self.differences(self.release)
    }

    /// The known defects that it has.
    pub fn defects(&self) -> Vec<Setting> {
        self.settings(|switch, architecture| {
            switch.is_defect()
                && self.has(switch, architecture)
                && self.depends_on(switch, architecture)
        })
    }

    /// Whether its release and each of its changes were run against a library.
    pub fn was_run(&self) -> bool {
        self.release.was_run() && self.changes().iter().all(|it| it.switch.was_run(it.is_on))
    }

    /// The same results, as changes to `release`.
    #[must_use]
    pub fn rebased(&self, release: Profile) -> Self {
        self.differences(release).iter().fold(release.into(), Self::with_setting)
    }

    /// The same with one change.
    #[must_use]
    pub fn with_setting(self, setting: &Setting) -> Self {
        let set = |this: Self, &on| this.with_for(setting.switch, on, setting.is_on);
        setting.architectures.iter().fold(self, set)
    }

    pub(crate) fn on(&self, architecture: Architecture) -> Switches {
        self.by_architecture[architecture as usize]
    }

    fn settings(&self, is_wanted: impl Fn(Switch, Architecture) -> bool) -> Vec<Setting> {
        let mut settings = Vec::new();
        for (&switch, is_on) in Switch::ALL.iter().flat_map(|it| [(it, true), (it, false)]) {
            let architectures: Vec<_> = (switch.architectures().iter().copied())
                .filter(|&on| self.has(switch, on) == is_on && is_wanted(switch, on))
                .collect();
            if !architectures.is_empty() {
                settings.push(Setting { switch, is_on, architectures });
            }
        }
        settings
    }
}

impl From<Profile> for Behaviours {
    fn from(release: Profile) -> Self {
        Self { release, by_architecture: [Switches::of(release); _] }
    }
}

impl Default for Behaviours {
    fn default() -> Self {
        Profile::default().into()
    }
}

impl fmt::Display for Behaviours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.release)?;
        self.changes().iter().try_for_each(|change| write!(f, ",{change}"))
    }
}

impl fmt::Debug for Behaviours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Behaviours {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut words = text.split(',').map(str::trim);
        let release: Profile = words.next().unwrap_or_default().parse()?;
        words.try_fold(release.into(), |this: Self, word| Ok(this.with_setting(&word.parse()?)))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_on { '+' } else { '-' }, self.switch)?;
        if self.architectures == self.switch.architectures() {
            return Ok(());
        }
        self.architectures.iter().try_for_each(|architecture| write!(f, "@{architecture}"))
    }
}

impl FromStr for Setting {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut words = text.strip_prefix(['+', '-']).unwrap_or(text).split('@');
        let switch: Switch = words.next().unwrap_or_default().parse()?;
        let affected = switch.architectures();
        let what = "architecture for this switch";
        let mut architectures = words
            .map(|name| crate::error::find_by_name(what, name, affected, |known| known.name()))
            .collect::<Result<Vec<_>, _>>()?;
        if architectures.is_empty() {
            architectures = affected.to_vec();
        }
        Ok(Self { switch, is_on: !text.starts_with('-'), architectures })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_lists_only_the_changes_that_matter_and_reads_back() {
        for (text, shown) in [
            ("0.2", "0.2"),
            ("0.2, global-is-flat", "0.2,+global-is-flat"),
            ("0.1.4,-barrier-is-plain@gfx10@gfx12", "0.1.4,-barrier-is-plain@gfx10@gfx12"),
            ("0.1.6,-reads-past-the-end,+reads-past-the-end", "0.1.6"),
            ("0.1.6,+mi350-lds-scaled", "0.1.6"),
        ] {
            assert_eq!(text.parse::<Behaviours>().unwrap().to_string(), shown);
            assert_eq!(shown.parse::<Behaviours>().unwrap().to_string(), shown);
        }
        for wrong in ["0.3", "0.2,+nothing", "0.2,+gfx9-waves-linger@gfx12", "0.2,"] {
            assert!(wrong.parse::<Behaviours>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn every_switch_has_a_name_of_its_own_and_a_sentence() {
        for &switch in Switch::ALL {
            assert_eq!(switch.name().parse(), Ok(switch));
            assert!(switch.sentence().ends_with('.'), "{switch}");
        }
    }
}
