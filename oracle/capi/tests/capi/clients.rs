//! The C and Python clients, each in a process of its own.

use std::collections::BTreeSet;
use std::fs;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::process::Command;

use rocprof_oracle_fuzz::Case;
use rocprof_oracle_records::{Listing, jsonl};
use rocprof_oracle_sqtt::Decoder;
use rocprof_oracle_testkit::{
    NATIVE_RELEASES, compile_c, corpus, files_under, native_library, python, repository, run,
};
use tempfile::{TempDir, tempdir};

use crate::{DEFAULT, generated, library, lines};

const PROFILE: &str = "ROCPROF_ORACLE_PROFILE";

fn source(name: &str) -> PathBuf {
    repository().join("oracle/capi/tests/capi/clients").join(name)
}

/// The C client, in a folder that also takes its inputs.
pub(crate) struct Client(TempDir);

impl Client {
    pub(crate) fn new() -> Self {
        let folder = tempdir().unwrap();
        compile_c(&source("client.c"), &folder.path().join("client"), &["-ldl"]);
        Self(folder)
    }

    pub(crate) fn command(&self, library: &Path, mode: &str, profile: &str) -> Command {
        let mut command = Command::new(self.0.path().join("client"));
        command.arg(library).arg(mode).env(PROFILE, profile);
        command
    }

    /// The paths of the listing and the trace.
    pub(crate) fn save(&self, case: &Case) -> [PathBuf; 2] {
        let paths = ["isa.txt", "trace.att"].map(|name| self.0.path().join(name));
        fs::write(&paths[0], case.listing.to_string()).unwrap();
        fs::write(&paths[1], &case.bytes).unwrap();
        paths
    }
}

/// The same records in the same order, in one spelling.
fn respelled(text: impl BufRead) -> String {
    lines(|sink| jsonl::read(text, sink).unwrap())
}

fn records(client: &mut Command) -> String {
    respelled(run(client).as_bytes())
}

pub(crate) fn decoded(case: &Case, profile: &str) -> String {
    let behaviours = profile.parse().unwrap();
    let mut decoder = Decoder::with_behaviours(behaviours, &*case.listing).in_native_batches();
    lines(|sink| _ = decoder.decode(&case.bytes, sink))
}

/// Asserts that `client` gets what the decoder gives, and that this covers every record type.
fn assert_gets_every_type(each: u64, client: impl Fn(&Case, &str) -> Command) {
    let mut types = BTreeSet::new();
    for case in generated(each) {
        for profile in ["0.1.6", "0.2"] {
            let got = records(&mut client(&case, profile));
            assert_eq!(got, decoded(&case, profile));
            types.extend(got.lines().filter_map(|line| line.split('"').nth(3).map(str::to_owned)));
        }
    }
    assert_eq!(types.len(), 12, "eleven types and the status: {types:?}");
}

#[test]
fn c_gets_every_record_type_through_each_interface() {
    let client = Client::new();
    for mode in ["parse_data", "handle", "handle_pull"] {
        assert_gets_every_type(4, |case, profile| {
            let mut command = client.command(&library(), mode, profile);
            command.args(client.save(case));
            command
        });
    }
}

#[test]
#[ignore = "needs Python"]
fn the_script_of_fixtures_gets_every_record_type() {
    let folder = Client::new();
    let script = folder.0.path().join("reproduce.py");
    fs::copy(repository().join("oracle/fixture/src/reproduce.py"), &script).unwrap();
    assert_gets_every_type(4, |case, profile| {
        let mut command = python();
        folder.save(case);
        command.arg(&script).arg("--records").arg(library()).env(PROFILE, profile);
        command
    });
}

/// The lines of events and dispatches, and the others.
fn split(lines: &str) -> (String, String) {
    let is_event = |line: &&str| matches!(line.split('"').nth(3), Some("event" | "dispatch"));
    lines.split_inclusive('\n').partition(is_event)
}

#[test]
fn by_default_events_and_dispatches_come_with_the_records_of_0_1_6() {
    let (client, mut all_events) = (Client::new(), String::new());
    for case in generated(4) {
        for mode in ["parse_data", "handle"] {
            let got = records(client.command(&library(), mode, "").args(client.save(&case)));
            let (events, others) = split(&got);
            assert_eq!(others, decoded(&case, "0.1.6"));
            all_events += &events;
        }
    }
    assert!(all_events.contains("\"event\"") && all_events.contains("\"dispatch\""));
}

#[test]
fn an_instruction_too_long_for_the_first_buffer_is_asked_for_again() {
    let (client, mut case) = (Client::new(), generated(1).remove(0));
    let mut padded = Listing::default();
    for (pc, size, text) in case.listing.iter() {
        padded.insert(pc, size, format!("{text}{:100}// and so on", ""));
    }
    case.listing = padded.into();
    let got = records(client.command(&library(), "parse_data", "").args(client.save(&case)));
    assert_eq!(got, decoded(&case, DEFAULT));
    case.listing = Listing::default().into();
    assert_ne!(got, decoded(&case, DEFAULT), "the listing made no difference");
}

#[test]
fn one_call_takes_several_traces_and_names_the_architecture_once() {
    let (client, case) = (Client::new(), generated(1).remove(0));
    let [listing, trace] = client.save(&case);
    let got =
        records(client.command(&library(), "parse_data", "").args([&listing, &trace, &trace]));
    let count =
        |text: &str, record: &str| text.matches(&format!("\"record\":\"{record}\"")).count();
    let once = count(&decoded(&case, DEFAULT), "occupancy");
    assert!(once > 0);
    assert_eq!([count(&got, "gfxip"), count(&got, "occupancy")], [1, 2 * once]);
}

#[test]
fn a_wrong_profile_decodes_nothing() {
    let client = Client::new();
    let mut command = client.command(&library(), "parse_data", "0.1.9");
    let got = records(command.args(client.save(&generated(1)[0])));
    assert_eq!(got, "{\"record\":\"status\",\"code\":1}\n");
}

/// Each trace of the corpus: its listing and itself, and the file of its expected records.
fn corpus_traces() -> Vec<([PathBuf; 2], PathBuf)> {
    let traces = corpus("traces");
    let with_paths = |trace: PathBuf| {
        let case = trace.strip_prefix(&traces).unwrap().iter().next().unwrap();
        let listing = Some(traces.join(case).join("isa.txt")).filter(|path| path.exists());
        let name = trace.with_extension("jsonl.gz");
        let expected = corpus("expected").join(case).join(name.file_name().unwrap());
        ([listing.unwrap_or("/dev/null".into()), trace], expected)
    };
    files_under(&traces, ".att").into_iter().map(with_paths).collect()
}

#[test]
#[ignore = "needs the corpus"]
fn c_gets_the_expected_records_of_every_case_in_order() {
    let (client, traces) = (Client::new(), corpus_traces());
    assert_eq!(traces.len(), files_under(&corpus("expected"), ".jsonl.gz").len());
    let mut with_dispatches = 0;
    for (inputs, expected) in traces {
        let (events, got) =
            split(&records(client.command(&library(), "parse_data", "").args(inputs)));
        with_dispatches += usize::from(events.contains("\"dispatch\""));
        let wanted = respelled(rocprof_oracle_files::open(&expected).unwrap());
        let first = got.lines().zip(wanted.lines()).position(|(a, b)| a != b);
        assert!(got == wanted, "{}: line {first:?} differs", expected.display());
    }
    assert!(with_dispatches > 100, "{with_dispatches}");
}

#[test]
#[ignore = "needs the corpus and AMD's libraries"]
fn live_native_makes_the_same_callbacks_in_every_release() {
    let client = Client::new();
    for (inputs, _) in corpus_traces() {
        for release in NATIVE_RELEASES {
            let [ours, amds] = [library(), native_library(release)]
                .map(|library| run(client.command(&library, "batches", release).args(&inputs)));
            assert_eq!(ours, amds, "{release} on {}", inputs[1].display());
        }
    }
}
