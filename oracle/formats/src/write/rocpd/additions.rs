//! What the schemas after 3.0.0 added. A table or column is made when the first record needs it, so
//! that the database of an older run has only the schema that it states.

use std::collections::BTreeMap;

use rusqlite::Result;
use serde_json::{Map, Value, json};

use super::database::Stored;
use super::{RocpdWriter, agent, schema};
use crate::{Category, Event, Name};

/// The name of the track of streamed counters.
const SPM_TRACK: &str = "SPM";

impl RocpdWriter {
    /// Adds `row` to the table of `category`, with the further fields of that category.
    pub(super) fn insert_record(
        &mut self,
        category: &Category,
        row: &[(&str, &dyn Stored)],
        event: &Event,
    ) -> Result<u64> {
        let definition = category.definition().expect("only a known category has a table");
        let (table, fields) = (definition.table.trim_start_matches("rocpd_"), definition.fields);
        if event.known_numbers(category).next().is_some() {
            self.database.add_columns(table, fields)?;
        }
        if !self.database.has_added_columns(table) {
            return self.database.insert(table, row);
        }
        let values: Vec<_> = fields.iter().map(|field| event.number(field)).collect();
        let further = fields.iter().zip(&values).map(|(field, value)| (*field, value as _));
        self.database.insert(table, &Vec::from_iter(row.iter().copied().chain(further)))
    }

    /// Writes a record of a category that has had a `table` only since schema 3.0.0.
    pub(super) fn in_later_table(&mut self, table: &'static str, event: &Event) -> Result<u64> {
        if self.later_tables.insert(table) {
            self.database.add_table(table)?;
        }
        let event_id = self.shared_fields(event)?;
        let name = self.database.string(event.name.as_deref())?;
        let (queue, stream) = self.queue_and_stream(event);
        self.insert_record(
            &event.category,
            &[
                ("tid", &event.thread),
                ("start", &event.start),
                ("end", &event.end),
                ("name_id", &name),
                ("agent_id", &agent(event.agent)),
                ("queue_id", &queue),
                ("stream_id", &stream),
                ("event_id", &event_id),
            ],
            event,
        )
    }

    /// Writes streamed counters: a sample for each time, on the event of their kernel.
    pub(super) fn streamed_counters(&mut self, event: &Event) -> Result<()> {
        if !self.database.has_added_columns("pmc_event") {
            self.database.add_columns("pmc_event", &["sample_id"])?;
            self.database.execute(&schema::views_without_streamed_counters())?;
        }
        // As in rocprofv3's databases, a kernel that is known only by these has no times.
        let event_id = self.stand_in(&Event { start: Some(0), end: Some(0), ..event.clone() })?;
        let track = self.track(event.thread, Some(&Name::from(SPM_TRACK)))?;
        let mut samples = BTreeMap::new();
        for counter in &event.counters {
            let time = counter.time.unwrap_or(0);
            let sample = match samples.get(&time) {
                Some(known) => *known,
                None => self.sample(track, Some(time), event_id)?,
            };
            samples.insert(time, sample);
            self.counter_value(event_id, counter, None, Some(sample))?;
        }
        Ok(())
    }
}

/// The `extdata` of a KFD record's event, which has every number as text.
pub(super) fn kfd_extdata(event: &Event) -> Value {
    let typed = [("agent_id", agent(event.agent)), ("address", event.address)];
    let typed = typed.into_iter().filter_map(|(name, number)| Some((name, number?)));
    let numbers = typed.chain(event.known_numbers(&event.category));
    let members = numbers.map(|(name, number)| (name.to_owned(), number.to_string().into()));
    json!({ "kfd": Map::from_iter(members) })
}
