//! What is derived from thread traces: viewer files, health, address traces, goldens and diffs.

mod addresses;
mod capture;
mod diff;
mod golden;
mod health;
mod instrumented;
mod markers;
mod viewer;
mod viewer_writer;
