//! Defects planted in the decodes of generated executions, which their truth must show.

use std::sync::Arc;
use std::time::{Duration, Instant};

use proptest::strategy::ValueTree;
use rocprof_oracle_files::Scratch;
use rocprof_oracle_fixture::{Aspect, Fixture, Judge, replay};
use rocprof_oracle_records::{Pc, Records};
use rocprof_oracle_sqtt::{Architecture, Profile, text};
use rocprof_oracle_traces::{Checker, Engine, Trace};

use crate::shrink::Shrinker;
use crate::{Case, Generator, Level, rules};

/// An execution that applies_to in full and has shader data and a busy first wave, with its records.
fn decoded_execution() -> (Case, Records) {
    let generator = Generator::new(Architecture::Gfx11, Level::Executions);
    let mut decoded = (0..).map(|number| {
        let (case, mut records) = (generator.case(1, number), Records::default());
        let trace = Trace::from_bytes(&case.bytes, &*case.listing);
        Engine::rust(Profile::default()).decode(&trace, &mut records);
        (case, records)
    });
    let suits = |(case, records): &(Case, Records)| {
        case.truth.as_ref().unwrap().applies_to(Aspect::Pcs, &Profile::default().into())
            && !records.shaderdata.is_empty()
            && records.waves.first().is_some_and(|wave| wave.instructions.len() > 4)
    };
    decoded.find(suits).unwrap()
}

#[test]
fn each_planted_defect_is_held_against_the_truth() {
    let (case, sound) = decoded_execution();
    let (judge, truth) = (Judge::new(&Checker::default(), None).unwrap(), case.truth.unwrap());
    assert!(judge.hold_to_truth(0, &sound, &truth).is_none());
    type Defect = (fn(&mut Records), &'static str);
    let defects: [Defect; 10] = [
        (|it| it.occupancy[0].time += 1, "truth.occupancy"),
        (|it| _ = it.occupancy.pop(), "truth.occupancy"),
        (|it| it.shaderdata[0].cu ^= 0x80, "truth.shaderdata"),
        (|it| _ = it.waves.pop(), "truth.waves"),
        (|it| it.waves[0].begin_time += 1, "truth.begin_time"),
        (|it| it.waves[0].end_time -= 1, "truth.end_time"),
        (|it| it.waves[0].instructions[2].pc = Pc::UNKNOWN, "truth.pc"),
        (|it| it.waves[0].instructions.truncate(1), "truth.pc"),
        (|it| it.waves[0].instructions.extend_from_within(..1), "truth.pc"),
        (|it| it.waves[0].timeline.clear(), "invariant.timeline"),
    ];
    for (plant, signature) in defects {
        let mut records = sound.clone();
        plant(&mut records);
        let failure = judge.hold_to_truth(0, &records, &truth).expect(signature);
        let rule = if signature.starts_with("truth") { rules::UNTRUE } else { rules::INVARIANT };
        assert_eq!((failure.signature.as_str(), *failure.rule), (signature, rule));
    }
}

/// With no program no PC can be true, as if the stitcher were broken.
fn without_listing(case: &Case) -> Case {
    let mut case = case.clone();
    case.listing = Arc::default();
    case
}

#[test]
fn an_untrue_decode_shrinks_by_its_scenario_and_replays_from_the_stored_truth() {
    let (checker, folder) = (Checker::default(), Scratch::new().unwrap());
    let judge = Judge::new(&checker, None).unwrap();
    let fails = |case: &Case| judge.find(&without_listing(case), "truth.pc").is_some();
    let generator = Generator::new(Architecture::Gfx12, Level::Executions);
    let is_worth_it = |case: Case| case.bytes.len() > 400 && fails(&case);
    let tree =
        (0..).map(|number| generator.tree(1, number)).find(|it| is_worth_it(it.current())).unwrap();
    let deadline = Instant::now() + Duration::from_secs(600);
    let sound = Shrinker::new(tree.current(), fails, deadline).by_scenario(tree);
    assert!(sound.bytes.len() < 128, "{}", text::to_string(&sound.bytes, &sound.listing));

    let broken = without_listing(&sound);
    let failure = judge.find(&broken, "truth.pc").unwrap();
    for (case, expected) in [(&broken, &[rules::UNTRUE.id][..]), (&sound, &[])] {
        let fixture = Fixture { case, judge: &judge, failure: &failure, origin: String::new() };
        fixture.write(folder.path()).unwrap();
        let findings = replay(folder.path(), &checker).findings;
        assert_eq!(findings.iter().map(|it| &it.rule).collect::<Vec<_>>(), expected);
    }
}
