//! The readers, on made-up files with planted faults and on the reference corpus.

mod corpus;
mod csv;
mod json;
mod mutation;
mod otf2;
mod perfetto;
mod recognition;
mod references;
mod rocpd;
mod support;
