//! What AMD's `rocpd` Python module offers.

mod path;

pub use path::format_path;
