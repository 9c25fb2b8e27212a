//! `occupancy.json`. Its layout depends on all of its records, so they wait in a sorter.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use rocprof_oracle_records::{Dispatch, Event, EventKind};
use rocprof_oracle_sort::{Sorter, Store};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::json_file::JsonFile;
use crate::export::code::CaptureCode;
use crate::viewer::model::records::{
    self, BASIC_OCCUPANCY_FIELDS, DISPATCH_KEYS, EVENT_KEYS, OCCUPANCY_FIELDS, Series,
};
use crate::viewer::model::{VERSION, VERSION_WITH_EVENTS};

/// Beyond a share of this, records wait on disk.
const MEMORY_BYTES: u64 = 256 << 20;
/// The shader engine, the order of arrival, and the row.
const ROW_KEY: usize = 2 + OCCUPANCY_FIELDS.len();

pub(super) struct OccupancyFile {
    store: Arc<Store>,
    rows: Sorter<ROW_KEY>,
    /// By shader engine and time, and dispatches before events. The payload is the entry's JSON.
    events: Sorter<4>,
    arrivals: u64,
    /// Whether the decoder gave anything that the first layout has no place for.
    needs_events: bool,
}

impl OccupancyFile {
    pub(super) fn new() -> Self {
        let store = Store::new(MEMORY_BYTES);
        let (rows, events) = (Sorter::new(&store), Sorter::new(&store));
        Self { store, rows, events, arrivals: 0, needs_events: false }
    }

    pub(super) fn version(&self) -> &'static str {
        if self.needs_events { VERSION_WITH_EVENTS } else { VERSION }
    }

    pub(super) fn add_row(&mut self, shader_engine: u32, row: &[i64]) {
        self.needs_events |= row[BASIC_OCCUPANCY_FIELDS..].iter().any(|&value| value != 0);
        self.arrivals += 1;
        let mut key = [0; ROW_KEY];
        key[..2].copy_from_slice(&[shader_engine.into(), self.arrivals]);
        key[2..].copy_from_slice(bytemuck::cast_slice(row));
        self.rows.push(key);
    }

    pub(super) fn add_event(&mut self, shader_engine: u32, event: &Event) {
        let mut entry = json!({"kind": "event", "byte_offset": event.byte_offset});
        let [low, high] = [event.payload as u32, (event.payload >> 32) as u32];
        match event.kind {
            EventKind::CODE_OBJECT_LOAD | EventKind::CODE_OBJECT_UNLOAD => {
                entry["code_object_id"] = event.payload.into();
            }
            EventKind::CLUSTER_BARRIER => {
                (entry["cluster_id"], entry["barrier_id"]) = (low.into(), high.into());
            }
            _ => {}
        }
        self.add_entry(shader_engine, Series::Events, &EVENT_KEYS, &records::event(event), entry);
    }

    pub(super) fn add_dispatch(&mut self, shader_engine: u32, it: &Dispatch, code: &CaptureCode) {
        let entry = json!({
            "kind": "dispatch",
            "byte_offset": it.byte_offset,
            "kernel_name": code.kernel(it.entry).name,
            "entry_point": {"address": it.entry.address, "code_object_id": it.entry.code_object},
        });
        let row = records::dispatch(it, code.kernel_id(it.entry));
        self.add_entry(shader_engine, Series::Dispatches, &DISPATCH_KEYS, &row, entry);
    }

    fn add_entry(
        &mut self,
        engine: u32,
        series: Series,
        keys: &[&str],
        row: &[i64],
        mut entry: Value,
    ) {
        keys.iter().zip(series.numbers(row)).for_each(|(key, value)| entry[key] = value.into());
        self.needs_events = true;
        self.arrivals += 1;
        let time = row[0].abs_diff(i64::MIN);
        let key = [engine.into(), time, (series == Series::Events).into(), self.arrivals];
        self.events.push_with(key, |payload| payload.extend(entry.to_string().bytes()));
    }

    pub(super) fn write(self, path: &Path, code: &CaptureCode) -> io::Result<()> {
        let version = self.version();
        let width = if self.needs_events { OCCUPANCY_FIELDS.len() } else { BASIC_OCCUPANCY_FIELDS };
        let mut file = JsonFile::create(path)?;
        for [shader_engine, _, row @ ..] in self.rows.finish().cursor() {
            file.push(&shader_engine.to_string(), &row[..width])?;
        }
        let names = code.kernels.iter().enumerate().map(|(id, it)| (id.to_string(), &it.name));
        file.insert("dispatches", &BTreeMap::from_iter(names))?;
        if self.needs_events {
            let events = self.events.finish();
            let mut cursor = events.cursor();
            file.insert_object("events", |file| {
                while let Some([shader_engine, ..]) = cursor.key() {
                    let entry: &RawValue = serde_json::from_slice(cursor.payload())?;
                    file.push(&shader_engine.to_string(), entry)?;
                    cursor.next();
                }
                Ok(())
            })?;
            file.insert("occupancy_fields", &OCCUPANCY_FIELDS)?;
        }
        file.insert("version", version)?;
        self.store.check()?;
        file.finish()
    }
}
