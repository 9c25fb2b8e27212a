//! Tests of checking runs.

mod arguments;
mod converted;
mod corpus;
mod differences;
mod expectations;
mod files;
mod fingerprints;
mod flows;
mod grouping;
mod invariants;
mod lab;
mod later_releases;
mod one_field;
mod partial;
mod protobuf;
mod provenance;
mod scale;
mod shipped_defects;
mod side_tables;
mod statistics;
