use rocprof_oracle_formats::{AgentKind, AgentRef, Category, Extent, FaultKind, Format, Writer};

use crate::support::{Reading, gzip, utf16};

const HEADER: &str = r#""Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp""#;

fn markers(texts: &[&str]) -> String {
    let row = |(id, text)| format!("\"MARKER_CORE_API\",\"{text}\",7,8,{id},1000{id},2000{id}\n");
    format!("{HEADER}\n{}", (1..).zip(texts).map(row).collect::<String>())
}

fn read(bytes: impl AsRef<[u8]>) -> Reading {
    Reading::of_bytes("7_marker_api_trace.csv", Format::Csv, bytes)
}

#[test]
fn what_a_spreadsheet_does_changes_no_record() {
    let plain = markers(&["één", "two words"]);
    let expected = read(&plain).clean();
    assert_eq!((expected.len(), expected[1].end), (2, Some(20002)));
    let reversed = |line: &str| line.rsplit(',').collect::<Vec<_>>().join(",") + "\n";
    let variants = [
        ("byte-order mark", format!("\u{feff}{plain}").into_bytes()),
        ("UTF-16", utf16(&plain.replace(',', "\t"))),
        ("gzip", gzip(&plain)),
        ("CRLF", plain.replace('\n', "\r\n").into()),
        ("CR", plain.replace('\n', "\r").into()),
        ("no last line end", plain.trim_end().into()),
        ("semicolons", plain.replace(',', ";").into()),
        ("separator line", format!("sep=;\n{}", plain.replace(',', ";")).into()),
        ("no quotes", plain.replace('"', "").into()),
        ("padding", plain.replace(',', ", ").into()),
        ("blank rows", plain.replace('\n', "\n\n,,,,,,\n  \n").into()),
        ("titles", format!("Nightly run,,\n\n{plain}").into()),
        ("capitals", plain.replace(HEADER, &HEADER.to_uppercase()).into()),
        ("words", plain.replace(HEADER, &HEADER.replace('_', " ")).into()),
        ("empty last column", plain.replace('\n', ",\n").into()),
        ("column order", plain.lines().map(reversed).collect::<String>().into()),
        ("grouped digits", plain.replace("20002", "\"20,002\"").into()),
    ];
    for (name, bytes) in variants {
        assert_eq!(read(bytes).clean(), expected, "{name}");
    }
}

#[test]
fn lost_digits_are_named() {
    let rounded = read(markers(&["a"]).replace("10001", "6.38560E+13"));
    assert_eq!(rounded.kinds(), [FaultKind::LostDigits]);

    let row = |id| format!("HIP_RUNTIME_API,f,7,8,{id},207312281333{id}510,207312281333{id}990\n");
    let cut = format!("{}\n{}", HEADER.replace('"', ""), (1..=4).map(row).collect::<String>());
    assert!(read(&cut).only_fault(FaultKind::LostDigits).contains("15th"));
    assert_eq!(read(cut.replace("1510", "1511")).clean().len(), 4);
}

#[test]
fn unescaped_quotes_are_recovered() {
    let texts = [r#"say "hi""#, r#""quoted, with comma""#, "\"", r#"a","b"#, "x\"\ny", r#"5",1,2"#];
    let reading = read(markers(&texts));
    assert_eq!(reading.names(), texts);
    assert!(reading.only_fault(FaultKind::UnescapedQuote).contains("line 2"));
}

#[test]
fn escaped_quotes_line_ends_and_guarded_formulas_are_plain_text() {
    let reading = read(markers(&["say \"\"hi\"\"", "a\nb", "", "'=1+1", "'tis"]));
    assert_eq!(reading.names(), ["say \"hi\"", "a\nb", "", "=1+1", "'tis"]);
    reading.clean();
    assert_eq!(read(markers(&["a\nb"]).replace('\n', "\r\n")).names(), ["a\nb"]);
}

#[test]
fn rows_of_the_wrong_width_do_not_swallow_their_neighbours() {
    let text = markers(&["a", "b", "c", "d"]).replace(",20001", "").replace(",20003", ",3,3");
    let reading = read(text);
    assert_eq!(reading.names(), ["b", "d"]);
    assert!(reading.only_fault(FaultKind::RowWidth).contains("6 fields and the header 7"));
    assert_eq!(reading.contents.faults[0].count, 2);
}

#[test]
fn each_kind_of_damage_has_its_fault() {
    let plain = markers(&["a", "b"]);
    let cases = [
        (String::new(), FaultKind::Empty, "empty"),
        ("<html>\n</html>\n".to_owned(), FaultKind::Foreign, "no header"),
        (plain[..20].to_owned(), FaultKind::Truncated, "header"),
        (plain[..plain.len() - 12].to_owned(), FaultKind::Truncated, "line 3"),
        (plain.replace("\"a\"", "\"a"), FaultKind::Corrupt, "line 2"),
        (plain.replace(",8,2,", ",eight,2,"), FaultKind::BadValue, "Thread_Id \"eight\""),
        (plain.replace(",8,2,", ",,2,"), FaultKind::BadValue, "thread is missing"),
        (plain.replace("Process_Id", "Thread_Id"), FaultKind::BadValue, "lacks the column"),
        (format!("{plain}{}", "x".repeat(3 << 20)), FaultKind::Unsupported, "limit"),
    ];
    for (text, kind, words) in cases {
        let message = read(text).only_fault(kind);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn rows_and_characters_survive_the_edges_of_the_buffer() {
    let texts = ["日本語 \"😀\" é"; 9000];
    for bytes in [markers(&texts).replace('\n', "\r\n").into_bytes(), utf16(&markers(&texts))] {
        let reading = read(bytes);
        assert_eq!(reading.kinds(), [FaultKind::UnescapedQuote]);
        assert_eq!(reading.names(), texts);
        assert!(reading.events[8999].position.to_string().starts_with("line 9001 "));
    }
}

#[test]
fn the_kernel_columns_of_the_oldest_release_are_read() {
    let text = "Kind,Agent_Id,Queue_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,\
        Private_Segment_Size,Group_Segment_Size,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,\
        Grid_Size_X,Grid_Size_Y,Grid_Size_Z,Mood\n\
        KERNEL_DISPATCH,1,2,3,k,4,10,20,48,512,8,4,1,64,32,1,calm\n";
    let reading = Reading::of_bytes("renamed.txt", Format::Csv, text);
    let kernel = &reading.clean()[0];
    assert_eq!(
        (&kernel.category, kernel.agent),
        (&Category::KernelDispatch, Some(AgentRef::Logical(1)))
    );
    assert_eq!(
        (kernel.scratch_size, kernel.lds_size, kernel.dispatch_id),
        (Some(48), Some(512), None)
    );
    assert_eq!(kernel.grid, Some(Extent::Axes([64, 32, 1])));
    assert_eq!(Vec::from_iter(&reading.contents.unknown), ["column Mood"]);
}

#[test]
fn the_python_converter_s_files_are_read() {
    let text = "Guid,Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n\
        g,HIP_RUNTIME_API_EXT,hipFree,7,7,1,1,2\ng,HSA_AMD_EXT_API,hsa_f,7,7,2,1,2\nh,OMPT,task,9,9,3,1,2\n";
    let regions = Reading::of_bytes("out_regions_trace.csv", Format::Csv, text);
    let categories: Vec<_> =
        regions.clean().iter().map(|event| event.category.to_string()).collect();
    assert_eq!(categories, ["hip_api", "hsa_api", "ompt"]);
    assert_eq!(regions.contents.writer, Some(Writer::ConvertedPython));
    assert_eq!(
        regions.contents.processes.iter().map(|it| it.pid).collect::<Vec<_>>(),
        [Some(7), Some(9)]
    );

    let text = "Guid,Kind,Operation,Agent_Id,Allocation_Size,Address,Correlation_Id,Start_Timestamp,End_Timestamp\n\
        g,MEMORY_ALLOCATION,MEMORY_ALLOCATION_FREE,\"\"\"\",0,0x00007F00,1,1,2\n";
    let frees = Reading::of_bytes("out_memory_allocation_trace.csv", Format::Csv, text);
    frees.only_fault(FaultKind::LoneQuote);
    assert_eq!(
        (frees.events[0].agent, frees.events[0].address),
        (Some(AgentRef::Null), Some(0x7f00))
    );
}

#[test]
fn agents_are_numbered_within_their_kind() {
    let text = "Node_Id,Logical_Node_Id,Agent_Type,Simd_Count,Name\n0,0,CPU,0,x86\n6,2,GPU,8,gfx942\n4,1,GPU,8,gfx942\n";
    let reading = Reading::of_bytes("7_agent_info.csv", Format::Csv, text);
    let agents = &reading.contents.processes[0].agents;
    let numbers: Vec<_> =
        agents.iter().map(|agent| (agent.kind, agent.node_id, agent.type_index)).collect();
    assert_eq!(numbers, [(AgentKind::Cpu, 0, 0), (AgentKind::Gpu, 6, 1), (AgentKind::Gpu, 4, 0)]);
    assert_eq!(agents[1].properties["simd_count"], 8);
    Reading::of_bytes("7_agent_info.csv", Format::Csv, text.replace("CPU", "CPU."))
        .only_fault(FaultKind::BadValue);
}

#[test]
fn statistics_take_their_category_from_the_file_or_the_row() {
    let read = |file, name| {
        let text = format!(
            "Name;Calls;TotalDurationNs;AverageNs;Percentage;MinNs;MaxNs;StdDev\n{name};2;25;12,5;100;5;20;1,06E+01\n"
        );
        Reading::of_bytes(file, Format::Csv, text).contents.statistics.remove(0)
    };
    let kernel = read("7_kernel_stats.csv", "k");
    assert_eq!((kernel.category, kernel.name), (Some(Category::KernelDispatch), Some("k".into())));
    assert_eq!((kernel.total, kernel.mean, kernel.deviation), (Some(25), Some(12.5), Some(10.6)));
    let domain = read("7_domain_stats.csv", "PC_SAMPLING_HOST_TRAP");
    assert_eq!((domain.category, domain.name), (Some(Category::PcSampleHostTrap), None));
}

#[test]
fn the_converters_files_of_later_categories_are_read() {
    let read = |text: &str| Reading::of_bytes("renamed.csv", Format::Csv, text).clean()[0].clone();
    let times = "Correlation_Id,Start_Timestamp,End_Timestamp";
    let graph = read(&format!("Guid,Kind,{times},Graph_Exec_Id\ng,Graph Launch,1,2,3,4\n"));
    assert_eq!((graph.number("graph_exec_id"), graph.category), (Some(4), Category::HipGraph));
    let event = read(&format!("Guid,Kind,{times},Event_Handle\ng,HIP_EVENT,1,2,3,4\n"));
    assert_eq!((event.number("hip_event_handle"), event.category), (Some(4), Category::HipEvent));
    let streamed = read(
        "Guid,Dispatch_Id,Counter_Name,Counter_Value,Timestamp\n\
         g,1,\"SQ_WAVES[XCC: 0, SE: 1, Instance: 0]\",8.0,77\n",
    );
    let counter = &streamed.counters[0];
    assert_eq!((counter.name.as_str(), counter.value, counter.time), ("SQ_WAVES", 8.0, Some(77)));
}
