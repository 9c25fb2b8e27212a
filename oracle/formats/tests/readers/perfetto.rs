use std::io::Write;

use rocprof_oracle_formats::{AgentRef, Category, Extent, FaultKind, Format, Writer};

use crate::support::Reading;

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: u64, value: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(value.as_ref().len() as u64), value.as_ref()].concat()
}

fn message(field: u64, parts: &[Vec<u8>]) -> Vec<u8> {
    bytes(field, parts.concat())
}

fn packet(parts: &[Vec<u8>]) -> Vec<u8> {
    message(1, &[number(10, 2), parts.concat()])
}

fn track(uuid: u64, name: &str) -> Vec<u8> {
    packet(&[message(60, &[number(1, uuid), number(5, 1), bytes(2, name)])])
}

fn integer(name: &str, value: u64) -> Vec<u8> {
    message(4, &[bytes(10, name), number(3, value)])
}

fn text(name: &str, value: &str) -> Vec<u8> {
    message(4, &[bytes(10, name), bytes(6, value)])
}

/// A kernel on stream 3, whose category is interned.
fn begin(time: u64, name: &str, annotations: &[Vec<u8>]) -> Vec<u8> {
    let event = [number(9, 1), number(11, 2), number(3, 1), bytes(23, name), annotations.concat()];
    packet(&[number(8, time), message(11, &event)])
}

fn end(time: u64) -> Vec<u8> {
    packet(&[number(8, time), message(11, &[number(9, 2), number(11, 2)])])
}

fn trace(packets: &[Vec<u8>]) -> Vec<u8> {
    let category = message(12, &[message(1, &[number(1, 1), bytes(2, "kernel_dispatch")])]);
    let process = message(60, &[number(1, 1), message(3, &[number(1, 7)])]);
    let first = packet(&[number(13, 1), number(42, 1), category, process]);
    [first, track(2, "STREAM [\" 3 \"] "), packets.concat()].concat()
}

fn kernel() -> Vec<u8> {
    let annotations = [
        integer("begin_ns", 10),
        integer("kind", 11),
        integer("agent", 1),
        integer("stream_ID", 3),
    ];
    [begin(10, "k", &annotations), end(20)].concat()
}

fn read(bytes: impl AsRef<[u8]>) -> Reading {
    Reading::of_bytes("7_results.pftrace", Format::Perfetto, bytes)
}

#[test]
fn the_annotations_tell_the_writer() {
    let direct = read(trace(&[kernel()]));
    let event = &direct.clean()[0];
    assert_eq!(
        (event.start, event.end, event.pid, event.agent),
        (Some(10), Some(20), Some(7), Some(AgentRef::Logical(1)))
    );
    assert_eq!(direct.contents.writer, Some(Writer::Direct));

    let annotations = [text("kind", "KERNEL_DISPATCH"), text("grid_size", "6 (x=3, y=2, z=1)")];
    let converted = read(trace(&[begin(10, "k", &annotations), end(20)]));
    assert_eq!(converted.clean()[0].grid, Some(Extent::Axes([3, 2, 1])));
    assert_eq!(converted.contents.writer, Some(Writer::ConvertedCpp));
}

#[test]
fn overlapping_slices_keep_their_ends_in_either_order() {
    let (first, second) =
        (begin(1, "a", &[integer("end_ns", 10)]), begin(8, "b", &[integer("end_ns", 20)]));
    let in_file_order = read(trace(&[first.clone(), end(10), second.clone(), end(20)]));
    let in_time_order = read(trace(&[first, second, end(10), end(20)]));
    assert_eq!(in_file_order.clean(), in_time_order.clean());
}

#[test]
fn compressed_packets_are_unpacked() {
    let plain = trace(&[kernel()]);
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    packer.write_all(&plain).unwrap();
    let zlib = packer.finish().unwrap();
    let zstd = |bytes: &[u8]| {
        ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
    };
    let in_zstd = message(1, &[bytes(133, zstd(&plain))]);
    assert_eq!(read(message(1, &[bytes(50, &zlib)])).clean(), read(&plain).clean());
    assert_eq!(read(&in_zstd).clean(), read(&plain).clean());

    read(message(1, &[bytes(50, &zlib[..zlib.len() - 9])])).only_fault(FaultKind::Truncated);
    assert!(
        read(message(1, &[bytes(133, zstd(&in_zstd))]))
            .only_fault(FaultKind::Corrupt)
            .contains("inside another")
    );
}

#[test]
fn an_incremental_clock_is_followed() {
    let clocks = [
        message(1, &[number(1, 6), number(2, 1000)]),
        message(1, &[number(1, 64), number(2, 0), number(3, 1)]),
    ];
    let setup = packet(&[message(6, &clocks), message(59, &[number(58, 64)])]);
    let event = &read(trace(&[setup, begin(5, "k", &[]), end(7)])).clean()[0];
    assert_eq!((event.start, event.end), (Some(1005), Some(1012)));
}

#[test]
fn counter_tracks_say_what_they_follow() {
    let sample =
        packet(&[number(8, 5), message(11, &[number(9, 4), number(11, 9), number(30, 42)])]);
    let reading = read(trace(&[track(9, "Agent [2] PMC SQ_WAVES"), sample]));
    let sample = &reading.samples[0];
    assert_eq!(
        (&sample.category, sample.agent),
        (&Some(Category::CounterCollection), Some(AgentRef::Index(2)))
    );
    assert_eq!(
        (sample.counter.as_deref(), sample.value, sample.pid),
        (Some("SQ_WAVES"), 42.0, Some(7))
    );
}

#[test]
fn each_kind_of_damage_has_its_fault() {
    let (service, stats) = (packet(&[bytes(45, "")]), |lost| {
        packet(&[message(35, &[message(1, &[number(18, lost)])])])
    });
    read(trace(&[service.clone(), kernel(), stats(0)])).clean();
    let whole = trace(&[kernel()]);
    let cases = [
        (Vec::new(), FaultKind::Empty, "empty"),
        (b"{}".to_vec(), FaultKind::Foreign, "not a Perfetto trace"),
        (whole[..whole.len() - 2].to_vec(), FaultKind::Truncated, "cut short"),
        (trace(&[service.clone(), kernel()]), FaultKind::Truncated, "statistics"),
        (trace(&[service, kernel(), stats(3)]), FaultKind::DataLoss, "chunks_discarded = 3"),
        (trace(&[packet(&[number(42, 1)])]), FaultKind::DataLoss, "dropped"),
        (trace(&[begin(1, "lost", &[])]), FaultKind::Unbalanced, "\"lost\" begins at 1"),
        (trace(&[end(5)]), FaultKind::Unbalanced, "never began"),
        (
            trace(&[begin(1, "k", &[integer("delta_ns", 3)]), end(5)]),
            FaultKind::Inconsistent,
            "delta_ns is 3",
        ),
        (
            trace(&[begin(1, "k", &[integer("stream_ID", 4)]), end(5)]),
            FaultKind::Inconsistent,
            "stream",
        ),
        (
            trace(&[track(2, "COMPUTE AGENT [2] QUEUE [0] (GPU)"), kernel()]),
            FaultKind::Inconsistent,
            "agent",
        ),
        (trace(&[begin(1, "k", &[text("agent", "?")]), end(5)]), FaultKind::BadValue, "agent"),
        (trace(&[packet(&[number(13, 1)]), kernel()]), FaultKind::DanglingKey, "never defined"),
        (trace(&[bytes(1, [0x07]), kernel()]), FaultKind::Corrupt, "invalid packet"),
        (trace(&[vec![0x0a], varint(u64::MAX)]), FaultKind::Corrupt, "limit"),
    ];
    for (bytes, kind, words) in cases {
        let message = read(bytes).only_fault(kind);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn the_converters_slices_of_later_categories_are_told_from_calls_and_kernels() {
    let event = |kind, category: &str, name: &str, annotation: Vec<u8>| {
        let event =
            [number(9, kind), number(11, 2), bytes(22, category), bytes(23, name), annotation];
        packet(&[number(8, 10), message(11, &event)])
    };
    let packets = [
        event(1, "hip_api", "[Graph Execution]", integer("graph_exec_id", 4)),
        end(20),
        event(1, "none", "beam", text("kind", "TELEPORT_API_EXT")),
        end(20),
        event(3, "kernel_dispatch", "SPM", text("kind", "KERNEL_DISPATCH")),
    ];
    let reading = Reading::of_bytes("results.pftrace", Format::Perfetto, trace(&packets));
    let events = reading.clean();
    let found = events.iter().map(|it| (it.category.as_str(), it.number("graph_exec_id")));
    assert_eq!(Vec::from_iter(found), [("hip_graph", Some(4)), ("teleport_api", None)]);
}
