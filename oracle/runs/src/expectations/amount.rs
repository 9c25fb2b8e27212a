//! An expected number, or range of numbers.

use std::fmt;

use rocprof_oracle_findings::{Finding, Rule};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

/// Written as `24`, or as `{ min = 1, max = 30 }` with either bound optional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Amount {
    min: u64,
    max: Option<u64>,
}

impl Amount {
    pub(super) const SOME: Self = Self { min: 1, max: None };

    pub(super) fn allows(self, count: u64) -> bool {
        self.miss(count) == 0
    }

    /// How many `count` is too few or too many.
    fn miss(self, count: u64) -> u64 {
        self.min.saturating_sub(count) + self.max.map_or(0, |max| count.saturating_sub(max))
    }

    /// Whether `count` is allowed, and so is every larger one.
    pub(super) fn allows_from(self, count: u64) -> bool {
        self.max.is_none() && self.allows(count)
    }

    /// A finding of `rule`, unless `scope` has an allowed number of `what`.
    pub(super) fn check(self, rule: &Rule, what: &str, scope: &str, found: u64) -> Option<Finding> {
        (!self.allows(found)).then(|| {
            let message = format!("expected {self} {what}, but {scope} has {found}");
            rule.finding(message).with_miss(self.miss(found))
        })
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (min, None) => write!(formatter, "at least {min}"),
            (min, Some(max)) if min == max => write!(formatter, "{min}"),
            (0, Some(max)) => write!(formatter, "at most {max}"),
            (min, Some(max)) => write!(formatter, "{min} to {max}"),
        }
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AmountVisitor)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bounds {
    min: Option<u64>,
    max: Option<u64>,
}

struct AmountVisitor;

impl<'de> Visitor<'de> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a count, or a range such as { min = 1, max = 30 }")
    }

    fn visit_u64<E: Error>(self, count: u64) -> Result<Amount, E> {
        Ok(Amount { min: count, max: Some(count) })
    }

    fn visit_i64<E: Error>(self, count: i64) -> Result<Amount, E> {
        match u64::try_from(count) {
            Ok(count) => self.visit_u64(count),
            Err(_) => Err(E::invalid_value(Unexpected::Signed(count), &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Amount, A::Error> {
        match Bounds::deserialize(MapAccessDeserializer::new(map))? {
            Bounds { min: None, max: None } => Err(Error::custom("a range needs `min` or `max`")),
            Bounds { min: Some(min), max: Some(max) } if min > max => {
                Err(Error::custom(format_args!("`min` ({min}) is above `max` ({max})")))
            }
            Bounds { min, max } => Ok(Amount { min: min.unwrap_or(0), max }),
        }
    }
}
