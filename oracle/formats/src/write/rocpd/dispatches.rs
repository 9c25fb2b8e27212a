//! Kernels and their counters. Counters hang on the row of their kernel, which may come before
//! them, after them or never; so a row made from the counters' own record stands in until the end.

use rusqlite::Result;
use serde_json::{Map, Value, json};

use super::database::Stored;
use super::{RocpdWriter, agent};
use crate::model::REPLAY_PASS;
use crate::{Category, CounterValue, Event, Extent};

const DROP_STAND_INS: &str = "
    CREATE TEMP TABLE moves (stand_in INTEGER PRIMARY KEY, kernel INTEGER);
    INSERT INTO moves SELECT event_id, kernel FROM (
        SELECT event_id, first_value(event_id) OVER (
            PARTITION BY dispatch_id ORDER BY event_id IN rocpd_stand_in@, event_id) AS kernel
        FROM rocpd_kernel_dispatch@ WHERE dispatch_id IS NOT NULL)
    WHERE event_id IN rocpd_stand_in@ AND event_id != kernel;
    UPDATE rocpd_pmc_event@ SET event_id = kernel FROM moves WHERE event_id = stand_in;
    UPDATE rocpd_sample@ SET event_id = kernel FROM moves WHERE event_id = stand_in;
    DELETE FROM rocpd_kernel_dispatch@ WHERE event_id IN (SELECT stand_in FROM moves);
    DELETE FROM rocpd_event@ WHERE id IN (SELECT stand_in FROM moves)";

impl RocpdWriter {
    pub(super) fn counters(&mut self, event: &Event) -> Result<()> {
        // Only Perfetto has counters without a dispatch id, and it has them on their kernel.
        let kernel = self.last_dispatch.take().filter(|_| event.dispatch_id.is_none());
        let event_id = kernel.map_or_else(|| self.stand_in(event), Ok)?;
        // Direct CSV does not number the passes of a replay, which follow each other.
        let same = self.last_counters.filter(|(id, _)| Some(*id) == event.dispatch_id);
        let pass = event.number(REPLAY_PASS).or(same.map(|(_, pass)| pass.saturating_add(1)));
        self.last_counters = event.dispatch_id.map(|id| (id, pass.unwrap_or(0)));
        event.counters.iter().try_for_each(|it| self.counter_value(event_id, it, pass, None))
    }

    /// Writes a value, with the pass of a replay or the sample of a streamed counter.
    pub(super) fn counter_value(
        &mut self,
        event_id: u64,
        counter: &CounterValue,
        pass: Option<u64>,
        sample: Option<u64>,
    ) -> Result<()> {
        let extdata = pass.map_or(json!({}), |pass| json!({ REPLAY_PASS: pass }));
        let row: [(_, &dyn Stored); 5] = [
            ("event_id", &event_id),
            ("pmc_id", &counter.id),
            ("value", &counter.value),
            ("extdata", &extdata),
            ("sample_id", &sample),
        ];
        let width = row.len() - usize::from(!self.database.has_added_columns("pmc_event"));
        self.database.insert("pmc_event", &row[..width]).map(drop)
    }

    pub(super) fn stand_in(&mut self, event: &Event) -> Result<u64> {
        if !std::mem::replace(&mut self.has_stand_ins, true) {
            self.database.execute("CREATE TEMP TABLE rocpd_stand_in@ (id INTEGER PRIMARY KEY)")?;
        }
        let event_id = self.dispatch(event)?;
        self.last_dispatch = None;
        self.database.insert("stand_in", &[("id", &event_id)])?;
        Ok(event_id)
    }

    /// Moves counters to the rows of the kernels that did come.
    pub(super) fn drop_stand_ins(&mut self) -> Result<()> {
        if self.has_stand_ins { self.database.execute(DROP_STAND_INS) } else { Ok(()) }
    }

    /// Writes the row of a dispatch, and returns the id of its event.
    pub(super) fn dispatch(&mut self, event: &Event) -> Result<u64> {
        let event_id = self.shared_fields(event)?;
        self.last_dispatch = Some(event_id);
        let rename = self.database.string(Some(event.rename.as_deref().unwrap_or_default()))?;
        let (queue, stream) = self.queue_and_stream(event);
        let mut products = Map::new();
        let [workgroup, grid] = [("workgroup_size", event.workgroup), ("grid_size", event.grid)]
            .map(|(key, extent)| {
                if let Some(Extent::Product(product)) = extent {
                    products.insert(key.to_owned(), product.into());
                }
                axes(extent)
            });
        self.insert_record(
            &Category::KernelDispatch,
            &[
                ("tid", &event.thread),
                ("agent_id", &agent(event.agent)),
                ("kernel_id", &event.symbol.as_ref().map(|symbol| symbol.id)),
                ("dispatch_id", &event.dispatch_id),
                ("queue_id", &queue),
                ("stream_id", &stream),
                ("start", &event.start),
                ("end", &event.end),
                ("private_segment_size", &event.scratch_size),
                ("group_segment_size", &event.lds_size),
                ("workgroup_size_x", &workgroup[0]),
                ("workgroup_size_y", &workgroup[1]),
                ("workgroup_size_z", &workgroup[2]),
                ("grid_size_x", &grid[0]),
                ("grid_size_y", &grid[1]),
                ("grid_size_z", &grid[2]),
                ("region_name_id", &rename),
                ("event_id", &event_id),
                ("extdata", &Value::Object(products)),
            ],
            event,
        )?;
        Ok(event_id)
    }
}

fn axes(extent: Option<Extent>) -> [Option<u64>; 3] {
    match extent {
        Some(Extent::Axes(axes)) => axes.map(Some),
        _ => [None; 3],
    }
}
