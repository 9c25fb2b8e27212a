//! The memory budget and the number of threads change no result.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::{Category, Event, Name};
use rocprof_oracle_runs::{Options, rules};

use crate::lab::{KERNEL, Lab, Verdict, edit_lines, nth, remove};

#[test]
fn spilling_everything_on_one_thread_gives_the_same_findings() {
    let mut sample = Sample::new(4);
    (sample.steps, sample.awkward, sample.counters) = (100, true, true);
    let lab = Lab::of(sample, &[Json, Perfetto, Otf2, Csv]);
    lab.rewrite(&[Csv], |events| {
        remove(events, "ncclAllReduce");
        nth(events, KERNEL, 333).start = Some(1);
    });
    let read = AtomicU64::new(0);
    let count = |records| _ = read.fetch_add(records, Relaxed);
    let mut frugal = Options::default();
    (frugal.memory, frugal.threads) = (0, 1);
    frugal.progress = Some(&count);
    let (spilled, in_memory) = (Verdict::with(lab.folder(), &frugal), lab.verdict());
    spilled.assert_trips(&rules::FIELD, &["csv is the odd one out", "start"]);
    assert_eq!((&spilled.findings, &spilled.reports), (&in_memory.findings, &in_memory.reports));
    assert!(read.into_inner() > 3 * 100 * Sample::RECORDS_PER_STEP);
}

/// The sample, with `count` more copies of its first record of `category`, each with a long name.
fn with_many_names(category: Category, count: u64) -> impl Fn(&mut Vec<Event>) {
    move |events| {
        let model = nth(events, category.clone(), 0).clone();
        let copy = |id: u64| {
            let mut event = model.clone();
            let name = Name::from(format!("name{id}{}", "x".repeat(20_000)));
            (event.correlation, event.ancestor) = (Some(id), None);
            (event.start, event.end) = (Some(id * 10), Some(id * 10 + id % 7 + 1));
            event.text = event.text.map(|_| name.clone());
            event.name = Some(name);
            if let Some(symbol) = &mut event.symbol {
                let symbol = Arc::make_mut(symbol);
                (symbol.id, symbol.formatted) = (id, event.name.clone().unwrap());
                (event.kernel_id, event.dispatch_id) = (Some(id), Some(id));
            }
            event
        };
        events.splice(..0, (1000..1000 + count).map(copy));
    }
}

fn frugal_verdict(lab: &Lab) -> Verdict {
    let mut frugal = Options::default();
    frugal.memory = 0;
    Verdict::with(lab.folder(), &frugal)
}

#[test]
fn statistics_with_too_many_names_to_keep_are_compared_by_checksum() {
    let lab = Lab::of(crate::lab::plain_sample(), &[Json, Csv]);
    lab.rewrite(&[Json, Csv], with_many_names(Category::MarkerApi, 250));
    let is_right =
        |verdict: Verdict| verdict.findings.iter().all(|it| it.rule != rules::STATISTICS.id);
    assert!(is_right(frugal_verdict(&lab)));
    lab.replace("marker_api_stats.csv", "name1249", "name1250");
    frugal_verdict(&lab)
        .assert_trips(&rules::STATISTICS, &["in csv", "another name, count or total"]);
    edit_lines(&lab.file("marker_api_stats.csv"), |lines| {
        lines.retain(|it| !it.contains("name1250"))
    });
    frugal_verdict(&lab).assert_trips(&rules::STATISTICS, &["in csv", "calls, but there are"]);
    lab.rewrite(&[Csv], with_many_names(Category::MarkerApi, 250));
    lab.replace(".json", r#""key":"name1249"#, r#""key":"name1250"#);
    frugal_verdict(&lab).assert_trips(&rules::STATISTICS, &["in json", "another name"]);
}

#[test]
fn too_many_kernel_names_crowd_out_no_name_that_a_rule_needs() {
    let formats = [Json, Perfetto, Rocpd];
    let lab = Lab::of(crate::lab::plain_sample(), &formats);
    lab.rewrite(&formats, with_many_names(KERNEL, 250));
    let (frugal, roomy) = (frugal_verdict(&lab), lab.verdict());
    frugal.assert_trips(&rules::MANY_NAMES, &["list in kernel_dispatch"]);
    let rules_of =
        |verdict: Verdict| Vec::from_iter(verdict.findings.into_iter().map(|it| it.rule));
    let mut found = rules_of(frugal);
    found.retain(|rule| rule != rules::MANY_NAMES.id);
    assert_eq!(found, rules_of(roomy));
}

#[test]
fn markers_with_too_many_texts_to_list_are_still_compared() {
    let lab = Lab::of(crate::lab::plain_sample(), &[Json, Csv]);
    let add_marks = |events: &mut Vec<Event>| {
        let model = remove(events, "checkpoint");
        events.extend((1000..1300).map(|id| {
            let mut mark = model.clone();
            mark.name = Some(format!("{id}{}", "x".repeat(20_000)).into());
            (mark.correlation, mark.start, mark.end) = (Some(id), Some(id), Some(id));
            mark
        }));
    };
    lab.rewrite(&[Json, Csv], add_marks).replace("marker_api_trace.csv", "1299x", "1299y");
    let verdict = frugal_verdict(&lab);
    verdict.assert_trips(&rules::MANY_NAMES, &["marker_api"]);
    verdict.assert_trips(&rules::FIELD, &["name of 1 marker_api", "correlation id 1299"]);
    let severities = |expected: &str| {
        let verdict = frugal_verdict(&lab).expecting(&format!("[operations]\n{expected}"));
        let found = verdict.findings.into_iter().filter(|it| it.rule == rules::EXPECTED_COUNT.id);
        Vec::from_iter(found.map(|it| it.severity))
    };
    assert_eq!(severities("'1*x' = { max = 299 }"), [Severity::Warning]);
    assert_eq!(severities("'1*x' = { min = 1, max = 999 }\n'*' = { min = 300 }"), []);
    assert_eq!(severities(&format!("1000{} = 1", "x".repeat(20_000))), []);
    let verdict = verdict.expecting("[operations]\n'1*x' = 300");
    verdict.assert_trips(&rules::EXPECTED_COUNT, &["whose names are past the limit of --memory"]);
}
