//! Defects planted in the counters of a clean dispatch.

use std::path::Path;

use rocprof_oracle_catalog::{Catalog, CounterCheck};
use rocprof_oracle_formats::{
    Agent, AgentKind, AgentRef, Category, CounterValue, Event, Extent, Process, Sink,
};

use crate::{changed, listing, parse, told};

type Counters<'a> = [(&'a str, &'a [f64])];

/// 1,024 waves on 8 compute units.
const CLEAN: &Counters = &[
    ("SQ_WAVES", &[500.0, 524.0]),
    ("TCC_HIT", &[10.0, 20.0, 30.0, 40.0]),
    ("TCC_MISS", &[50.0, 50.0, 50.0, 50.0]),
    ("HitRate", &[33.333333]),
    ("WavesPerCU", &[128.0]),
];

#[derive(Clone, Copy)]
enum Held {
    Instances,
    Sums,
}

fn process() -> Process {
    let mut gpu = Agent::default();
    (gpu.kind, gpu.node_id, gpu.name) = (AgentKind::Gpu, 2, "gfx942".to_owned());
    for (property, value) in [("simd_count", 32), ("simd_per_cu", 4), ("wave_front_size", 64)] {
        gpu.properties.insert(property.to_owned(), value.into());
    }
    let mut process = Process::default();
    process.agents.push(gpu);
    process
}

fn events(id: u64, counters: &Counters, held: Held) -> Vec<Event> {
    let value = |name: &str, id, value| {
        let mut counter = CounterValue::default();
        (counter.name, counter.id, counter.value) = (name.into(), id, value);
        counter
    };
    let event = |counters| {
        let mut event = Event::new(Category::CounterCollection);
        (event.agent, event.dispatch_id) = (Some(AgentRef::Node(2)), Some(id));
        (event.grid, event.workgroup) = (Some(Extent::Product(65_536)), Some(Extent::Product(256)));
        event.counters = counters;
        event
    };
    let instances = |&(name, all): &(&str, &[f64])| -> Vec<_> {
        all.iter().map(|&one| value(name, Some(1), one)).collect()
    };
    let row = |&(name, all): &(&str, &[f64])| event(vec![value(name, None, all.iter().sum())]);
    match held {
        Held::Instances => vec![event(counters.iter().flat_map(instances).collect())],
        Held::Sums => counters.iter().map(row).collect(),
    }
}

fn check(listing: &Catalog, dispatches: &[&Counters], held: Held) -> Vec<String> {
    let mut check = CounterCheck::new(Some(listing));
    check.process(&process());
    for (id, counters) in (1..).zip(dispatches) {
        events(id, counters, held).iter().for_each(|event| check.event(event));
    }
    told(&check.finish(Path::new("run")))
}

/// The findings, in both forms, when a clean dispatch is followed by one with these values.
fn planted(name: &str, values: &[f64]) -> [Vec<String>; 2] {
    let mut counters: Vec<_> = CLEAN.iter().copied().filter(|(other, _)| *other != name).collect();
    counters.push((name, values));
    [Held::Instances, Held::Sums].map(|held| check(&parse(&listing()), &[CLEAN, &counters], held))
}

#[test]
fn clean_dispatches_have_no_finding() {
    assert_eq!(planted("TCC_HIT_sum", &[100.0]), [[""; 0]; 2]);
}

#[test]
fn a_counter_that_the_listing_lacks() {
    assert_eq!(planted("TCC_GONE", &[1.0]), [["counters/unknown: dispatch 2"]; 2]);
}

#[test]
fn a_listing_of_another_architecture_is_not_held_against_the_run() {
    let other = parse(&listing().replace("gfx942", "gfx1201").replace("TCC", "GL2C"));
    assert_eq!(check(&other, &[CLEAN], Held::Instances), ["counters/unlisted-gpu: gfx942"]);
}

#[test]
fn half_the_instances_of_a_block() {
    let [instances, sums] = planted("TCC_MISS", &[100.0, 100.0]);
    assert_eq!(instances, ["counters/instances: dispatch 2 has 2"]);
    assert_eq!(sums, [""; 0]);
}

#[test]
fn a_wrong_derived_value_is_blamed_alone() {
    let told = "counters/derived-value: dispatch 2: it is 101, and its inputs give 100";
    assert_eq!(planted("TCC_HIT_sum", &[101.0]), [[told]; 2]);
    let told = "counters/derived-value: dispatch 2: it is 64, and its inputs give 128";
    assert_eq!(planted("WavesPerCU", &[64.0]), [[told]; 2]);
}

#[test]
fn a_collected_derived_counter_is_an_input_when_its_own_are_absent() {
    let catalog = parse(&listing());
    let dispatch =
        |rate: &'static [f64]| [("TCC_HIT_sum", &[200.0][..]), CLEAN[2], ("HitRate", rate)];
    assert_eq!(check(&catalog, &[&dispatch(&[50.0])], Held::Sums), [""; 0]);
    assert_eq!(check(&catalog, &[&dispatch(&[50.001])], Held::Sums).len(), 1);
    assert_eq!(check(&catalog, &[&[("HitRate", &[7.0])]], Held::Sums), [""; 0]);
}

#[test]
fn a_cycle_ends_the_evaluation() {
    let cyclic = changed("simd_count/simd_per_cu", "CU_NUM+CU_NUM");
    assert_eq!(check(&cyclic, &[CLEAN], Held::Instances), [""; 0]);
}

#[test]
fn a_counter_that_is_zero_in_every_dispatch() {
    let (catalog, zero) = (parse(&listing()), &[("TCC_HIT", &[0.0; 4][..])][..]);
    let note = "counters/always-zero: TCC_HIT is 0 in every dispatch";
    assert_eq!(check(&catalog, &[zero, zero], Held::Instances), [note]);
    assert_eq!(check(&catalog, &[zero, CLEAN, zero], Held::Instances), [""; 0]);
}

#[test]
fn waves_against_the_launch() {
    let waves = |count| check(&parse(&listing()), &[&[("SQ_WAVES", &[count])]], Held::Sums);
    assert_eq!(waves(1024.0), [""; 0]);
    assert_eq!(waves(1030.0), ["counters/waves: dispatch 1 counted 1030 and launched 1024"]);
    let impossible = "counters/impossible-waves: dispatch 1 counted 4301154 and launched 1024";
    assert_eq!(waves(4_301_154.0), [impossible]);
}

#[test]
fn waves_under_their_other_names() {
    let catalog = changed("reduce(TCC_HIT,sum)", "reduce(SQ_WAVES, sum)");
    for name in ["SQ_WAVES_sum", "Wavefronts", "TCC_HIT_sum"] {
        let warns = |count| {
            let told = check(&catalog, &[&[(name, &[count])]], Held::Sums);
            told.iter().any(|finding| finding.starts_with("counters/waves"))
        };
        assert_eq!([warns(1024.0), warns(512.0)], [false, true], "{name}");
    }
}
