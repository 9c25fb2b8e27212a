//! Tests of checking runs.

mod converted;
mod corpus;
mod differences;
mod expectations;
mod files;
mod fingerprints;
mod grouping;
mod invariants;
mod lab;
mod one_field;
mod partial;
mod provenance;
mod scale;
mod shipped_defects;
