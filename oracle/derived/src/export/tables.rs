//! Captures as SQL tables, which `tables.sql` defines.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use rocprof_oracle_records::{Batch, Occupancy, Wave};
use rusqlite::{Connection, Statement, params};

use super::code::{CaptureCode, readable};
use super::{Capture, Decode, Error, Target, export};

/// Writes a new SQLite database of `captures`.
///
/// The tables with a row for each record are filled only if `sql` mentions them, since they take
/// most of the time.
pub fn write_tables<E: From<Error>>(
    captures: &[Capture],
    sql: &str,
    database: &Path,
    decode: &mut Decode<'_, E>,
) -> Result<(), E> {
    let failed = |error| Error::at(database)(io::Error::other(error));
    let connection = Connection::open(database).map_err(failed)?;
    connection.execute_batch(concat!(include_str!("tables.sql"), "BEGIN;")).map_err(failed)?;
    let sql = sql.to_lowercase();
    for (id, capture) in (1..).zip(captures) {
        let tables = Tables::new(&connection, id, capture, &sql).map_err(failed)?;
        export(capture, decode, vec![Box::new(tables)], database)?;
    }
    Ok(connection.execute_batch("COMMIT").map_err(failed)?)
}

struct Tables<'a> {
    connection: &'a Connection,
    id: i64,
    capture: &'a Capture,
    waves: Statement<'a>,
    instructions: Option<Statement<'a>>,
    occupancy: Option<Statement<'a>>,
    launched: i64,
    /// The first and the last time of any wave, traced or not.
    span: Option<(i64, i64)>,
}

fn insertion<'a>(
    database: &'a Connection,
    table: &str,
    columns: usize,
) -> rusqlite::Result<Statement<'a>> {
    database.prepare(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; columns].join(", ")))
}

impl<'a> Tables<'a> {
    fn new(
        connection: &'a Connection,
        id: i64,
        capture: &'a Capture,
        sql: &str,
    ) -> rusqlite::Result<Self> {
        let if_mentioned = |word, table, columns| {
            sql.contains(word).then(|| insertion(connection, table, columns)).transpose()
        };
        Ok(Self {
            connection,
            id,
            capture,
            waves: insertion(connection, "waves", 12)?,
            instructions: if_mentioned("instruction", "instruction_records", 8)?,
            occupancy: if_mentioned("occupancy", "occupancy", 9)?,
            launched: 0,
            span: None,
        })
    }

    fn extend_span(&mut self, begin: i64, end: i64) {
        let (first, last) = self.span.unwrap_or((begin, end));
        self.span = Some((first.min(begin), last.max(end)));
    }

    fn add_wave(&mut self, engine: u32, wave: &Wave, code: &CaptureCode) -> rusqlite::Result<()> {
        let Wave { cu, simd, wave_id: slot, begin_time, end_time, instructions, .. } = wave;
        self.extend_span(*begin_time, *end_time);
        let (duration, count) = (end_time.wrapping_sub(*begin_time), instructions.len() as i64);
        let stall: i64 = instructions.iter().map(|record| i64::from(record.stall())).sum();
        let kernel = code.function_of_wave(wave).map(readable);
        let wave_id = self.waves.insert(params![
            None::<i64>,
            self.id,
            engine,
            cu,
            simd,
            slot,
            begin_time,
            end_time,
            duration,
            count,
            stall,
            kernel
        ])?;
        let Some(insert) = &mut self.instructions else { return Ok(()) };
        for (position, record) in (0_i64..).zip(instructions) {
            let line = Some(code.number(record.pc)).filter(|&line| line > 0);
            let (stall, category) = (record.stall(), record.category().to_string());
            insert.execute((
                self.id,
                wave_id,
                position,
                record.time,
                record.duration,
                stall,
                category,
                line,
            ))?;
        }
        Ok(())
    }

    fn add_occupancy(&mut self, engine: u32, r: &Occupancy) -> rusqlite::Result<()> {
        let [time, code_object, address] =
            [r.time, r.pc.code_object, r.pc.address].map(u64::cast_signed);
        self.launched += i64::from(r.start);
        // Decoders give time 0 to a launch that came before the trace began.
        if time != 0 {
            self.extend_span(time, time);
        }
        let row = (self.id, engine, time, r.cu, r.simd, r.wave_id, r.start, code_object, address);
        self.occupancy.as_mut().map_or(Ok(()), |insert| insert.execute(row).map(drop))
    }

    fn add_totals(&self, code: &CaptureCode) -> rusqlite::Result<()> {
        let mut insert = insertion(self.connection, "code", 10)?;
        let mut function = String::new();
        for (number, line, totals) in code.lines() {
            let Some([hits, latency, stall, idle]) = totals else {
                function = readable(&line.text);
                continue;
            };
            let [id, address] = [line.pc.code_object, line.pc.address].map(u64::cast_signed);
            insert.execute((
                self.id, number, id, address, hits, latency, stall, idle, &line.text, &function,
            ))?;
        }
        let kernels = code.kernels.iter().filter(|kernel| kernel.entry.is_known());
        let kernels: BTreeSet<_> = kernels.map(|kernel| readable(&kernel.function)).collect();
        let kernels = Some(Vec::from_iter(kernels).join("; ")).filter(|names| !names.is_empty());
        let (Capture { name, shown, traces, .. }, total) = (self.capture, code.summary);
        let [gfxip, engines, waves, instructions, stitched, stall] = [
            code.gfxip,
            traces.len() as u64,
            total.waves,
            total.instructions,
            total.stitched,
            total.stall,
        ]
        .map(u64::cast_signed);
        let (begin, end) = self.span.unzip();
        insertion(self.connection, "dispatches", 13)?.execute(params![
            self.id,
            name,
            gfxip,
            engines,
            self.launched,
            waves,
            instructions,
            stitched,
            stall,
            begin,
            end,
            kernels,
            shown
        ])?;
        Ok(())
    }
}

impl Target for Tables<'_> {
    fn add(&mut self, engine: u32, batch: Batch<'_>, code: &CaptureCode) -> io::Result<()> {
        match batch {
            Batch::Wave(wave) => self.add_wave(engine, wave, code),
            Batch::Occupancy(all) => all.iter().try_for_each(|it| self.add_occupancy(engine, it)),
            _ => Ok(()),
        }
        .map_err(io::Error::other)
    }

    fn finish(self: Box<Self>, code: &CaptureCode) -> io::Result<()> {
        self.add_totals(code).map_err(io::Error::other)
    }
}
