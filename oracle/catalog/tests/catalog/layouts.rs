//! Every release's way of printing the same catalog, and every way of saving it.

use std::fs;

use proptest::prelude::*;
use rocprof_oracle_catalog::{Catalog, diff, group_listings, is_listing};
use rocprof_oracle_testkit::{files_under, seeded};

use crate::{changed, listing, parse, told};

const COUNTERS: &str = "  A
  A block: SQ
  A description: Counts: all
  A dimensions: X[0:1] Y[0:0]
  B
  B description: Twice
  B dimensions: Y[0:0]
  B expression: 2*reduce(A,sum)
";
const SAMPLING: &str = "  sampling: host_trap by cycles, every 2 to 9\n";

#[track_caller]
fn assert_holds(text: &str, snapshot: &str) {
    assert_eq!(parse(text).snapshot(), snapshot);
    assert_eq!(parse(text).check(), []);
}

#[test]
fn list_metrics_of_rocm_6_2() {
    let text = "gpu-agent2:\tA\nDescription:\tCounts: all\nBlock:\tSQ\nDimensions:\tX[0:1]\tY[0:0]\n\n\
        gpu-agent2:\tB\nDescription: Twice\nExpression: 2*reduce(A,sum)\nDimensions: Y[0:0]\n\n";
    assert_holds(text, &format!("agent 0: unnamed\n{COUNTERS}"));
}

#[test]
fn the_text_of_rocm_6_4_is_read_and_written() {
    let text = "gpu-agent:2\nName:\tA\nDescription:\tCounts: all\nBlock:\tSQ\n\
        Dimensions:\tX[0:1]\tY[0:0]\n\n\n\
        gpu-agent:2\nName:\tB\nDescription:\tTwice\nExpression:\t2*reduce(A,sum)\n\
        Dimensions:\tY[0:0]\n\n\n\
        List available PC Sample Configurations for node_id\t2\n\n\
        Method:\tROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP\nUnit:\tROCPROFILER_PC_SAMPLING_UNIT_CYCLES\n\
        Minimum_Interval:\t2\nMaximum_Interval:\t9\n\n\n\n";
    assert_holds(text, &format!("agent 0: unnamed\n{SAMPLING}{COUNTERS}"));
    assert_eq!(parse(text).to_text(), text);
}

#[test]
fn rocm_7_0_ends_a_range_with_the_size() {
    let text = "GPU:0\nNAME:gfx90a\nconfigs:\n   method  :host_trap\n   unit  :cycle\n\
        \x20  min_interval  :2\n   max_interval  :9\n   flags  :none\n\n\
        GPU:0\nNAME:gfx90a\ncounter_name  : A\ndescription  : Counts: all\nblock  : SQ\n\
        dimension_name  : X\ndimension_instances : [0:2]\n\
        dimension_name  : Y\ndimension_instances : [0:1]\n\n\n\
        counter_name  : B\ndescription  : Twice\nexpression  : 2*reduce(A,sum)\n\
        dimension_name  : Y\ndimension_instances : [0:1]\n\n\n";
    assert_holds(text, &format!("agent 0: gfx90a\n{SAMPLING}{COUNTERS}"));
}

#[test]
fn names_in_columns_with_or_without_agent_properties() {
    let list = "GPU   :\t0\nName   :\tgfx90a\nPMC   :\n\nA    B\nC\n\n\n\
        Agents supporting PC Sampling\n\nGPU :\t0\nName :\tgfx90a\n";
    let info = "GPU:0\n\ncpu_cores_count :\t0\nruntime_visibility :\t{'hsa': 1}\nname :\tgfx90a\n\
        node_id :\t4\nPMC :\n\nA    B\nC\n";
    for text in [list, info] {
        assert_holds(text, "agent 0: gfx90a\n  A\n  B\n  C\n");
    }
}

#[test]
fn the_output_of_several_commands_in_one_file_is_one_catalog() {
    let names = "GPU:0\nName:gfx942\npmc :\n\nTCC_HIT SQ_WAVES\n\n";
    let streamed = "GPU:0\nName:gfx942\nNo spm counters supported\n";
    let text = format!("{names}{}{names}{streamed}", listing());
    assert_holds(&text, &parse(&listing()).snapshot());
}

#[test]
fn a_description_may_run_over_lines_that_look_like_fields() {
    let catalog = changed("Waves started.", "Waves started.\nUnit: waves\nand no more");
    assert!(catalog.snapshot().contains("description: Waves started. Unit: waves and no more\n"));
}

#[test]
fn a_listing_reads_the_same_however_it_was_saved() {
    let text = listing();
    let windows = text.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let logged = format!("$ rocprofv3 -L\nW0101 12:00:00.1 agent.cpp:9] slow\n{text}done\n");
    let logged = logged.replace("Block", "\x1b[1;32mBlock\x1b[0m");
    let pasted = text.replace('\t', "    ").trim_end().to_owned();
    for saved in [format!("\u{feff}{windows}").into_bytes(), utf16, logged.into(), pasted.into()] {
        assert_eq!(Catalog::parse(&saved).unwrap(), parse(&text));
    }
}

#[test]
fn damage_is_refused_with_its_line() {
    let error = |from, to| Catalog::parse(listing().replacen(from, to, 1).as_bytes()).unwrap_err();
    assert_eq!(error("Waves started", "\0\0"), "line 31: a zero byte: the file is damaged");
    assert_eq!(error("[0:3]", "[0:"), "line 39: `DIMENSION_INSTANCE[0:` is not NAME[0:LAST]");
    assert_eq!(
        error("Counter_Name        :\tTCC_HIT\n", ""),
        "line 36: SQ_WAVES has its description twice: a counter's name is lost"
    );
    assert_eq!(
        error("   Min_Interval        :\t1\n", ""),
        "line 10: a sampling configuration lacks its unit or an interval"
    );
}

#[test]
fn the_three_csv_files_are_one_catalog_and_hold_no_formula() {
    let folder = tempfile::tempdir().unwrap();
    let source = changed("Waves started.", "=HYPERLINK(\"a,b\")");
    for (suffix, table) in source.to_csv() {
        fs::write(folder.path().join(format!("7{suffix}")), table).unwrap();
    }
    let files = files_under(folder.path(), ".csv");
    assert!(files.iter().all(|file| is_listing(file)));
    assert_eq!(group_listings(files.clone()), [files.as_slice()]);
    assert!(fs::read_to_string(&files[0]).unwrap().contains(",\"'=HYPERLINK("));

    let read = Catalog::open(&files[1]).unwrap();
    assert_eq!((read.check(), read.to_text()), (vec![], source.to_text()));
    assert_eq!(told(&Catalog::read(&files[1..2]).unwrap().check()), [""; 0]);
}

#[test]
fn csv_from_a_spreadsheet_reads_the_same_unless_digits_were_lost() {
    let plain = parse("Agent_Id,Name,Description,Block,Dimensions\n2,A,a;b,SQ,X[0:1]\n");
    let saved = "Counters;;;;;\n\nNAME;agent id;Description;Block;Dimensions;\n\
        A;2;\"a;b\";SQ;X[0:1];\n;;;;;\n";
    assert_eq!(parse(saved), plain);
    let rounded = "Agent_Id,Method,Unit,Minimum_Interval,Maximum_Interval\n2,a,b,1,1.84467E+19\n";
    assert_eq!(
        Catalog::parse(rounded.as_bytes()).unwrap_err(),
        "line 2: the interval `1.84467E+19` is not a whole number; a spreadsheet may have rounded it"
    );
}

#[test]
fn json_loses_nothing_and_a_newer_version_is_refused() {
    let catalog = parse(&listing());
    assert_eq!(parse(&catalog.to_json()), catalog);
    let sorted: serde_json::Value = serde_json::from_str(&catalog.to_json()).unwrap();
    assert_eq!(parse(&sorted.to_string()), catalog);
    let newer = catalog.to_json().replace("\"counter_catalog\": 1", "\"counter_catalog\": 2");
    assert!(Catalog::parse(newer.as_bytes()).unwrap_err().contains("needs a newer"));
}

#[test]
fn other_text_is_not_a_listing() {
    for text in ["", "GPU: 0\nName: Radeon\n", "Name,Calls\nf,1\n", "{\"agents\": []}"] {
        assert_eq!(Catalog::parse(text.as_bytes()).unwrap_err(), "not a listing of counters");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn whatever_a_damaged_listing_gives_survives_json(
        at in 0..1500_usize, cut in 0..60_usize, inserted in "[ -~\n\t]{0,6}",
    ) {
        let mut text = listing();
        text.replace_range(at..at + cut, &inserted);
        if let Ok(catalog) = Catalog::parse(text.as_bytes()) {
            let again = parse(&catalog.to_json());
            prop_assert_eq!(again.check(), catalog.check());
            prop_assert_eq!(diff(&catalog, &again), []);
        }
    }
}
