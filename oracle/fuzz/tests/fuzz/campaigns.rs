use std::fs;

use rocprof_oracle_files::Scratch;
use rocprof_oracle_fuzz::{Campaign, Error, Level, Report, replay, rules};
use rocprof_oracle_sqtt::{Architecture, Profile, text};
use rocprof_oracle_testkit::files_under;
use rocprof_oracle_traces::Checker;

use crate::against;

fn run(checker: &Checker, cases: u64, adjust: impl FnOnce(&mut Campaign)) -> (Report, Scratch) {
    let scratch = Scratch::new().unwrap();
    let mut campaign = Campaign::new(1, cases, scratch.path().join("out"));
    adjust(&mut campaign);
    (campaign.run(checker, &|| {}).unwrap(), scratch)
}

#[test]
fn the_rust_decoder_finds_the_truth_under_each_current_profile() {
    for &profile in Profile::ALL.iter().filter(|&&profile| profile >= Profile::default()) {
        let mut checker = Checker::default();
        checker.profile = Some(profile);
        let (report, scratch) = run(&checker, 1500, |it| it.levels = vec![Level::Executions]);
        assert_eq!(report.findings, [], "{profile}");
        assert!(report.architectures.iter().all(|it| it.held_to_truth > it.cases * 8 / 10));
        assert!(!scratch.path().join("out").exists());
    }
}

#[test]
fn most_free_streams_yield_waves_and_together_they_reach_everything() {
    let (report, _) = run(&Checker::default(), 5000, |it| it.levels = vec![Level::Packets]);
    assert_eq!(
        (report.findings.len(), report.architectures.len()),
        (0, 5),
        "{:?}",
        report.findings
    );
    for part in report.architectures {
        assert!(part.cases_with_waves > part.cases * 3 / 4, "{part:?}");
        assert!(part.stitched > part.instructions / 3, "{part:?}");
        assert_eq!((part.packet_types.missed, part.opcodes.missed), (vec![], vec![]));
    }
}

#[test]
fn the_faults_of_old_releases_shrink_to_a_few_packets_that_replay() {
    for (old, architecture, signature, packet) in [
        (Profile::V0_1_4, Architecture::Gfx12, "occupancy.time", " time"),
        (Profile::V0_1_5, Architecture::Gfx11, "shaderdata.cu", " sa=1"),
    ] {
        let (report, _scratch) =
            run(&against(old), 150, |it| it.architectures = vec![architecture]);
        assert!(!report.passed());
        let failure = report.failures.iter().find(|it| it.signature == signature).expect(signature);
        let folder = &failure.fixtures[0];
        let (bytes, text) = (
            fs::read(folder.join("trace.att")).unwrap(),
            fs::read_to_string(folder.join("trace.sqtt")).unwrap(),
        );
        assert!(bytes.len() <= 24 && text.contains(packet), "{text}");
        assert_eq!(text::assemble(&text).unwrap().bytes, bytes);

        let findings = replay(folder, &against(old)).findings;
        assert!(findings.iter().any(|it| it.message.contains(signature)), "{findings:?}");
        assert_eq!(replay(folder, &against(Profile::default())).findings, []);
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let [one, three] = [1, 3].map(|threads| {
        let (report, scratch) = run(&against(Profile::V0_1_5), 90, |campaign| {
            (campaign.threads, campaign.architectures) = (threads, vec![Architecture::Gfx11]);
        });
        let files: Vec<_> =
            files_under(scratch.path(), "").iter().map(|it| fs::read(it).unwrap()).collect();
        let cases: Vec<_> = report.failures.iter().map(|it| it.cases).collect();
        (serde_json::to_value(report.architectures).unwrap(), cases, files)
    });
    assert!(!one.2.is_empty());
    assert_eq!(one, three);
}

#[test]
fn agreement_on_traces_without_waves_is_no_pass() {
    let scratch = Scratch::new().unwrap();
    let idle = scratch.path().join("idle.att");
    fs::write(&idle, text::assemble("sqtt 1 gfx11\nheader version=3\ntime").unwrap().bytes)
        .unwrap();
    let (report, _) = run(&Checker::default(), 3, |it| it.traces = vec![idle]);
    assert_eq!(report.findings[0].rule, rules::NO_WAVES.id);
    assert!(!report.passed());
}

#[test]
fn an_architecture_that_a_decoder_does_not_read_is_left_out_or_refused() {
    let checker = against(Profile::default());
    let (report, scratch) = run(&checker, 24, |_| {});
    assert_eq!(report.architectures.last().unwrap().architecture, "gfx12");
    let mut campaign = Campaign::new(1, 1, scratch.path().into());
    campaign.architectures = vec![Architecture::Gfx1250];
    assert!(matches!(campaign.run(&checker, &|| {}), Err(Error::Unsupported(..))));
}
