use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_files::Scratch;
use rocprof_oracle_fuzz::{Campaign, is_fixture, replay, rules};
use rocprof_oracle_sqtt::{Architecture, Profile};
use rocprof_oracle_testkit::{files_under, repository};
use rocprof_oracle_traces::Checker;

use crate::against;

fn with_recordings(folder: PathBuf) -> Checker {
    let mut checker = Checker::default();
    checker.recordings.push(folder);
    checker
}

#[track_caller]
fn only_finding(path: &Path, checker: &Checker) -> (String, String) {
    match &replay(path, checker).findings[..] {
        [finding] => (finding.rule.clone(), finding.message.clone()),
        findings => panic!("{findings:#?}"),
    }
}

#[test]
fn the_rust_decoder_gives_the_recorded_answers_of_the_native_one() {
    let recordings = repository().join("golden/traces");
    let (checker, mut compared) = (with_recordings(recordings.clone()), 0);
    for fixture in files_under(&repository().join("fixtures/traces"), "") {
        assert!(is_fixture(&fixture));
        let checked = replay(&fixture, &checker);
        assert_eq!(checked.findings, []);
        assert!(checked.report.summary.instructions > 0, "{}", fixture.display());
        if checked.report.architecture.as_deref() != Some("gfx1250") {
            assert_eq!(
                checked.report.compared_with,
                ["recording of 0.1.6"],
                "{}",
                fixture.display()
            );
            compared += 1;
        }
    }
    assert_eq!(compared, files_under(&recordings, "").len(), "a recording has no fixture");
}

#[test]
fn the_fixtures_tell_every_other_profile_from_the_default() {
    let fixtures = files_under(&repository().join("fixtures/traces"), ".sqtt");
    for &profile in Profile::ALL.iter().filter(|&&profile| profile != Profile::default()) {
        let differs = |fixture: &PathBuf| !replay(fixture, &against(profile)).findings.is_empty();
        assert!(fixtures.iter().any(differs), "{profile}");
    }
}

#[test]
fn one_changed_stall_in_a_recording_is_found() {
    let (scratch, name) = (Scratch::new().unwrap(), "gfx11-loop.0.1.6.recording.jsonl");
    let recording = fs::read_to_string(repository().join("golden/traces").join(name)).unwrap();
    fs::write(scratch.path().join(name), recording.replace("[8,3,12,13,", "[8,3,11,13,")).unwrap();
    let fixture = repository().join("fixtures/traces/gfx11-loop.sqtt");
    let (rule, message) = only_finding(&fixture, &with_recordings(scratch.path().into()));
    assert!(
        rule == "decoder/disagreement" && message.contains("wave.instruction.stall"),
        "{message}"
    );
}

#[test]
fn a_text_that_is_wrong_or_yields_nothing_is_unusable() {
    let scratch = Scratch::new().unwrap();
    let path = scratch.path().join("test.sqtt");
    for (text, cause) in [
        ("sqtt 1 gfx11\nheader version=3\nvalu slut=1", "line 3"),
        ("sqtt 2 gfx11", "version 2"),
        ("sqtt 1 gfx11\nheader version=3\ntime", "no wave"),
    ] {
        fs::write(&path, text).unwrap();
        let (rule, message) = only_finding(&path, &Checker::default());
        assert!(rule == rules::FIXTURE_UNUSABLE.id && message.contains(cause), "{message}");
    }
}

#[test]
fn a_damaged_or_newer_folder_is_unusable() {
    let (scratch, checker) = (Scratch::new().unwrap(), against(Profile::V0_1_4));
    let mut campaign = Campaign::new(1, 3, scratch.path().into());
    campaign.architectures = vec![Architecture::Gfx11];
    let folder = campaign.run(&checker, &|| {}).unwrap().failures.remove(0).fixtures.remove(0);
    assert!(is_fixture(&folder) && !is_fixture(scratch.path()));
    // Only a native library is recorded.
    assert_eq!(only_finding(&folder, &Checker::default()).0, rules::FIXTURE_NEEDS_LIBRARY.id);

    let manifest = fs::read_to_string(folder.join("fixture.toml")).unwrap();
    for (name, content, cause) in [
        ("isa.txt", "0 x".into(), "isa.txt: line 1"),
        (
            "fixture.toml",
            manifest.replacen("version = 1", "version = 2\nnew = 1", 1),
            "needs a newer",
        ),
        ("fixture.toml", manifest.replacen("signature", "signatur", 1), "line 4: unknown field"),
        ("fixture.toml", manifest.replacen("\"0.1.6\"\n", "\"9\"\n", 1), "profile"),
        ("fixture.toml", String::new(), "`version` is missing"),
    ] {
        fs::write(folder.join(name), content).unwrap();
        let (rule, message) = only_finding(&folder, &checker);
        assert!(rule == rules::FIXTURE_UNUSABLE.id && message.contains(cause), "{message}");
    }
}
