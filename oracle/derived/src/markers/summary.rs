//! The summary of address traces by source line, marker and wave, with the strides between lanes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::block::{AddressTrace, Slot};
use super::spool::{Bucket, Spool};

/// Collects the summary that upstream's `sqtt_memory_trace.py` prints.
#[derive(Debug, Default)]
pub struct Summary {
    addresses: u64,
    kinds: BTreeMap<&'static str, u64>,
    /// A line for each trace, by source, marker id and slot.
    lines: Spool<Key, Group>,
}

type Key = (String, u32, Slot);
type Entry<'a> = (&'a Key, &'a Group, &'a Bucket);

#[derive(Debug, Default)]
struct Group {
    samples: u64,
    kinds: Vec<&'static str>,
}

impl Summary {
    /// Adds one address trace.
    pub fn add(&mut self, trace: &AddressTrace<'_>) {
        self.addresses += trace.addresses.len() as u64;
        *self.kinds.entry(trace.kind).or_default() += 1;
        let source = trace.source.map_or_else(|| format!("marker#{}", trace.marker_id), Into::into);
        self.lines.append((source, trace.marker_id, trace.slot), |group, bytes| {
            group.samples += 1;
            if !group.kinds.contains(&trace.kind) {
                group.kinds.push(trace.kind);
            }
            // Upstream pads only these two kinds to 64 bits here.
            let digits = if ["load", "store"].contains(&group.kinds[0]) { 16 } else { 8 };
            bytes.extend(sample_line(trace, digits).bytes());
        });
    }

    /// Gives `print` the text, in pieces of whole lines.
    pub fn write(&self, print: &mut dyn FnMut(&str) -> io::Result<()>) -> io::Result<()> {
        let entries = self.lines.buckets()?;
        if entries.is_empty() {
            return print("No address traces found.\n");
        }
        print(&self.totals(&entries))?;
        for of_source in entries.chunk_by(|a, b| a.0.0 == b.0.0) {
            let kinds = of_source.iter().flat_map(|(_, group, _)| group.kinds.iter().copied());
            let kinds = Vec::from_iter(BTreeSet::from_iter(kinds)).join(",");
            print(&format!("\n  {}  ({kinds}, {} ops)\n", of_source[0].0.0, samples(of_source)))?;
            for of_marker in of_source.chunk_by(|a, b| a.0.1 == b.0.1) {
                let id = of_marker[0].0.1;
                print(&format!("    marker_id={id}  ({} samples)\n", samples(of_marker)))?;
                for ((_, _, slot), group, bucket) in of_marker {
                    print(&format!("      wave {slot}  ({} samples)\n", group.samples))?;
                    self.lines.read(bucket, |part| print(&String::from_utf8_lossy(part)))?;
                }
            }
        }
        Ok(())
    }

    fn totals(&self, entries: &[Entry<'_>]) -> String {
        let seen = |part: fn(Slot) -> u32| {
            Vec::from_iter(BTreeSet::from_iter(entries.iter().map(|(key, ..)| part(key.2))))
        };
        let mut lines = vec![
            "\nAddress trace summary:".to_owned(),
            format!("  Total operations: {}", samples(entries)),
            format!("  Total addresses:  {}", self.addresses),
            format!("  Shader engines:  {:?}", seen(|slot| slot.shader_engine)),
            format!("  CUs seen:         {:?}", seen(|slot| slot.cu.into())),
            format!("  SIMDs seen:       {:?}", seen(|slot| slot.simd.into())),
            "  By kind:".to_owned(),
        ];
        lines.extend(self.kinds.iter().map(|(kind, count)| format!("    {kind}: {count}")));
        lines.join("\n") + "\n\n  Hierarchical breakdown:\n"
    }
}

fn samples(entries: &[Entry<'_>]) -> u64 {
    entries.iter().map(|(_, group, _)| group.samples).sum()
}

fn sample_line(trace: &AddressTrace<'_>, digits: usize) -> String {
    let start = format!("        t={} lanes={}", trace.time, trace.addresses.len());
    let (Some(first), Some(last)) = (trace.addresses.first(), trace.addresses.last()) else {
        return format!("{start} (no addresses)\n");
    };
    let strides: BTreeSet<i128> =
        trace.addresses.windows(2).map(|pair| i128::from(pair[1]) - i128::from(pair[0])).collect();
    let strides: Vec<String> = strides.iter().map(i128::to_string).collect();
    let strides = if strides.is_empty() { "-".to_owned() } else { strides.join(",") };
    format!("{start} range=[0x{first:0digits$x}..0x{last:0digits$x}] deltas=[{strides}]\n")
}
