//! The bindings, in this process, against libraries written in C.

use std::path::Path;

use rocprof_oracle_native::{Library, Version};
use rocprof_oracle_records::{
    Batch, Category, Dispatch, Event, EventKind, Info, Instruction, Listing, NoIsa, Occupancy,
    OtherSimd, Pc, PerfEvent, Realtime, Records, ShaderData, Status, TimelineEntry, UnknownBatch,
    Wave, WaveState,
};
use rocprof_oracle_testkit::{NATIVE_RELEASES, compile_c_library, native_library};

/// Each has a file of its own, and so its own static variables.
fn stub(source: &str, flags: &[&str]) -> Result<Library, rocprof_oracle_native::LoadError> {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stubs").join(source);
    let output = folder.path().join("stub.so");
    compile_c_library(&source, &output, flags);
    Library::load(&output)
}

fn parse(library: &Library, trace: &[u8], isa: &dyn rocprof_oracle_records::Isa) -> Records {
    let mut records = Records::default();
    library.parse(trace, isa, &mut records);
    records
}

#[test]
#[rustfmt::skip]
fn every_field_of_every_record_type_arrives() {
    let records = parse(&stub("handle_api.c", &[]).unwrap(), &[1, 2], &NoIsa);
    let mut expected = Records::default();
    expected.gfxip = vec![12];
    expected.occupancy = vec![Occupancy {
        pc: Pc::new(2, 1), time: 3, cu: 4, simd: 5, wave_id: 6, start: true,
        me: 7, pipe: 8, is_ext: true, workgroup: 100, cluster: 20,
    }];
    expected.perf_events = vec![PerfEvent { time: 10, events: [11, 12, 13, 14], cu: 15, bank: 1 }];
    expected.waves = vec![Wave {
        cu: 20, simd: 21, wave_id: 22, contexts: 23, dispatcher: 24, workgroup: 25, cluster: 26,
        begin_time: 27, end_time: 28,
        timeline: [(2, 30), (9, 31)].map(|(state, duration)| TimelineEntry { state: WaveState(state), duration }).into(),
        instructions: vec![Instruction::new(-33, Category(15), 0xab_cdef, 32).at(Pc::new(35, 34))],
    }];
    expected.info = vec![Info(7)];
    expected.events = vec![Event {
        time: 41, kind: EventKind::CLUSTER_BARRIER, me: 42, pipe: 43, flags: 3, payload: 44, byte_offset: 45,
    }];
    expected.shaderdata = vec![ShaderData { time: 0, value: 3, cu: 1, simd: 0, wave_id: 0, flags: 2 }];
    expected.realtime = vec![Realtime { shader_clock: 50, realtime_clock: 51 }];
    expected.realtime_frequency = vec![100_000_000];
    expected.other_simd = vec![OtherSimd { time: 60, cycles: 61, wgp: 62, category: Category::LDS }];
    expected.dispatches = vec![Dispatch {
        time: 70, me: 71, pipe: 72, user_sgprs: 73, flags: 74, vgprs: 75, sgprs: 76, lds_size: 77,
        thread_dims: [78, 79, 80], packet_address: 81, byte_offset: 82, entry: Pc::new(84, 83),
    }];
    expected.unknown = vec![UnknownBatch { record_type: 42, count: 2 }];
    expected.status = Some(Status::SUCCESS);
    assert_eq!(records, expected);
}

#[test]
fn a_text_longer_than_the_buffer_is_given_at_the_second_try() {
    let library = stub("handle_api.c", &[]).unwrap();
    for length in [5, 64, 65, 200] {
        let mut listing = Listing::default();
        listing.insert(Pc::new(1, 0x100), 12, "v".repeat(length.into()));
        let seen = parse(&library, &[1], &listing).shaderdata[0];
        assert_eq!((seen.simd, seen.wave_id), (12, length));
    }
}

#[test]
fn a_handle_holds_code_objects_until_it_is_dropped() {
    let library = stub("handle_api.c", &[]).unwrap();
    let (mut handle, mut records) = (library.create_handle().unwrap(), Records::default());
    assert_eq!(handle.parse(&[1], None, &mut records), Status::NOT_IMPLEMENTED);
    handle.load_code_object(7, 1000, 200, &[0, 30]).unwrap();
    assert_eq!(handle.parse(&[1], None, &mut records), Status::SUCCESS);
    assert_eq!(records.shaderdata[0].time, 1230);
    assert_eq!(handle.unload_code_object(8), Err(Status::ERROR));
    assert_eq!(handle.unload_code_object(7), Ok(()));

    let live_handles = || parse(&library, &[1], &NoIsa).shaderdata[0].cu;
    assert_eq!(live_handles(), 2);
    drop(handle);
    assert_eq!(live_handles(), 1);
}

#[test]
fn chunks_are_decoded_up_to_the_first_that_fails() {
    let library = stub("handle_api.c", &[]).unwrap();
    let chunks: [&[u8]; 4] = [&[1, 2], &[7], &[], &[9]];
    let (mut passed, mut pulled) = (Records::default(), Records::default());
    library.parse_chunks(chunks, &NoIsa, &mut passed);
    library.create_handle().unwrap().parse_chunks(chunks, Some(&NoIsa), &mut pulled);
    assert_eq!(passed.shaderdata.iter().map(|seen| seen.value).collect::<Vec<_>>(), [3, 7, 0]);
    assert_eq!(passed.status, Some(Status::INVALID_SHADER_DATA));
    assert_eq!(pulled, passed);
}

#[test]
fn a_library_describes_itself() {
    let library = stub("handle_api.c", &[]).unwrap();
    assert_eq!(library.version(), Some(Version { major: 0, minor: 2, patch: 3 }));
    assert_eq!(library.info_string(Info::DATA_LOST).as_deref(), Some("lost"));
    assert_eq!(library.info_string(Info(9)), None);
    assert_eq!(library.status_string(Status::ERROR).as_deref(), Some("bad"));
    assert_eq!(library.oracle_identity(), None);
}

#[test]
fn type_5_is_not_read_as_an_event_before_the_handle_api() {
    let library = stub("one_wave.c", &["-DFAULT=debug_record"]).unwrap();
    assert_eq!(library.create_handle().err(), Some(Status::NOT_IMPLEMENTED));
    let records = parse(&library, &[1], &NoIsa);
    assert_eq!(records.unknown, [UnknownBatch { record_type: 5, count: 9 }]);
    assert_eq!(records.waves.len(), 1);
}

#[test]
#[should_panic = "in the sink"]
fn a_panic_in_a_sink_reaches_the_caller_without_crossing_the_library() {
    let library = stub("one_wave.c", &[]).unwrap();
    library.parse(&[1], &NoIsa, &mut |_: Batch<'_>| panic!("in the sink"));
}

#[test]
fn a_library_without_either_interface_is_refused() {
    let error = stub("one_wave.c", &["-Drocprof_trace_decoder_parse_data=other"]).unwrap_err();
    assert!(error.cause.contains("exports neither"), "{error}");
}

#[test]
#[ignore = "needs AMD's libraries"]
fn live_native_releases_refuse_a_foreign_file_and_name_the_status() {
    for release in NATIVE_RELEASES {
        let library = Library::load(&native_library(release)).unwrap();
        let status = parse(&library, &[0xff; 64], &NoIsa).status.unwrap();
        assert!(library.status_string(status).unwrap().ends_with("INVALID_SHADER_DATA"));
    }
}
