use rocprof_oracle_formats::{AgentRef, Category, FaultKind, Format, Position};
use serde_json::Value;

use crate::support::{Reading, gzip, utf16};

/// In the style of ROCm 6.2, which repeats `group_segment_size`.
const RUN: &str = r#"{"rocprofiler-sdk-tool":[{"metadata":{"pid":7},
"agents":[{"id":{"handle":900},"type":2,"node_id":4,"logical_node_id":1,"name":"gfx942"}],
"counters":[{"id":{"handle":3},"agent_id":{"handle":900},"name":"SQ_WAVES","is_derived":0}],
"strings":{"buffer_records":[{"kind":"HIP_RUNTIME_API","operations":["hipFree"]},
 {"kind":"MARKER_CORE_API","operations":["roctxMarkA"]}],"marker_api":[{"key":2,"value":"phase é"}],
 "correlation_id":{"external":[{"key":5,"value":"renamed"}]},"pc_sample_instructions":["s_nop 0"],"pc_sample_comments":["a.cpp:1"]},
"code_objects":[],
"kernel_symbols":[{"kernel_id":0,"kernel_name":""},{"kernel_id":1,"kernel_name":"_Z1kv.kd","formatted_kernel_name":"k()"}],
"callback_records":{"counter_collection":[{"thread_id":7,"dispatch_data":{"correlation_id":{"internal":3},
 "dispatch_info":{"agent_id":{"handle":900},"kernel_id":1}},
 "records":[{"counter_id":{"handle":3},"value":1.5},{"counter_id":{"handle":3},"value":2}]}]},
"buffer_records":{
"hip_api":[{"kind":0,"operation":0,"thread_id":7,"start_timestamp":18446744073709551614,"end_timestamp":18446744073709551615,
 "correlation_id":{"internal":1},"args":[{"type":"PKc","name":"label","value":"text"}]}],
"marker_api":[{"kind":1,"operation":0,"start_timestamp":5,"end_timestamp":5,"correlation_id":{"internal":2}}],
"kernel_dispatch":[{"start_timestamp":10,"end_timestamp":20,"correlation_id":{"internal":3,"external":5},
 "dispatch_info":{"agent_id":{"handle":900},"kernel_id":1,"group_segment_size":64,"group_segment_size":64}}],
"pc_sample_host_trap":[{"record":{"pc":{"code_object_id":1,"code_object_offset":16},"timestamp":15,"exec_mask":3,
 "corr_id":{"internal":3}},"inst_index":0}]}}]}"#;

fn read(bytes: impl AsRef<[u8]>) -> Reading {
    Reading::of_bytes("7_results.json", Format::Json, bytes)
}

#[test]
fn records_are_resolved_through_the_file_s_own_tables() {
    let reading = read(RUN);
    assert_eq!(reading.names(), ["k()", "hipFree", "phase é", "k()", ""]);
    let [counters, call, _, kernel, sample] = &reading.clean()[..] else { panic!("five records") };
    assert_eq!(
        counters.counters.iter().map(|it| (&*it.name, it.value)).collect::<Vec<_>>(),
        [("SQ_WAVES", 1.5), ("SQ_WAVES", 2.0)]
    );
    assert_eq!(
        (call.start, call.pid, &*call.arguments[0].value),
        (Some(u64::MAX - 1), Some(7), "text")
    );
    assert_eq!(
        (kernel.agent, kernel.rename.as_deref(), kernel.lds_size),
        (Some(AgentRef::Node(4)), Some("renamed"), Some(64))
    );
    assert_eq!(sample.pc_sample.as_ref().unwrap().instruction.as_deref(), Some("s_nop 0"));
    assert_eq!(reading.contents.processes[0].counters[0].agent, Some(4));
    assert!(reading.contents.columns["kernel_dispatch"].contains("dispatch_info.kernel_id"));
}

#[test]
fn the_way_it_is_stored_changes_no_record() {
    let sorted = |reading: Reading| {
        let mut events = reading.clean();
        events.sort_by_key(|event| event.category.clone());
        events
    };
    let value: Value = serde_json::from_str(RUN).unwrap();
    let unwrapped = serde_json::json!({"rocprofiler-sdk-tool": value["rocprofiler-sdk-tool"][0]});
    let variants = [
        ("pretty, with sorted keys", format!("{value:#}\n").into_bytes()),
        ("sorted keys, gzipped", gzip(value.to_string())),
        ("byte-order mark and CRLF", format!("\u{feff}{}", RUN.replace('\n', "\r\n")).into()),
        ("UTF-16", utf16(RUN)),
        ("escapes", RUN.replace('é', "\\u00e9").replace("thread_id", "thread\\u005fid").into()),
        ("no array of processes", unwrapped.to_string().into()),
        ("wider than the buffer", RUN.replace(',', &format!(",{}", " ".repeat(9001))).into()),
    ];
    for (name, bytes) in variants {
        assert_eq!(sorted(read(bytes)), sorted(read(RUN)), "{name}");
    }
}

#[test]
fn reading_goes_on_after_each_byte_that_is_not_utf8() {
    let mut bytes = RUN.as_bytes().to_vec();
    let offsets = ["phase", "text"].map(|word| RUN.find(word).unwrap());
    offsets.iter().for_each(|&offset| bytes[offset] = 0xff);
    let reading = read(bytes);
    reading.only_fault(FaultKind::InvalidUtf8);
    let examples = &reading.contents.faults[0].examples;
    assert_eq!(
        examples.iter().map(|it| it.position).collect::<Vec<_>>(),
        offsets.map(|it| Position::Byte(it as u64))
    );
    assert!(examples[1].cause.contains("label"));
    assert!(reading.contents.complete && reading.events.len() == 5);
}

#[test]
fn a_bad_record_costs_only_itself() {
    for (value, kind) in
        [("-10", FaultKind::BadValue), ("1.5e1", FaultKind::BadValue), ("NaN", FaultKind::Corrupt)]
    {
        let reading =
            read(RUN.replace("\"start_timestamp\":10", &format!("\"start_timestamp\":{value}")));
        assert!(reading.only_fault(kind).contains("start_timestamp"), "{value}");
        assert_eq!(reading.events.len(), 4);
    }
}

#[test]
fn every_cut_is_reported_as_one() {
    for length in (1..RUN.len()).filter(|&length| RUN.is_char_boundary(length)).step_by(3) {
        let reading = read(&RUN[..length]);
        assert!(
            reading.kinds().contains(&FaultKind::Truncated) && !reading.contents.complete,
            "{length}"
        );
    }
    let packed = gzip(RUN);
    assert!(
        read(&packed[..packed.len() - 4]).only_fault(FaultKind::Truncated).contains("compressed")
    );
}

#[test]
fn each_kind_of_damage_has_its_fault() {
    let cases = [
        (String::new(), FaultKind::Empty),
        (r#"{"traceEvents":[]}"#.to_owned(), FaultKind::Foreign),
        ("\u{7f}ELF".to_owned(), FaultKind::Foreign),
        (format!("{RUN}{RUN}"), FaultKind::Corrupt),
        (RUN.replace("\"kind\":1", "\"kind\":9"), FaultKind::DanglingKey),
        (RUN.replace("\"inst_index\":0", "\"inst_index\":1"), FaultKind::DanglingKey),
        (RUN.replacen("900", "901", 1), FaultKind::DanglingKey),
        (RUN.replace("\"end_timestamp\":20,", ""), FaultKind::BadValue),
        (RUN.replace("{\"pid\":7}", &"[".repeat(100_000)), FaultKind::BadValue),
    ];
    for (text, kind) in cases {
        read(text).only_fault(kind);
    }
}

#[test]
fn what_is_new_is_counted_and_named() {
    let text = RUN
        .replace(
            "\"hip_api\":[{",
            "\"teleport\":[{\"kind\":\"far\"},{\"start_timestamp\":1}],\"hip_api\":[{\"mood\":[1],",
        )
        .replace("\"code_objects\"", "\"weather\":{\"sky\":[1]},\"code_objects\"");
    let reading = read(text);
    reading.clean();
    assert_eq!(reading.of_category(&Category::Other("teleport".into())).len(), 2);
    assert_eq!(Vec::from_iter(&reading.contents.unknown), ["key hip_api.mood", "key weather"]);
}

#[test]
fn a_table_may_repeat_a_key_too() {
    let twice = r#""group_segment_size":64,"group_segment_size":64,"formatted_kernel_name""#;
    assert_eq!(read(RUN.replace(r#""formatted_kernel_name""#, twice)).clean().len(), 5);
}
