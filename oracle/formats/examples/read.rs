//! Reads each file that is named, and prints what it holds and what is wrong with it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rocprof_oracle_formats::{Event, read, recognise};

fn main() {
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let Some(format) = recognise(&path) else {
            println!("{}: not a rocprofv3 output", path.display());
            continue;
        };
        let mut counts = BTreeMap::new();
        let contents = read(&path, format, &mut |event: &Event| {
            *counts.entry(event.category.clone()).or_insert(0_u64) += 1;
        });
        println!("{}: {format} by {:?}, {counts:?}", path.display(), contents.writer);
        for fault in &contents.faults {
            println!("  {:?} ({}): {}", fault.kind, fault.count, fault.examples[0]);
        }
        for unknown in &contents.unknown {
            println!("  unknown {unknown}");
        }
    }
}
