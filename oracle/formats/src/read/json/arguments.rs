//! The `args` of a record, digested without being kept.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};

use crate::model::ArgumentDigest;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Argument<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    #[serde(borrow)]
    value: Cow<'a, str>,
}

pub(super) struct Digested<'a>(pub(super) &'a mut ArgumentDigest);

impl<'de> DeserializeSeed<'de> for Digested<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Digested<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array of arguments")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut arguments: S) -> Result<(), S::Error> {
        while let Some(Argument { name, r#type, value }) = arguments.next_element()? {
            self.0.add(name.as_bytes(), r#type.as_bytes(), value.as_bytes());
        }
        Ok(())
    }
}
