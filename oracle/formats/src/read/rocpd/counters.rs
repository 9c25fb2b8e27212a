//! The values of `rocpd_pmc_event`, which hang on the event of their kernel.

use rusqlite::Rows;
use rusqlite::fallible_streaming_iterator::FallibleStreamingIterator;

use super::Outcome;
use super::cells::Cells;
use super::info::Info;
use super::schema::Shard;
use crate::model::{Category, CounterValue, DetailValue, Event, REPLAY_PASS};
use crate::read::Output;

/// A long kernel has millions of streamed values, which are passed on in parts of this size.
const MAX_STREAMED_AT_ONCE: usize = 1 << 16;

/// A query of the values of `category` in the order of their events: id, event, counter, value,
/// and the time of a streamed value or else the pass of a kernel replay.
pub(super) fn query(shard: &Shard, category: &Category) -> String {
    let sample = shard.columns("pmc_event", "t", &["sample_id"]);
    let (last, condition) = if *category == Category::SpmCounterCollection {
        let (time, samples) = (shard.time("sample", "s", "timestamp"), shard.table("sample"));
        (format!("(SELECT {time} FROM {samples} s WHERE s.id = {sample})"), "NOT NULL")
    } else {
        let extdata = shard.columns("pmc_event", "t", &["extdata"]);
        let pass = format!("json_extract({extdata}, '$.{REPLAY_PASS}')");
        (format!("CASE WHEN {extdata} != '{{}}' AND json_valid({extdata}) THEN {pass} END"), "NULL")
    };
    format!(
        "SELECT id, event_id, pmc_id, value, {last} FROM {} t WHERE {sample} IS {condition} \
         ORDER BY event_id, id",
        shard.table("pmc_event")
    )
}

/// Moves through `rows` and passes on the values of the kernel whose event is `key`, as one record
/// for each pass.
#[inline]
pub(super) fn pass_on(
    rows: &mut Rows<'_>,
    key: Option<u64>,
    event: &mut Event,
    info: &Info,
    output: &mut Output<'_>,
) -> Outcome {
    let Some(key) = key.map(u64::cast_signed) else { return Ok(()) };
    let is_streamed = event.category == Category::SpmCounterCollection;
    let mut current_pass = None;
    // The rest belongs to the record of the kernel.
    event.kind = None;
    event.details.clear();
    if is_streamed {
        (event.start, event.end) = (None, None);
    }
    while let Some(row) = rows.get() {
        let mut row = Cells::new(row, "rocpd_pmc_event", &mut output.faults);
        match row.integer().map(u64::cast_signed) {
            Some(owner) if owner > key => break,
            Some(owner) if owner == key => {
                let (id, value, last) = (row.number(), row.real(), row.integer());
                let (time, pass) = if is_streamed { (last, None) } else { (None, last) };
                let is_full = is_streamed && event.counters.len() == MAX_STREAMED_AT_ONCE;
                if pass != current_pass || is_full {
                    flush(event, std::mem::replace(&mut current_pass, pass), output)?;
                }
                let name = info.counters.get(&id).cloned();
                let name = name.unwrap_or_else(|| format!("counter {id}").into());
                let value = value.unwrap_or(f64::NAN);
                event.counters.push(CounterValue { name, id: Some(id), value, time });
            }
            _ => {}
        }
        rows.advance()?;
    }
    flush(event, current_pass, output)
}

fn flush(event: &mut Event, pass: Option<u64>, output: &mut Output<'_>) -> Outcome {
    if !event.counters.is_empty() {
        if let Some(pass) = pass {
            event.set_detail(REPLAY_PASS, DetailValue::Number(pass));
        }
        output.event(event)?;
        event.counters.clear();
        event.details.clear();
    }
    Ok(())
}
