//! The thread traces among the inputs of `info`, `query` and `convert`.

use anyhow::Result;
use rocprof_oracle::discovery::Inputs;
use rocprof_oracle_derived::export::{self, Capture};
use rocprof_oracle_files::Scratch;
use rocprof_oracle_formats::rocpd_api::Connection;

use super::decoding::{Decoding, DecodingArgs};

pub(super) fn has_captures(found: &Inputs) -> bool {
    !(found.traces.is_empty() && found.fixtures.is_empty())
}

pub(super) fn captures(found: &Inputs) -> Result<Vec<Capture>> {
    Ok(export::captures(&found.traces, &found.fixtures, &found.viewer_files)?)
}

/// Decodes the captures into a scratch database with the tables that `sql` needs, for `job` to read.
pub(super) fn with_tables<T>(
    found: &Inputs,
    args: &DecodingArgs,
    sql: &str,
    job: impl FnOnce(&Connection) -> Result<T>,
) -> Result<T> {
    let decoding = Decoding::new(args)?;
    let scratch = Scratch::new()?;
    let database = scratch.path().join("captures.db");
    export::write_tables(&captures(found)?, sql, &database, &mut |trace, take| {
        decoding.decode_whole(trace, take)
    })?;
    job(&Connection::of_database(&database)?)
}
