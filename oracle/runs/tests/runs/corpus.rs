//! Real captures, and runs written by upstream's own writers.

use std::fs;
use std::path::Path;
use std::process::Command;

use rocprof_oracle_findings::Rule;
use rocprof_oracle_findings::Severity::{self, Error, Note, Warning};
use rocprof_oracle_formats::rocpd_api::convert;
use rocprof_oracle_formats::{Format, write};
use rocprof_oracle_invariants::rules::{CYCLES, NO_DURATION};
use rocprof_oracle_runs::{Options, RunReport, check, group, rules};
use rocprof_oracle_testkit::{corpus, files_under, run};

use crate::lab::{Verdict, edit_file, replace};

/// Each run with its worst finding, and the one rule that is enough to explain it.
const VERDICTS: &[(&str, Severity, Option<&str>)] = &[
    ("real-matmul", Note, None),
    ("real-two-runs-mixed", Error, Some(rules::DIFFERENT_EXECUTIONS.id)),
    ("real-kernels-json", Warning, Some("invariant/missing-file")),
    ("real-kernel-stats", Note, None),
    ("real-counter-passes", Note, None),
    ("real-pc-sampling", Note, None),
    ("real-empty-rocpd", Error, Some(rules::EMPTY_RUN.id)),
    ("made-basic", Warning, Some(rules::UPSTREAM_ROCJPEG.id)),
    ("made-awkward", Warning, Some(rules::UPSTREAM_UNESCAPED_QUOTE.id)),
    ("made-counters", Note, None),
    ("made-counters-only", Note, None),
    ("made-ranks", Note, None),
    ("made-options", Note, None),
    ("made-text-empty", Note, None),
    ("made-text-newline", Note, None),
    ("made-text-no-rocpd", Note, None),
    ("made-text-semicolon", Error, Some(rules::UNFINISHED_WRITE.id)),
    ("made-basic-converted", Warning, Some(rules::UPSTREAM_EVENT_COUNT.id)),
    ("made-counters-converted", Warning, Some(rules::UPSTREAM_COUNTER_TOTALS.id)),
    ("made-options-converted", Warning, Some(rules::UPSTREAM_LONE_QUOTE.id)),
    ("made-awkward-converted", Error, Some(rules::END_BEFORE_START.id)),
    ("made-ranks-converted", Error, Some(rules::LOST_PROCESS.id)),
];

/// The true invariants that invented values break, by how the names of their runs begin.
const INVENTED: [(&str, Rule); 2] = [("made-awkward", NO_DURATION), ("made-counters", CYCLES)];

/// Holds `reports` against the tables of `COUNTS.md` whose heading starts with `name`.
fn assert_counts(name: &str, reports: &[RunReport]) -> usize {
    let text = fs::read_to_string(corpus("COUNTS.md")).unwrap().replace("**", "");
    let mut compared = 0;
    for section in
        text.split("\n## ").filter_map(|section| section.strip_prefix(&format!("{name}/")))
    {
        let prefix = section.lines().next().unwrap();
        let report = reports.iter().find(|report| report.path.ends_with(prefix)).unwrap();
        let mut rows = section
            .lines()
            .filter(|line| line.starts_with("| "))
            .map(|line| line.split('|').map(str::trim).skip(1).collect::<Vec<_>>());
        let header = rows.next().unwrap();
        for row in rows {
            let category = if row[0] == "counters" { "counter_collection" } else { row[0] };
            for (format, cell) in
                header.iter().map(|format| format.to_lowercase()).zip(&row).skip(1)
            {
                // The table of a converted run shows the JSON of its source.
                if format.is_empty() || !report.formats.contains(&format) {
                    continue;
                }
                let cell = if format == "rocpd" { cell.rsplit(", ").next().unwrap() } else { cell };
                let expected = cell.split(' ').next().unwrap().parse().unwrap_or(0);
                let found = report.counts.get(category).map_or(0, |counts| counts[&format]);
                assert_eq!(found, expected, "{name}/{prefix}: {category} in {format}");
                compared += 1;
            }
        }
    }
    compared
}

#[test]
#[ignore = "needs the reference corpus"]
fn every_run_gets_its_verdict_and_its_counts() {
    assert_eq!(fs::read_dir(corpus("runs")).unwrap().count(), VERDICTS.len());
    for (name, worst, rule) in VERDICTS {
        let mut verdict = Verdict::of(&corpus("runs").join(name));
        for (_, rule) in INVENTED.iter().filter(|(prefix, _)| name.starts_with(prefix)) {
            verdict.assert_trips(rule, &[]);
            verdict.findings.retain(|finding| finding.rule != rule.id);
        }
        assert_eq!(verdict.worst(), *worst, "{name}: {:#?}", verdict.findings);
        let has = |rule| verdict.findings.iter().any(|finding| finding.rule == rule);
        assert!(rule.is_none_or(has), "{name}: {:#?}", verdict.findings);
        if name.ends_with("-converted") {
            let mut errors = verdict.findings.iter().filter(|finding| finding.severity == Error);
            assert!(
                errors.all(|finding| Some(finding.rule.as_str()) == *rule),
                "{name}: {:#?}",
                verdict.findings
            );
        }
        assert_eq!(assert_counts(name, &verdict.reports) > 0, name.starts_with("made-"), "{name}");
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn the_real_captures_have_their_counts() {
    for (name, category, format, count) in [
        ("real-matmul", "hip_api", "perfetto", 48),
        ("real-matmul", "hsa_api", "csv", 681),
        ("real-matmul", "memory_copy", "perfetto", 3),
        ("real-matmul", "memory_allocation", "csv", 18),
        ("real-two-runs-mixed", "kernel_dispatch", "perfetto", 64),
        ("real-two-runs-mixed", "kernel_dispatch", "csv", 64),
        ("real-kernels-json", "kernel_dispatch", "json", 43_915),
        ("real-kernel-stats", "kernel_dispatch", "csv", 1040),
    ] {
        assert_eq!(
            Verdict::of(&corpus("runs").join(name)).reports[0].counts[category][format],
            count,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn the_whole_corpus_groups_as_its_folders_do() {
    let names = |folder: &Path| {
        let runs = crate::lab::job_in(folder).runs;
        runs.iter()
            .map(|run| run.files().into_iter().map(Path::to_owned).collect::<Vec<_>>())
            .collect::<Vec<_>>()
    };
    let mut apart: Vec<_> =
        VERDICTS.iter().flat_map(|(name, ..)| names(&corpus("runs").join(name))).collect();
    let mut together = names(&corpus("runs"));
    apart.sort();
    together.sort();
    assert_eq!(together, apart);
}

#[test]
#[ignore = "needs the reference corpus and tar"]
fn the_large_runs_pass() {
    for name in ["large", "overlap-batches"] {
        let folder = tempfile::tempdir().unwrap();
        run(Command::new("tar")
            .arg("-xf")
            .arg(corpus(&format!("large/{name}.tar.xz")))
            .current_dir(&folder));
        let verdict = Verdict::of(folder.path());
        verdict.assert_passes();
        assert!(assert_counts(name, &verdict.reports) > 0);
        if name == "overlap-batches" {
            // The database alone does not list kernels in the order of their batches.
            let in_order = [".json", ".csv"].map(|suffix| files_under(folder.path(), suffix));
            in_order.concat().iter().for_each(|file| fs::remove_file(file).unwrap());
            Verdict::of(folder.path()).assert_passes();
        }
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn the_differences_of_direct_files_hide_no_wrong_value() {
    // Each edit gives the value that another format has, or one that is just as plausible.
    for (file, old, new, field) in [
        ("_results.def", "Queue 0", "Queue 1", "queue"),
        ("_kernel_trace.csv", ",1024,0,20,", ",1536,0,20,", "LDS size"),
        ("_results.pftrace", "reduce_sum.kd", "reduce_sun.kd", "name"),
        ("_memory_allocation_trace.csv", "VMEM_FREE", "FREE", "name"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        run(Command::new("cp")
            .args(["-r", "--no-preserve=mode"])
            .arg(corpus("runs/made-basic"))
            .arg(folder.path()));
        edit_file(&folder.path().join(format!("made-basic/41000{file}")), |bytes| {
            replace(bytes, old, new.as_bytes())
        });
        Verdict::of(folder.path()).assert_trips(&rules::FIELD, &[field]);
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn converted_files_pass_without_their_database() {
    for name in ["made-basic-converted", "made-counters-converted", "made-options-converted"] {
        Verdict::of(&corpus("runs").join(name).join("rocpd-output-data")).assert_passes();
    }
}

#[test]
#[ignore = "needs the reference corpus"]
fn rocm_6_has_no_option_that_drops_a_small_csv_file() {
    let folder = tempfile::tempdir().unwrap();
    for file in files_under(&corpus("runs/real-matmul"), "") {
        if !file.ends_with("output_kernel_trace.csv") {
            fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
        }
    }
    Verdict::of(folder.path()).assert_trips(&rules::COUNT, &["no file", "kernel_dispatch"]);
}

#[test]
#[ignore = "needs the reference corpus"]
fn a_conversion_to_one_format_is_compared_with_its_source_and_passes() {
    for (name, suffix, format) in [
        ("real-matmul", "", Format::Json),
        ("real-matmul", ".pftrace", Format::Json),
        ("made-options", ".pftrace", Format::Perfetto),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let source = files_under(&corpus("runs").join(name), suffix);
        convert(&source, folder.path(), &write::Options::new(&[format])).unwrap();
        let job = group(&[source, files_under(folder.path(), "")].concat());
        let [run] = &job.runs[..] else { panic!("{:#?}", job.runs) };
        let checked = check(run, &Options::default()).unwrap();
        assert!(checked.report.cross_checked);
        assert_eq!(checked.findings, []);
    }
}
