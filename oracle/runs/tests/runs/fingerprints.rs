//! Snapshots of runs, and differences between two.

use std::fs;

use rocprof_oracle_formats::Format::{self, Csv, Json, Rocpd};
use rocprof_oracle_formats::write::{self, write_run};
use rocprof_oracle_formats::{AgentRef, Category, Event, Extent};
use rocprof_oracle_runs::golden::{Mismatch, snapshot};
use rocprof_oracle_runs::{Options, diff, rules};
use rocprof_oracle_testkit::files_under;

use crate::lab::{KERNEL, Lab, Verdict, job_in, nth, plain_sample, small_sample};

fn snapshot_of(lab: &Lab) -> String {
    snapshot(&job_in(lab.folder()).runs[0], &Options::default()).unwrap()
}

fn changes(old: &Lab, new: &Lab) -> Verdict {
    let mut findings =
        diff(&job_in(old.folder()), &job_in(new.folder()), &Options::default()).unwrap();
    findings.iter_mut().for_each(|finding| finding.examples.extend(finding.detail.clone()));
    Verdict { reports: Vec::new(), findings }
}

/// The same workload, with other times, ids, addresses and counter values.
fn fresh_capture() -> Lab {
    let lab = Lab::new();
    files_under(lab.folder(), "").iter().for_each(|file| fs::remove_file(file).unwrap());
    let (mut process, mut options) = (lab.sample.process(), write::Options::default());
    (process.pid, options.statistics) = (Some(1234), true);
    let events = lab.sample.events().map(|mut event| {
        for value in
            [&mut event.start, &mut event.thread, &mut event.address, &mut event.correlation]
        {
            *value = value.map(|value| value + 4096);
        }
        event.end = event
            .end
            .map(|end| end + if event.name.as_deref() == Some("checkpoint") { 4096 } else { 4099 });
        event.counters.iter_mut().for_each(|counter| counter.value += 1.0);
        event
    });
    write_run(lab.folder(), &options, &process, events).unwrap();
    lab
}

#[test]
fn a_snapshot_is_short_and_readable() {
    insta::assert_snapshot!(snapshot_of(&Lab::of(small_sample(), &[Json, Csv])));
}

#[test]
fn version_1_stays_as_it_was_released() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    let text = rocprof_oracle_runs::snapshot(&job_in(lab.folder()).runs[0], &Options::default());
    insta::assert_snapshot!(text.unwrap());
}

#[test]
fn version_1_lists_later_categories_by_name() {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.rewrite(&[Json], |events| {
        nth(events, Category::RcclApi, 0).category = Category::RocshmemApi;
        nth(events, Category::RcclApi, 0).category = Category::HipfileApi;
    });
    let text = rocprof_oracle_runs::snapshot(&job_in(lab.folder()).runs[0], &Options::default());
    let text = text.unwrap();
    for start in ["\n  ", "\n\n"] {
        let place = |category| text.find(&format!("{start}{category}:")).unwrap();
        assert!(["scratch_memory", "hipfile_api", "rocshmem_api"].map(place).is_sorted(), "{text}");
    }
}

#[test]
fn a_fresh_capture_changes_nothing() {
    let (old, new) = (Lab::new(), fresh_capture());
    assert_eq!(snapshot_of(&old), snapshot_of(&new));
    assert_eq!(changes(&old, &new).findings, []);
}

#[test]
fn one_record_of_one_format_changes_its_line() {
    let (old, new) = (Lab::new(), Lab::new());
    for format in Format::ALL {
        new.rewrite(Format::ALL, |_| {});
        new.rewrite(&[*format], |events| nth(events, KERNEL, 0).name = Some("intruder".into()));
        assert!(
            snapshot_of(&new).contains(&format!("\"intruder\" ({format} 1)")),
            "{}",
            snapshot_of(&new)
        );
        changes(&old, &new).assert_trips(&rules::CHANGED_RECORDS, &["\"intruder\": 0 -> 1"]);
    }
}

/// What a golden of `old` says of `new`, which `diff` must say too.
#[track_caller]
fn told(old: &Lab, new: &Lab) -> Vec<String> {
    let told = Mismatch::between(&snapshot_of(old), &snapshot_of(new)).changes;
    let diffed = format!("{:?}", changes(old, new).findings);
    for line in &told {
        let change = line.split_once(' ').unwrap().1;
        assert!(diffed.contains(&change.escape_debug().to_string()), "{change} in {diffed}");
    }
    told
}

#[test]
fn a_mismatch_names_the_field_and_both_values() {
    type Edit = fn(&mut Event);
    let cases: [(Category, Edit, &str); 5] = [
        (KERNEL, |it| it.scratch_size = Some(777), "scratch size 0 -> 0 (once) | 777 (once)"),
        (KERNEL, |it| it.grid = Some(Extent::Axes([512, 7, 1])), "-> 512 x 7 x 1 (once)"),
        (KERNEL, |it| it.agent = Some(AgentRef::Node(0)), "agent node 2"),
        (Category::MemoryCopy, |it| it.bytes = Some(12), "-> 12 (once)"),
        (
            Category::HipApi,
            |it| it.kind = Some("HIP_RUNTIME_API".into()),
            r#"kind "HIP_RUNTIME_API_EXT" -> "HIP_RUNTIME_API" (once)"#,
        ),
    ];
    let (old, new) =
        (Lab::of(plain_sample(), &[Json, Rocpd]), Lab::of(plain_sample(), &[Json, Rocpd]));
    for (category, edit, words) in cases {
        new.rewrite(&[Json], |events| edit(nth(events, category.clone(), 0)));
        let [line] = &told(&old, &new)[..] else { panic!("{:#?}", told(&old, &new)) };
        assert!(line.starts_with(category.as_str()) && line.ends_with(" in json"), "{line}");
        assert!(line.contains(words), "{line}");
    }
}

#[test]
fn values_that_only_trade_places_are_a_mismatch() {
    let launch = |lab: &Lab, sizes: [[u64; 2]; 2]| {
        lab.rewrite(&[Json], |events| {
            let first = nth(events, KERNEL, 0).clone();
            for (index, [grid, group]) in sizes.into_iter().enumerate() {
                let kernel = nth(events, KERNEL, index);
                (kernel.name, kernel.kernel_id) = (first.name.clone(), first.kernel_id);
                kernel.grid = Some(Extent::Axes([grid, 1, 1]));
                kernel.workgroup = Some(Extent::Axes([group, 1, 1]));
            }
        });
    };
    let (old, new) = (Lab::of(plain_sample(), &[Json]), Lab::of(plain_sample(), &[Json]));
    launch(&old, [[512, 64], [1024, 128]]);
    launch(&new, [[512, 128], [1024, 64]]);
    assert!(told(&old, &new)[0].ends_with("the same count, with its values combined otherwise"));
}

#[test]
fn a_counter_that_dies_or_comes_to_life_is_a_mismatch() {
    for format in [Json, Rocpd, Csv, Format::Perfetto] {
        let (live, dead) = (Lab::of(small_sample(), &[format]), Lab::of(small_sample(), &[format]));
        let zero_from = |first: u64| {
            dead.rewrite(&[format], |events| {
                let late = events.iter_mut().filter(|event| event.dispatch_id >= Some(first));
                let counters = late.flat_map(|event| &mut event.counters);
                counters.filter(|it| &*it.name == "GRBM_COUNT").for_each(|it| it.value = 0.0);
            });
        };
        zero_from(2);
        assert_eq!(snapshot_of(&live), snapshot_of(&dead), "{format}");
        zero_from(1);
        let died = r#"counter "GRBM_COUNT" was above 0, and is 0 in every dispatch"#;
        assert_eq!(told(&live, &dead), [died], "{format}");
        changes(&dead, &live).assert_trips(&rules::CHANGED_COUNTERS, &["and is above 0"]);
    }
}

/// A run with so many further markers and copies, each with a text or size of its own.
fn with_many_names(count: u64, edit: impl FnOnce(&mut Vec<Event>)) -> Lab {
    let lab = Lab::of(plain_sample(), &[Json]);
    lab.rewrite(&[Json], |events| {
        let [marker, copy] =
            [Category::MarkerApi, Category::MemoryCopy].map(|it| nth(events, it, 0).clone());
        for number in 1000..1000 + count {
            let (mut marker, mut copy) = (marker.clone(), copy.clone());
            (marker.name, marker.correlation) = (Some(format!("z {number}").into()), Some(number));
            copy.bytes = Some(number);
            events.extend([marker, copy]);
        }
        edit(events);
    });
    lab
}

#[test]
fn many_names_and_values_are_summed_up_whatever_their_order_and_the_memory() {
    let old = with_many_names(600, |_| {});
    let text = snapshot_of(&old);
    assert!(text.contains("and the names from") && text.contains("more, with a sum of"), "{text}");
    assert_eq!(text, snapshot_of(&with_many_names(600, |events| events.reverse())));
    let mut options = Options::default();
    options.memory = 0;
    assert_eq!(text, snapshot(&job_in(old.folder()).runs[0], &options).unwrap());

    let told = |edit: fn(&mut Event)| {
        let last_marker = |events: &mut Vec<Event>| edit(events.iter_mut().nth_back(1).unwrap());
        Mismatch::between(&text, &snapshot_of(&with_many_names(600, last_marker))).changes
    };
    let [line] = &told(|marker| marker.name = Some("zz".into()))[..] else { panic!() };
    assert!(line.ends_with("on: the same count, with other names or values"), "{line}");
    // A name that moves the end of the list is not blamed on the names there.
    let lines = told(|marker| marker.name = Some("a".into()));
    assert_eq!((lines.len(), &*lines[0]), (2, r#"marker_api "a": 0 -> 1"#), "{lines:#?}");
}

#[test]
fn an_edited_golden_is_left_to_a_diff() {
    let text = snapshot_of(&Lab::of(small_sample(), &[Csv]));
    for edited in [text.replace('"', ""), text.replace("\n\n", "\n\n\n\n"), String::new()] {
        let mismatch = Mismatch::between(&edited, &text);
        assert_ne!(mismatch.remainders[0], mismatch.remainders[1]);
    }
}

#[test]
fn lost_categories_files_and_ranks_are_listed() {
    let (old, new) = (Lab::of(plain_sample(), &[Json, Csv]), Lab::of(plain_sample(), &[Json, Csv]));
    old.add_ranks([1], &[Json]);
    new.rewrite(&[Json, Csv], |events| {
        events.retain(|event| event.category != Category::MemoryCopy)
    });
    let changes = changes(&old, &new);
    changes.assert_trips(&rules::CHANGED_CATEGORIES, &["memory_copy: 4 -> 0"]);
    changes.assert_trips(&rules::CHANGED_FILES, &["csv memory_copy_trace: removed"]);
    changes.assert_trips(&rules::CHANGED_RUNS, &["old", "70300"]);
}

#[test]
fn agent_ids_in_csv_turn_from_numbers_into_text() {
    let (old, new) = (Lab::of(plain_sample(), &[Csv]), Lab::of(plain_sample(), &[Csv]));
    let file = old.file("kernel_trace.csv");
    let bare =
        fs::read_to_string(&file).unwrap().replace("\"Agent 1\"", "1").replace("\"Agent 2\"", "2");
    fs::write(file, bare).unwrap();
    old.verdict().assert_clean();
    changes(&old, &new)
        .assert_trips(&rules::CHANGED_COLUMNS, &["lost <number>; gained Agent <number>"]);
    assert_ne!(snapshot_of(&old), snapshot_of(&new));
}

#[test]
fn databases_of_an_older_and_a_newer_schema_are_read_and_told_apart() {
    let (old, new) =
        (Lab::of(plain_sample(), &[Json, Rocpd]), Lab::of(plain_sample(), &[Json, Rocpd]));
    new.sql(
        "UPDATE rocpd_metadata@ SET value = '3.0.2' WHERE tag = 'schema_version';
         ALTER TABLE rocpd_kernel_dispatch@ ADD COLUMN graph_exec_id INTEGER",
    );
    new.verdict().assert_clean();
    changes(&old, &new).assert_trips(&rules::CHANGED_FILES, &["-> version 3.0.2"]);
    changes(&old, &new).assert_trips(&rules::CHANGED_COLUMNS, &["gained graph_exec_id"]);
}
