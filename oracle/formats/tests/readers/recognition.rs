use std::fs;

use rocprof_oracle_formats::{Format, recognise};
use rocprof_oracle_testkit::files_under;
use tempfile::TempDir;

use crate::support::{gzip, output, sample_run, save};

const OUTPUTS: [(&str, Format); 7] = [
    ("results.json", Format::Json),
    ("results.pftrace", Format::Perfetto),
    ("results.otf2", Format::Otf2),
    ("results.db", Format::Rocpd),
    ("kernel_trace.csv", Format::Csv),
    ("counter_collection.csv", Format::Csv),
    ("agent_info.csv", Format::Csv),
];

#[test]
fn the_content_decides_whatever_the_name() {
    let (run, elsewhere) = (sample_run(Format::ALL), TempDir::new().unwrap());
    for (stem, format) in OUTPUTS {
        let bytes = fs::read(output(&run, stem)).unwrap();
        assert_eq!(recognise(&save(&elsewhere, "artefact", &bytes)), Some(format), "{stem}");
        assert_eq!(
            recognise(&save(&elsewhere, "1_results.json", gzip(&bytes))),
            Some(format),
            "{stem}"
        );
    }
    for part in [".def", ".evt"].into_iter().flat_map(|suffix| files_under(run.path(), suffix)) {
        assert_eq!(recognise(&part), None);
    }
}

#[test]
fn a_broken_file_is_claimed_by_its_name() {
    let folder = TempDir::new().unwrap();
    for (stem, format) in OUTPUTS {
        for bytes in [&b""[..], b"\x7fELF\0\0", b"{\"rocprof"] {
            assert_eq!(
                recognise(&save(&folder, &format!("night_{stem}"), bytes)),
                Some(format),
                "{stem}"
            );
            assert_eq!(
                recognise(&save(&folder, &format!("night_{stem}.gz"), bytes)),
                Some(format),
                "{stem}"
            );
        }
    }
    assert_eq!(recognise(&save(&folder, "7_results.json", "{}")), Some(Format::Json));
}

#[test]
fn the_files_of_other_tools_are_left_alone() {
    let folder = TempDir::new().unwrap();
    let others: [(&str, &[u8]); 8] = [
        ("code.json", br#"{"code":[]}"#),
        ("test_results.json", br#"{"passed":3}"#),
        ("kernel.out", b"\x7fELF\x02\x01\x01\x40\0\0"),
        ("7_shader_engine_0_1.att", b"\x01\x01\0\0\0\0\0\0"),
        ("stats_ui_output_agent_1_dispatch_1.csv", b"CodeObj,Vaddr,Instruction,Hitcount,Latency\n"),
        ("7_basic_metrics.csv", b"Agent_Id,Name,Description,Block,Dimensions\n"),
        ("results.stats.csv", b"Name,Calls,TotalDurationNs,AverageNs,Percentage\n"),
        ("notes.txt", b"\n\x02hello"),
    ];
    for (name, bytes) in others {
        assert_eq!(recognise(&save(&folder, name, bytes)), None, "{name}");
    }
    let database = folder.path().join("test_results.db");
    rusqlite::Connection::open(&database).unwrap().execute_batch("CREATE TABLE t (x)").unwrap();
    assert_eq!(recognise(&database), None);
}
