//! Where a sampled wave ran, and what its SIMD was doing.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::record::{Lenient, Text};
use crate::model::{Arbiter, PcSample};

/// Parses a sample's `hw_id` or `snapshot` into it.
pub(super) struct Hardware<'a>(pub(super) &'a mut PcSample);

impl<'de> DeserializeSeed<'de> for Hardware<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Hardware<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let sample = self.0;
        let flag = |map: &mut M| map.next_value().map(|Lenient(number)| number > Some(0));
        while let Some(Text(key)) = map.next_key()? {
            let pipe = |prefix| {
                let name = key.strip_prefix(prefix)?;
                Arbiter::PIPES.iter().position(|pipe| *pipe == name)
            };
            match (&*key, pipe("arb_state_issue_"), pipe("arb_state_stall_")) {
                ("chiplet", ..) => sample.chiplet = map.next_value()?,
                ("simd_id", ..) => sample.simd = map.next_value()?,
                ("wave_id", ..) => sample.wave_slot = map.next_value()?,
                ("stall_reason", ..) => {
                    let reason: Option<Text> = map.next_value()?;
                    sample.stall_reason = reason.map(|Text(text)| (*text).into());
                }
                ("dual_issue_valu", ..) => {
                    sample.arbiter.get_or_insert_default().dual_issue = flag(&mut map)?;
                }
                (_, Some(bit), _) => {
                    sample.arbiter.get_or_insert_default().issued |=
                        u16::from(flag(&mut map)?) << bit;
                }
                (_, _, Some(bit)) => {
                    sample.arbiter.get_or_insert_default().stalled |=
                        u16::from(flag(&mut map)?) << bit;
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}
