//! Real captures, against what AMD's 0.1.6 delivered for them.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use rocprof_oracle_records::{Listing, jsonl};
use rocprof_oracle_sqtt::{Decoder, Profile, text};
use rocprof_oracle_testkit::{corpus, files_under};

fn listing(case: &Path) -> Listing {
    fs::read_to_string(case.join("isa.txt"))
        .map_or(Listing::default(), |text| text.parse().unwrap())
}

#[test]
#[ignore = "needs the reference corpus"]
fn every_trace_gives_the_recorded_lines_in_the_recorded_order() {
    let mut cases = 0;
    for case in fs::read_dir(corpus("traces")).unwrap().map(|entry| entry.unwrap().path()) {
        let (isa, name) = (listing(&case), case.file_name().unwrap());
        for trace in files_under(&case, ".att") {
            let mut writer = jsonl::Writer::new(Vec::new());
            let mut decoder = Decoder::new(Profile::V0_1_6, &isa).in_native_batches();
            decoder.decode_reader(File::open(&trace).unwrap(), &mut writer).unwrap();
            let ours = String::from_utf8(writer.finish().unwrap()).unwrap();

            let recording = corpus("expected").join(name).join(trace.file_name().unwrap());
            let mut theirs = String::new();
            let mut recording =
                GzDecoder::new(File::open(recording.with_extension("jsonl.gz")).unwrap());
            recording.read_to_string(&mut theirs).unwrap();
            for (index, (ours, theirs)) in ours.lines().zip(theirs.lines()).enumerate() {
                let place = format_args!("{}, line {}", trace.display(), index + 1);
                assert!(ours == theirs, "{place}:\n{ours:.300}\n{theirs:.300}");
            }
            assert_eq!(ours.len(), theirs.len(), "{}", trace.display());
        }
        cases += 1;
    }
    assert!(cases >= 29, "only {cases} cases");
}

#[test]
#[ignore = "needs the reference corpus"]
fn every_trace_survives_the_text_form() {
    let traces = files_under(&corpus("traces"), ".att");
    assert!(traces.len() >= 29);
    for trace in traces {
        let bytes = fs::read(&trace).unwrap();
        let again = text::assemble(&text::to_string(&bytes, &Listing::default())).unwrap();
        assert!(again.bytes == bytes, "{}", trace.display());
    }
}
