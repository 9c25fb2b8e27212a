//! The keys of a record that become its [details](crate::Event::details).

use serde::de::MapAccess;
use serde_json::Value;

use crate::model::{DetailValue, Event, Interner, Name};
use crate::read::details::{self, MAX_DETAILS};

/// Remembers the keys of one array's records, so that each is looked at once.
#[derive(Default)]
pub(super) struct DetailKeys {
    keys: Vec<(String, Option<Name>)>,
    texts: Interner,
    /// The keys that this version does not know, and that have not been reported.
    pub(super) unknown: Vec<String>,
}

impl DetailKeys {
    /// Reads the value of `key` into `event`.
    pub(super) fn read<'de, M: MapAccess<'de>>(
        &mut self,
        key: &str,
        map: &mut M,
        event: &mut Event,
    ) -> Result<(), M::Error> {
        let value = self.value(&map.next_value()?);
        let index = self.keys.iter().position(|(known, _)| known == key);
        if let Some((_, Some(name))) = index.or_else(|| self.learn(key)).map(|at| &self.keys[at]) {
            details::add(event, name, value);
        }
        Ok(())
    }

    fn learn(&mut self, key: &str) -> Option<usize> {
        let name = details::name(key);
        if !name.as_deref().is_some_and(details::is_known) {
            self.unknown.push(key.to_owned());
        }
        (self.keys.len() < MAX_DETAILS).then(|| {
            self.keys.push((key.to_owned(), name));
            self.keys.len() - 1
        })
    }

    fn value(&mut self, value: &Value) -> Option<DetailValue> {
        match value {
            Value::Bool(flag) => Some(DetailValue::Number((*flag).into())),
            Value::Number(number) => {
                number.as_u64().or(number.as_i64().map(i64::cast_unsigned)).map(DetailValue::Number)
            }
            Value::String(text) => details::parse(text, &mut self.texts),
            Value::Object(parts) => self.value(parts.get("handle").or(parts.get("value"))?),
            Value::Null | Value::Array(_) => None,
        }
    }
}
