//! What ROCm has written since 7.0, and what it may write next.

use std::fs;

use rocprof_oracle_findings::Severity;
use rocprof_oracle_formats::Format::{self, Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::rocpd_api::convert;
use rocprof_oracle_formats::write::Options;
use rocprof_oracle_formats::{Category, DetailValue, Event};
use rocprof_oracle_runs::{check_observed, rules};
use rocprof_oracle_testkit::{case, corpus, files_under};
use tempfile::TempDir;

use crate::lab::{KERNEL, Lab, Verdict, edit_lines, job_in, nth, plain_sample, small_sample};

const SPM: Category = Category::SpmCounterCollection;
/// Each later category of traced records, with a name and its further fields.
const LATER: [(Category, &str, &[&str]); 6] = [
    (Category::RocshmemApi, "rocshmem_putmem", &[]),
    (Category::HipfileApi, "hipFileRead", &[]),
    (Category::HipGraph, "HIP_GRAPH", &["graph_exec_id", "kernel_dispatch_count"]),
    (Category::HipEvent, "HIP_EVENT_RECORD", &["hip_event_handle", "source_queue_id"]),
    (Category::Kfd, "KFD_PAGE_MIGRATE_PREFETCH", &["start_address", "end_address"]),
    (Category::Ompt, "omp_target", &[]),
];

fn set(event: &mut Event, field: &str, number: u64) {
    event.set_detail(field, DetailValue::Number(number));
}

/// Adds two records of `category`, while the first kernel runs.
fn add(events: &mut Vec<Event>, category: &Category, name: &str, fields: &[&str]) {
    let kernel = nth(events, KERNEL, 0).clone();
    for _ in 0..2 {
        let (mut event, id) = (Event::new(category.clone()), events.len() as u64);
        (event.name, event.thread) = (Some(name.into()), kernel.thread);
        event.start = kernel.start.map(|start| start + 2 * id);
        event.end = event.start.map(|start| start + 1);
        event.correlation = Some(if *category == Category::Kfd { 0 } else { 9000 + id });
        if !category.is_region() && !matches!(category, Category::Other(_)) {
            (event.agent, event.queue, event.stream) = (kernel.agent, kernel.queue, kernel.stream);
        }
        fields.iter().for_each(|field| set(&mut event, field, id));
        events.push(event);
    }
}

/// Puts every kernel in a graph, streams its counters, and adds the later categories.
fn modernise(events: &mut Vec<Event>) {
    for (event, node) in events.iter_mut().zip(0..) {
        if event.category == KERNEL {
            set(event, "graph_exec_id", 7);
            set(event, "graph_node_id", node);
        } else if event.category == Category::CounterCollection {
            (event.category, event.end) = (SPM, None);
            let start = event.start.take();
            for (counter, index) in event.counters.iter_mut().zip(0..) {
                counter.time = start.map(|start| start + index / 2);
            }
        }
    }
    LATER.iter().for_each(|(category, name, fields)| add(events, category, name, fields));
    let kernels = events.iter().filter(|event| event.category == KERNEL).count() as u64;
    for (index, count) in [kernels, 0].into_iter().enumerate() {
        let launch = nth(events, Category::HipGraph, index);
        set(launch, "graph_exec_id", 7);
        set(launch, "kernel_dispatch_count", count);
    }
}

fn modern_lab() -> Lab {
    let lab = Lab::new();
    lab.rewrite(Format::ALL, modernise).verdict().assert_clean();
    lab
}

/// The verdict with `format` written from edited records. The lab is then as it was.
fn edited(lab: &Lab, format: Format, edit: impl FnOnce(&mut Vec<Event>)) -> Verdict {
    let both = |events: &mut Vec<Event>| {
        modernise(events);
        edit(events);
    };
    let verdict = lab.rewrite(&[format], both).verdict();
    lab.rewrite(&[format], modernise);
    verdict
}

#[test]
fn a_lost_record_of_any_later_category_is_found_in_any_format() {
    let lab = modern_lab();
    assert!(lab.verdict().findings.iter().all(|finding| finding.rule != rules::UNKNOWN.id));
    for format in Format::ALL {
        let verdict = edited(&lab, *format, |events| {
            for (category, ..) in &LATER {
                events.remove(events.iter().position(|it| it.category == *category).unwrap());
            }
        });
        for (category, ..) in &LATER {
            let blame = format!("{format} is the odd one out: it holds 1 {category} record");
            verdict.assert_trips(&rules::COUNT, &[&blame]);
        }
    }
}

#[test]
fn the_further_fields_of_every_category_are_compared() {
    let lab = modern_lab();
    let of_kernels: &[&str] = &["graph_exec_id", "graph_node_id"];
    let later = LATER.iter().map(|(category, _, fields)| (category.clone(), *fields));
    let all: Vec<_> = later.chain([(KERNEL, of_kernels)]).collect();
    for format in [Json, Rocpd, Csv, Perfetto] {
        let verdict = edited(&lab, format, |events| {
            for (category, fields) in &all {
                fields
                    .iter()
                    .for_each(|field| set(nth(events, category.clone(), 1), field, 99_999));
            }
        });
        for (category, fields) in &all {
            for field in *fields {
                let blame = format!("{format} is the odd one out: the {field} of 1 {category}");
                verdict.assert_trips(&rules::FIELD, &[&blame, "99999"]);
            }
        }
    }
}

#[test]
fn a_kernel_that_loses_its_graph_is_found() {
    let forget = |events: &mut Vec<Event>| events.iter_mut().for_each(|it| it.details.clear());
    edited(&modern_lab(), Rocpd, forget)
        .assert_trips(&rules::FIELD, &["rocpd has graph_exec_id 0"]);
}

#[test]
fn streamed_counters_are_compared_value_by_value() {
    let lab = modern_lab();
    for format in [Json, Rocpd, Csv] {
        let verdict = edited(&lab, format, |events| {
            nth(events, SPM, 0).counters[0].value += 1.0;
            nth(events, SPM, 1).counters[0].time = Some(5);
            nth(events, SPM, 2).counters.pop();
        });
        let blame = format!("{format} is the odd one out");
        verdict.assert_trips(&rules::FIELD, &[&blame, "counter value of 1 spm_counter_collection"]);
        verdict.assert_trips(&rules::FIELD, &[&blame, "start of 1 spm_counter_collection"]);
        verdict.assert_trips(&rules::COUNT, &[&blame, "spm_counter_collection", "lacks 1"]);
    }
}

#[test]
fn the_later_categories_survive_conversion_from_any_format() {
    for format in Format::ALL {
        let lab = Lab::of(small_sample(), &[*format]);
        lab.rewrite(&[*format], modernise);
        let files = files_under(lab.folder(), "");
        convert(&files, &lab.folder().join("converted"), &Options::default()).unwrap();
        let verdict = lab.verdict();
        // The CSV that is made of a timeline lacks fields, and bears no mark of its writer.
        if !matches!(format, Perfetto | Otf2) {
            verdict.assert_passes();
        }
        let converted = verdict.reports.iter().max_by_key(|report| report.counts["kfd"].len());
        for (category, ..) in &LATER {
            let counts = &converted.unwrap().counts[category.as_str()];
            assert!(counts.len() >= Format::ALL.len(), "{format} {category} {counts:?}");
            assert!(counts.values().all(|count| *count == 2), "{format} {category} {counts:?}");
        }
    }
}

#[test]
fn an_empty_table_has_lost_its_records_and_an_absent_array_has_not() {
    let lab = modern_lab();
    let drop_kfd = |events: &mut Vec<Event>| events.retain(|it| it.category != Category::Kfd);
    edited(&lab, Json, drop_kfd).assert_clean();
    lab.rewrite(&[Json], |events| {
        modernise(events);
        drop_kfd(events);
    });
    lab.replace(".json", "\"hip_api\":[", "\"kfd\":[],\"hip_api\":[");
    lab.verdict().assert_trips(&rules::COUNT, &["json", "holds 0 kfd records"]);
}

#[test]
fn an_unknown_category_is_compared_among_the_formats_that_hold_it() {
    let teleport = Category::from_name("teleport");
    let lab = Lab::of(plain_sample(), Format::ALL);
    let with = |formats: &[Format], edit: fn(&mut Vec<Event>)| {
        let both = |events: &mut Vec<Event>| {
            add(events, &teleport, "beam", &[]);
            edit(events);
        };
        lab.rewrite(formats, both).verdict()
    };
    with(&[Json, Rocpd, Otf2], |_| {}).assert_clean();
    let verdict = with(&[Otf2], |events| drop(events.pop()));
    verdict.assert_trips(&rules::COUNT, &["otf2 is the odd one out", "1 teleport record"]);
    let verdict = with(&[Otf2], |events| events.last_mut().unwrap().end = Some(1 << 60));
    verdict.assert_trips(&rules::FIELD, &["otf2 is the odd one out", "end of 1 teleport"]);

    // Without a start, only the number of records can be compared.
    with(&[Otf2], |_| {});
    let untimed = |records: &str| {
        lab.rewrite(&[Json], |_| {});
        lab.replace(".json", "\"hip_api\":[", format!("\"teleport\":[{records}],\"hip_api\":["));
        lab.verdict()
    };
    untimed(r#"{"kind":"odd"},{"kind":"odd"}"#).assert_clean();
    untimed(r#"{"kind":"odd"}"#).assert_trips(&rules::COUNT, &["1 in json", "2 in rocpd"]);
}

#[test]
fn an_unknown_column_is_compared_with_those_of_the_same_name() {
    let lab = Lab::of(plain_sample(), &[Rocpd, Csv]);
    lab.sql(
        "ALTER TABLE rocpd_kernel_dispatch@ ADD COLUMN cluster_size INTEGER DEFAULT 4;
         ALTER TABLE rocpd_kernel_dispatch@ ADD COLUMN mood TEXT DEFAULT 'calm';
         ALTER TABLE rocpd_kernel_dispatch@ ADD COLUMN priority INTEGER DEFAULT 2",
    );
    edit_lines(&lab.file("kernel_trace.csv"), |lines| {
        lines[0] += r#","Cluster_Size","Mood","Priority""#;
        lines[1..].iter_mut().for_each(|line| *line += r#",4,"calm","HIGH""#);
    });
    lab.verdict().assert_clean();
    lab.sql("UPDATE rocpd_kernel_dispatch@ SET cluster_size = 8, mood = 'tense' WHERE id = 2");
    let verdict = lab.verdict();
    verdict.assert_trips(&rules::FIELD, &["cluster_size of 1 kernel_dispatch", "4", "8"]);
    verdict.assert_trips(&rules::FIELD, &["mood of 1 kernel_dispatch", "\"calm\"", "\"tense\""]);
}

/// Runs each dispatch twice with the same counters, and drops the kernel trace.
fn replay(events: &mut Vec<Event>) {
    events.retain(|event| event.category == Category::CounterCollection);
    let passes = |first: &Event| {
        let mut passes = [first.clone(), first.clone()];
        (passes[1].start, passes[1].end) = (first.end, first.end.map(|end| end + 50));
        passes[1].counters.iter_mut().for_each(|counter| counter.value += 1.0);
        passes.iter_mut().zip(0..).for_each(|(pass, number)| set(pass, "replay_pass", number));
        passes
    };
    *events = events.iter().flat_map(passes).collect();
}

#[test]
fn the_passes_of_a_kernel_replay_are_predicted_from_either_direct_format() {
    for direct in [Json, Csv] {
        let lab = Lab::of(small_sample(), &[direct, Rocpd]);
        lab.rewrite(&[direct, Rocpd], replay).verdict().assert_clean();
        lab.sql(
            "UPDATE rocpd_pmc_event@ SET extdata = '{}';
             DELETE FROM rocpd_metadata@ WHERE tag = 'writer'",
        );
        let verdict = lab.verdict();
        verdict.assert_passes();
        verdict.assert_trips(&rules::UPSTREAM_REPLAY_SUMS, &["in 2 passes"]);
        lab.sql("DELETE FROM rocpd_pmc_event@ WHERE id = 1");
        assert_eq!(lab.verdict().worst(), Severity::Error);
    }
}

#[test]
fn pc_samples_in_a_database_are_compared_with_json() {
    let mut sample = plain_sample();
    sample.pc_samples = true;
    let lab = Lab::of(sample, &[Json, Rocpd]);
    lab.rewrite(&[Json, Rocpd], |events| events.retain(|event| event.pc_sample.is_some()));
    lab.sql(
        "CREATE TABLE rocpd_gpu_pc_sample@ (id INTEGER PRIMARY KEY, timestamp, dispatch_id,
           correlation_id, exec_mask TEXT, code_object_id, code_object_offset, wave_issued, wave_count)",
    );
    lab.verdict().assert_trips(&rules::COUNT, &["rocpd", "holds 0 pc_sample"]);
    let row = |event: Event| {
        let sample = event.pc_sample?;
        let numbers = [
            event.start,
            event.dispatch_id,
            event.correlation,
            sample.exec_mask,
            sample.code_object_id,
            sample.code_object_offset,
            sample.wave_issued.map(u64::from),
            sample.wave_count,
        ];
        let cells = numbers.map(|it| it.map_or("NULL".into(), |it| it.cast_signed().to_string()));
        Some(format!("INSERT INTO rocpd_gpu_pc_sample@ VALUES (NULL, {});", cells.join(", ")))
    };
    lab.sql(&lab.sample.events().filter_map(row).collect::<String>()).verdict().assert_passes();
    lab.sql("UPDATE rocpd_gpu_pc_sample@ SET code_object_offset = 3 WHERE id = 1");
    lab.verdict().assert_trips(&rules::FIELD, &["program counter's offset of 1 pc_sample"]);
}

#[test]
fn the_file_of_output_config_belongs_to_its_run() {
    let lab = Lab::of(plain_sample(), &[Csv]);
    let pid = lab.sample.process().pid.unwrap();
    let config = lab.folder().join(format!("{pid}_config.json"));
    let text = r#"{"rocprofiler-sdk-tool": [{"metadata": {"config": {"otf2_output": false}}}]}"#;
    fs::write(&config, text).unwrap();
    let verdict = lab.verdict();
    verdict.assert_clean();
    assert_eq!(verdict.reports.len(), 1);
    let folder = TempDir::new().unwrap();
    let converted = convert(&files_under(lab.folder(), ""), folder.path(), &Options::default());
    assert_eq!(converted.unwrap()[0].source_format, Csv);

    fs::write(&config, text.replace("false", "true")).unwrap();
    lab.verdict().assert_trips(&rules::REQUESTED, &["otf2", "config.json"]);
    fs::write(&config, &text[..50]).unwrap();
    lab.verdict().assert_trips(&rules::TRUNCATED, &["config.json"]);
}

#[test]
#[ignore = "needs the corpus"]
fn every_sound_case_of_the_corpus_passes_and_so_does_its_conversion() {
    let folders = fs::read_dir(case("must-pass")).unwrap().map(|entry| entry.unwrap().path());
    for folder in folders {
        println!("{}", folder.display());
        Verdict::of(&folder).assert_passes();
        let copy = TempDir::new().unwrap();
        let mut files = files_under(&folder, "_results.json");
        files.extend(files_under(&folder, "_results.db"));
        let source = copy.path().join(files[0].file_name().unwrap());
        fs::copy(&files[0], &source).unwrap();
        convert(&[source], &copy.path().join("converted"), &Options::default()).unwrap();
        Verdict::of(copy.path()).assert_passes();
    }
    Verdict::of(&corpus("single-format")).assert_passes();
}

#[test]
#[ignore = "needs the corpus"]
fn the_database_of_the_corpus_that_lost_later_records_fails_in_each_category() {
    let verdict = Verdict::of(&case("must-fail/new-categories-lose-records"));
    for category in ["hip_graph", "hip_event", "rocshmem_api", "hipfile_api", "kfd"] {
        verdict.assert_trips(&rules::COUNT, &[&format!("rocpd holds 1 {category} record,")]);
    }
    verdict.assert_trips(&rules::FIELD, &["graph_exec_id of 24 kernel_dispatch records"]);
}

#[test]
fn a_file_that_changes_while_it_is_read_is_reported_as_that() {
    let lab = Lab::of(plain_sample(), &[Rocpd]);
    let file = fs::File::options().write(true).open(lab.file(".db")).unwrap();
    let mut touch = |_: &Event| file.set_modified(std::time::UNIX_EPOCH).unwrap();
    let checked = check_observed(&job_in(lab.folder()).runs[0], &Default::default(), &mut touch);
    assert_eq!(checked.unwrap().findings[0].rule, rules::CHANGED.id);
}
