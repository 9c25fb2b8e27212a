//! What is derived from thread traces: viewer files, health, address traces, goldens and diffs.

mod addresses;
mod capture;
mod convert;
mod diff;
mod golden;
mod health;
mod instrumented;
mod markers;
mod tables;
mod timeline;
mod viewer;
mod viewer_current;
mod viewer_writer;
