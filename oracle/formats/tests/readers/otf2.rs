use std::fs;

use rocprof_oracle_formats::{AgentRef, Category, FaultKind, Format, Writer};
use tempfile::TempDir;

use crate::support::{Reading, gzip, save};

const CHUNK_BYTES: usize = 256 << 10;

fn number(value: u8) -> Vec<u8> {
    vec![1, value]
}

fn record(kind: u8, parts: &[Vec<u8>]) -> Vec<u8> {
    let body = parts.concat();
    [vec![kind, body.len() as u8], body].concat()
}

fn string(id: u8, text: &str) -> Vec<u8> {
    record(10, &[number(id), text.into(), vec![0]])
}

fn chunk(records: &[Vec<u8>]) -> Vec<u8> {
    [vec![3, 0x42], vec![0; 16], records.concat()].concat()
}

fn file(records: &[Vec<u8>]) -> Vec<u8> {
    [chunk(records), vec![2, 1]].concat()
}

fn at(time: u64) -> Vec<u8> {
    [&[5][..], &time.to_le_bytes()].concat()
}

fn enter(time: u64, region: u8) -> Vec<u8> {
    [at(time), record(6, &[number(1), number(0), vec![11], number(102)]), vec![12], number(region)]
        .concat()
}

fn leave(time: u64, region: u8) -> Vec<u8> {
    [at(time), vec![13], number(region)].concat()
}

/// One GPU location, and the regions 1 and 2.
struct Archive {
    definitions: Vec<Vec<u8>>,
    events: Vec<u8>,
}

impl Archive {
    const DOMAIN: usize = 0;

    fn new(events: &[Vec<u8>]) -> Self {
        let texts = [
            "gfx942",
            "category",
            "kernel_dispatch",
            "Thread 8, Compute on GPU Agent-2, Queue 1",
            "a",
            "b",
        ];
        let mut definitions = vec![
            record(27, &[number(0), vec![7]]),
            record(5, &[vec![4], 1_000_000_000_u32.to_le_bytes().into()]),
            record(11, &[number(0), number(101)]),
            record(12, &[number(0), number(100), number(100), vec![0xff]]),
            record(13, &[number(0), number(100), vec![2], number(0)]),
            record(14, &[number(1), number(103), vec![2], number(events.len() as u8), number(0)]),
            record(15, &[number(1), number(104)]),
            record(15, &[number(2), number(105)]),
        ];
        definitions.extend((100..).zip(texts).map(|(id, text)| string(id, text)));
        Self { definitions, events: file(events) }
    }

    fn save(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        let size = (CHUNK_BYTES as u64).to_le_bytes();
        let counts = [1, self.definitions.len() as u64].map(u64::to_le_bytes).concat();
        let anchor = [
            b"\x03\x42OTF2\0\x03\x02\x03\0\x03",
            &size[..],
            &size,
            &[1, 1],
            &counts,
            &[0; 23],
            &[2, 1],
        ];
        save(&folder, "t.otf2", anchor.concat());
        save(&folder, "t.def", file(&self.definitions));
        fs::create_dir(folder.path().join("t")).unwrap();
        save(&folder, "t/1.evt", &self.events);
        folder
    }

    fn read(&self) -> Reading {
        read(&self.save())
    }
}

fn read(folder: &TempDir) -> Reading {
    Reading::of(&folder.path().join("t.otf2"), Format::Otf2)
}

fn one_kernel() -> Archive {
    Archive::new(&[enter(1, 1), leave(2, 1)])
}

fn spans(reading: &Reading) -> Vec<(u64, u64)> {
    reading.clean().iter().map(|event| (event.start.unwrap(), event.end.unwrap())).collect()
}

#[test]
fn a_location_s_name_gives_thread_agent_and_queue() {
    let reading = one_kernel().read();
    let kernel = &reading.clean()[0];
    assert_eq!((&kernel.category, kernel.name.as_deref()), (&Category::KernelDispatch, Some("a")));
    assert_eq!(
        (kernel.thread, kernel.agent, kernel.queue),
        (Some(8), Some(AgentRef::Index(2)), Some(1))
    );
    assert_eq!(reading.contents.writer, Some(Writer::Direct));
}

#[test]
fn overlapping_and_reversed_records_are_paired() {
    let events = [
        enter(1, 1),
        enter(8, 1),
        enter(9, 2),
        leave(10, 1),
        leave(15, 2),
        leave(20, 1),
        leave(30, 2),
        enter(30, 2),
    ];
    assert_eq!(spans(&Archive::new(&events).read()), [(1, 10), (9, 15), (8, 20), (30, 30)]);
}

#[test]
fn a_record_may_straddle_chunks_and_files_may_be_gzipped() {
    let mut archive = one_kernel();
    archive.events = chunk(&[enter(1, 1)]);
    archive.events.resize(CHUNK_BYTES, 0);
    archive.events.extend(file(&[leave(2, 1)]));
    let folder = archive.save();
    fs::remove_file(folder.path().join("t/1.evt")).unwrap();
    save(&folder, "t/1.evt.gz", gzip(&archive.events));
    assert_eq!(spans(&read(&folder)), [(1, 2)]);
}

#[test]
fn each_fault_in_the_events_is_found() {
    let cases = [
        (vec![enter(1, 1)], FaultKind::Unbalanced, "\"a\" is entered at 1 and never left"),
        (vec![leave(1, 1)], FaultKind::Unbalanced, "never entered"),
        (vec![enter(5, 1), leave(2, 1)], FaultKind::Inconsistent, "backwards"),
        (vec![enter(1, 3), leave(2, 3)], FaultKind::Definitions, "region 3"),
        (
            vec![[enter(1, 1), leave(2, 1)].concat()],
            FaultKind::Definitions,
            "declares 1 events and has 2",
        ),
        (vec![at(1), vec![7]], FaultKind::Corrupt, "1.evt: byte offset 27"),
    ];
    for (events, kind, words) in cases {
        let message = Archive::new(&events).read().only_fault(kind);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn each_fault_in_the_definitions_is_found() {
    for (definition, words) in [
        (string(104, "other"), "string 104 is defined as both"),
        (record(15, &[number(3), number(99)]), "region 3 refers to string 99"),
        (record(13, &[number(1), number(100), vec![1], number(5)]), "system tree node 5"),
    ] {
        let mut archive = one_kernel();
        archive.definitions.push(definition);
        assert!(archive.read().only_fault(FaultKind::Definitions).contains(words), "{words}");
    }
    let mut archive = one_kernel();
    archive.definitions.remove(Archive::DOMAIN);
    archive.read().only_fault(FaultKind::NoAcceleratorNode);
}

#[test]
fn the_converter_s_wrong_event_counts_are_told_apart() {
    let mut archive = Archive::new(&[[enter(1, 1), leave(2, 1)].concat()]);
    archive.definitions.retain(|definition| !definition.ends_with(b"Queue 1\0"));
    archive.definitions.push(string(103, "Thread 8, Memory Allocate at GPU Agent-2"));
    archive.read().only_fault(FaultKind::DeclaredEventCount);
}

#[test]
fn a_cut_missing_or_stray_file_is_named() {
    for name in ["t.otf2", "t.def", "t/1.evt"] {
        let folder = one_kernel().save();
        let whole = fs::read(folder.path().join(name)).unwrap();
        for length in 1..whole.len() - 1 {
            save(&folder, name, &whole[..length]);
            assert!(
                read(&folder).only_fault(FaultKind::Truncated).contains(name),
                "{name} at {length}"
            );
        }
        fs::remove_file(folder.path().join(name)).unwrap();
        assert!(read(&folder).only_fault(FaultKind::Unreadable).contains(name));
    }
    let folder = one_kernel().save();
    save(&folder, "t/2.evt", file(&[]));
    assert!(read(&folder).only_fault(FaultKind::Definitions).contains("2.evt"));
}
