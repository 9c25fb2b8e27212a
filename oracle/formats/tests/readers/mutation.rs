//! No damage to a file makes a reader panic or hang, or stop without saying why.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use rocprof_oracle_formats::{Format, recognise};
use rocprof_oracle_testkit::{files_under, seeded};

use crate::support::{Reading, output, sample_run};

#[derive(Clone, Debug)]
enum Damage {
    Overwrite(Vec<u8>),
    Insert(Vec<u8>),
    Remove(usize),
    Cut,
}

fn damage() -> impl Strategy<Value = (Index, Damage)> {
    let syntax = prop::sample::select(b"\"\\,:{}[]\n\r-.e0\0\x80\xff".to_vec());
    let bytes = prop_oneof![
        prop::collection::vec(any::<u8>(), 1..4),
        prop::collection::vec(syntax, 1..3),
        // The longest lengths that the binary formats can state.
        Just(vec![0xff; 9]),
    ];
    let kind = prop_oneof![
        4 => bytes.clone().prop_map(Damage::Overwrite),
        1 => bytes.prop_map(Damage::Insert),
        1 => (1..40_usize).prop_map(Damage::Remove),
        1 => Just(Damage::Cut),
    ];
    (any::<Index>(), kind)
}

fn apply(bytes: &mut Vec<u8>, (index, damage): (Index, Damage)) {
    let start = index.index(bytes.len() + 1);
    let (length, new) = match damage {
        Damage::Overwrite(new) => (new.len(), new),
        Damage::Insert(new) => (0, new),
        Damage::Remove(length) => (length, Vec::new()),
        Damage::Cut => (bytes.len(), Vec::new()),
    };
    bytes.splice(start..bytes.len().min(start + length), new);
}

/// Damages the file `entry` of a run, or one of those whose names end in `suffix`.
fn survives(format: Format, entry: Option<&str>, suffix: &str, cases: u32) {
    let run = sample_run(&[format]);
    let files = files_under(run.path(), suffix);
    let strategy = (prop::sample::select(files), prop::collection::vec(damage(), 1..4));
    let outcome = TestRunner::new(seeded(cases)).run(&strategy, |(file, damages)| {
        let whole = fs::read(&file).unwrap();
        let mut bytes = whole.clone();
        damages.into_iter().for_each(|damage| apply(&mut bytes, damage));
        fs::write(&file, &bytes).unwrap();
        let path = entry.map_or(file.clone(), |stem| output(&run, stem));
        let (claimed, reading) = (recognise(&path), Reading::of(&path, format));
        fs::write(&file, whole).unwrap();
        prop_assert!(claimed.is_some());
        prop_assert!(reading.contents.complete || !reading.contents.faults.is_empty());
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn json_survives_damage() {
    survives(Format::Json, None, ".json", 200);
}

#[test]
fn perfetto_survives_damage() {
    survives(Format::Perfetto, None, ".pftrace", 300);
}

#[test]
fn otf2_survives_damage() {
    for suffix in [".otf2", "results.def", ".evt"] {
        survives(Format::Otf2, Some("results.otf2"), suffix, 150);
    }
}

#[test]
fn rocpd_survives_damage() {
    survives(Format::Rocpd, None, ".db", 100);
}

#[test]
fn csv_survives_damage() {
    survives(Format::Csv, None, ".csv", 400);
}
