use proptest::prelude::*;
use rocprof_oracle_findings::Severity;
use rocprof_oracle_records::{Batch, Records};
use rocprof_oracle_sqtt::Architecture::{Gfx9, Gfx11};

use super::*;

fn probe(build: Behaviours, claimed: Option<Profile>) -> Probed {
    Probed::of(|trace, sink| Engine::rust_with(build).decode(trace, sink), claimed)
}

#[test]
fn every_switch_has_a_probe_for_each_architecture_that_tells_its_settings_apart() {
    // That one changes only the order of records.
    for &switch in Switch::ALL.iter().filter(|&&switch| switch != Switch::OccupancyComesLate) {
        for &architecture in switch.architectures() {
            let is_it = |it: &&Probe| (it.switch, it.architecture) == (Some(switch), architecture);
            let probe = PROBES.iter().find(is_it).unwrap_or_else(|| panic!("no probe of {switch}"));
            let builds = (Profile::ALL.iter())
                .map(|&release| Behaviours::from(release))
                .flat_map(|build| [build, build.with(Switch::KnowsGfx1250, true)])
                .flat_map(|build| [build, build.with(Switch::LossEndsWave, true)])
                .filter(|build| build.depends_on(switch, architecture));
            // One probe is large.
            let most = if switch == Switch::DoubleBuffering { 1 } else { usize::MAX };
            let told_apart: Vec<_> = (builds.take(most))
                .map(|build| (build, probe.distance(probe.flip(build), &probe.in_rust(build)) > 0))
                .collect();
            assert!(!told_apart.is_empty(), "{probe} never matters");
            assert!(told_apart.iter().all(|(_, is_told)| *is_told), "{probe}: {told_apart:?}");
        }
    }
}

#[test]
fn each_release_is_probed_as_itself() {
    for &release in Profile::ALL {
        let probed = probe(release.into(), None);
        assert_eq!(probed.behaviours, Some(release.into()));
        assert!(probed.is_explained(), "{release}: {:?}", probed.misfits);
    }
}

/// A release with few or many switches flipped, each for one architecture.
fn builds() -> impl Strategy<Value = Behaviours> {
    let flips = prop::collection::vec(0..PROBES.len(), 0..2 * PROBES.len());
    let flips = prop_oneof![flips, prop::collection::vec(0..PROBES.len(), 1..12)];
    (prop::sample::select(Profile::ALL), flips).prop_map(|(release, flips)| {
        flips.into_iter().fold(release.into(), |build, index| PROBES[index].flip(build))
    })
}

proptest! {
    #![proptest_config(rocprof_oracle_testkit::seeded(12))]

    #[test]
    fn a_build_with_random_switches_is_probed_as_exactly_that_set(build in builds()) {
        let probed = probe(build, None);
        let found = probed.behaviours.unwrap();
        let unseen = build.differences(found);
        prop_assert!(unseen.iter().all(|it| it.switch == Switch::OccupancyComesLate), "{unseen:?}");
        prop_assert!(probed.is_explained(), "{:?}", probed.misfits);
    }
}

fn severities(baseline: Baseline, build: &str) -> Vec<Severity> {
    let found = probe(build.parse().unwrap(), None).behaviours.unwrap();
    let findings = baseline.findings("it", &found);
    assert!(findings.iter().all(|finding| finding.rule == "decoder/behaviour"));
    findings.iter().map(|finding| finding.severity).collect()
}

#[test]
fn a_difference_is_an_error_if_a_defect_is_back_or_a_profile_was_stated() {
    use Severity::{Error, Warning};
    let release = Baseline::Release;
    assert_eq!(severities(release, "0.1.6,+unload-ignored,-gfx9-messages-dropped"), [Warning; 2]);
    assert_eq!(severities(release, "0.1.6,+time-bias-of-eight@gfx11"), [Error]);
    let stated = Baseline::Stated(Profile::V0_1_6.into());
    assert_eq!(severities(stated, "0.1.6,+unload-ignored"), [Error]);
    assert_eq!(severities(stated, "0.1.6"), []);
    assert_eq!(
        severities(Baseline::Stated("0.1.6,+occupancy-comes-late".parse().unwrap()), "0.1.6"),
        []
    );
}

#[test]
fn a_build_is_held_to_the_release_that_it_claims() {
    let found = probe(Profile::V0_1_4.into(), Some(Profile::V0_2)).behaviours.unwrap();
    assert_eq!(found.release(), Profile::V0_2);
    let findings = Baseline::Release.findings("it", &found);
    let bias = findings.iter().find(|it| it.message.contains("time-bias-of-eight")).unwrap();
    assert!(bias.severity == Severity::Error && bias.message.starts_with("a known defect is back"));
}

#[test]
fn an_answer_that_fits_neither_setting_is_a_disagreement() {
    let stalls_on_gfx11 = |trace: &Trace<'_>, sink: &mut dyn Sink| {
        let mut records = Records::default();
        let ending = Engine::rust(Profile::V0_1_5).decode(trace, &mut records);
        let waves = records.waves.iter_mut().filter(|_| trace.architecture() == Some(Gfx11));
        waves.flat_map(|wave| wave.instructions.first_mut()).for_each(|it| it.set_stall(99));
        sink.accept(Batch::Occupancy(&std::mem::take(&mut records.occupancy)));
        records.replay(sink);
        ending
    };
    let probed = Probed::of(stalls_on_gfx11, None);
    assert_eq!(probed.behaviours, Some(Profile::V0_1_5.into()));
    let [finding] = &probed.findings("it")[..] else { panic!("{:?}", probed.misfits) };
    assert_eq!(finding.rule, "decoder/disagreement");
    assert!(finding.message.contains("wave.instruction.stall"), "{}", finding.message);
    let (_, packets) = finding.detail.as_ref().unwrap().split_once("# The probe").unwrap();
    let trace = rocprof_oracle_sqtt::text::assemble(&format!("#{packets}")).unwrap();
    assert_eq!(trace, traces::plain(Gfx11));
}

#[test]
fn a_crash_on_one_architecture_is_reported_and_the_others_are_measured() {
    let crashes_on_gfx9 = |trace: &Trace<'_>, sink: &mut dyn Sink| match trace.architecture() {
        Some(Gfx9) => Ending::Failed(Failure::new(FailureKind::Crash, "crashed")),
        _ => Engine::rust(Profile::V0_1_4).decode(trace, sink),
    };
    let probed = Probed::of(crashes_on_gfx9, None);
    assert_eq!(probed.behaviours, Some(Profile::V0_1_4.into()));
    assert_eq!(probed.findings("it")[0].message, "on the probe plain@gfx9, it crashed");
}

#[test]
fn saved_behaviours_read_back_and_other_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let build: Behaviours = "0.1.5,+launch-reported@gfx9,-barrier-is-plain".parse().unwrap();
    let saved = SavedProbe::new(Engine::rust_with(build).identity(), build);
    let (path, probed) = (folder.path().join("build.jsonl.gz"), probe(build, None));
    saved.write_with_answers(&path, &probed, &[]).unwrap();
    assert_eq!(SavedProbe::read(&path).unwrap().behaviours().to_string(), build.to_string());

    let path = folder.path().join("build.json");
    saved.write(&path).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    for (changed, cause) in [
        (text.replace("\"version\": 1", "\"version\": 2"), "needs a newer"),
        (text.replace("launch-reported", "launch-hidden"), "unknown switch"),
        (text[..text.len() / 2].to_owned(), "EOF"),
        (String::new(), "not a file of"),
    ] {
        std::fs::write(&path, changed).unwrap();
        let error = SavedProbe::read(&path).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
