//! An expected value: of a counter, or in the result of a query.

use std::cmp::Ordering;
use std::fmt;

use rocprof_oracle_formats::rocpd_api::Value;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::text::quoted;

/// Integers stay apart from floats, which cannot hold a timestamp or an exec mask exactly.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a number")]
pub(super) enum Number {
    Integer(i64),
    Real(f64),
}

impl Number {
    fn as_real(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Real(number) => number,
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(one), Self::Integer(other)) => one.partial_cmp(other),
            _ => self.as_real().partial_cmp(&other.as_real()),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(formatter),
            Self::Real(number) => number.fmt(formatter),
        }
    }
}

/// Written as `24`, `0.5`, `"text"`, or `{ min = 1, max = 30 }` with either bound optional.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expected {
    Range(Range),
    Text(String),
}

// A bound that is NaN is refused.
impl Eq for Expected {}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Range {
    min: Option<Number>,
    max: Option<Number>,
}

impl Expected {
    pub(super) fn allows(&self, value: &Value) -> bool {
        let (range, number) = match (self, value) {
            (Self::Text(expected), Value::Text(text)) => return expected == text,
            (Self::Range(range), Value::Integer(number)) => (range, Number::Integer(*number)),
            (Self::Range(range), Value::Real(number)) => (range, Number::Real(*number)),
            _ => return false,
        };
        range.min.is_none_or(|min| min <= number) && range.max.is_none_or(|max| number <= max)
    }

    /// How far an integer is from what is allowed, so that a waiver can put a limit on a lost count.
    pub(super) fn miss(&self, value: &Value) -> Option<u64> {
        let (Self::Range(range), Value::Integer(found)) = (self, value) else { return None };
        let distance = |bound| match bound {
            Number::Integer(bound) => Some(bound.abs_diff(*found)),
            Number::Real(_) => None,
        };
        range.min.into_iter().chain(range.max).filter_map(distance).min()
    }

    fn between<E: Error>(min: Option<Number>, max: Option<Number>) -> Result<Self, E> {
        match (min, max) {
            (None, None) => Err(E::custom("a range needs `min` or `max`")),
            _ if min.into_iter().chain(max).any(|bound| bound.as_real().is_nan()) => {
                Err(E::custom("no value equals nan"))
            }
            (Some(min), Some(max)) if min > max => {
                Err(E::custom(format_args!("`min` ({min}) is above `max` ({max})")))
            }
            _ => Ok(Self::Range(Range { min, max })),
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(&quoted(text)),
            Self::Range(range) => match (range.min, range.max) {
                (Some(min), Some(max)) if min == max => write!(formatter, "{min}"),
                (Some(min), Some(max)) => write!(formatter, "{min} to {max}"),
                (Some(min), None) => write!(formatter, "at least {min}"),
                (None, Some(max)) => write!(formatter, "at most {max}"),
                (None, None) => formatter.write_str("any number"),
            },
        }
    }
}

impl<'de> Deserialize<'de> for Expected {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ExpectedVisitor)
    }
}

struct ExpectedVisitor;

impl<'de> Visitor<'de> for ExpectedVisitor {
    type Value = Expected;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a number, a text, or a range such as { min = 1, max = 30 }")
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Expected, E> {
        Expected::between(Some(Number::Integer(number)), Some(Number::Integer(number)))
    }

    /// rocpd stores an integer of 2^63 or more as negative.
    fn visit_u64<E: Error>(self, number: u64) -> Result<Expected, E> {
        self.visit_i64(number.cast_signed())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Expected, E> {
        Expected::between(Some(Number::Real(number)), Some(Number::Real(number)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Expected, E> {
        Ok(Expected::Text(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Expected, A::Error> {
        let Range { min, max } = Range::deserialize(MapAccessDeserializer::new(map))?;
        Expected::between(min, max)
    }
}

/// A value as messages show it, so that NULL, `1` and `"1"` look different.
pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::Null => "NULL".to_owned(),
        Value::Integer(_) | Value::Real(_) => value.to_string(),
        Value::Text(_) | Value::Blob(_) => quoted(&value.to_string()),
    }
}
