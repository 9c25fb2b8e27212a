//! What AMD's `rocpd` Python module offers: SQL on one or many databases, the agents, nodes,
//! processes and threads in them, and conversion to other formats.
//!
//! ```
//! use rocprof_oracle_formats::rocpd_api::{Value, connect};
//! use rocprof_oracle_formats::sample::Sample;
//! use rocprof_oracle_formats::write::Options;
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! # let files = Sample::new(1).write(folder, &Options::default())?;
//! let data = connect(&files)?;
//! let kernels = data.execute("SELECT count(*) FROM kernels WHERE duration > ?", &[0.into()])?;
//! assert_eq!(kernels.rows, [[Value::Integer(8)]]);
//! assert_eq!(data.read_agents("type = 'GPU'")?.rows.len(), 2);
//! data.write_perfetto(&folder.join("converted"), &Options::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod connection;
mod convert;
mod error;
mod extra_tables;
mod input;
mod path;
mod query;
mod union;
mod value;

pub use connection::{Connection, connect, connect_runs};
pub use convert::{Converted, LeftOut, convert};
pub use error::Error;
pub use path::format_path;
pub use query::Query;
pub use value::{Table, Value};

/// What this library is, and what it was built with.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct VersionInfo {
    /// Its version.
    pub version: &'static str,
    /// The rocpd schema that it writes.
    pub schema_version: &'static str,
    /// The SQLite that runs queries.
    pub sqlite_version: &'static str,
    /// The operating system.
    pub system_name: &'static str,
    /// The processor architecture.
    pub system_processor: &'static str,
}

/// The versions of this library and of what it was built with.
pub fn version_info() -> VersionInfo {
    VersionInfo {
        version: env!("CARGO_PKG_VERSION"),
        schema_version: crate::write::rocpd::schema::VERSION,
        sqlite_version: rusqlite::version(),
        system_name: std::env::consts::OS,
        system_processor: std::env::consts::ARCH,
    }
}
