//! The files that `check` writes.

use std::fs;
use std::path::Path;
use std::process::Command;

use rocprof_oracle_testkit::{python, repository, run};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::inputs::{clean_run, file_ending, run_with_kernel_renamed, trace_with_disagreement};
use crate::support::{Printed, assert_contains, copy_folder, oracle};

const MARKUP: &str =
    "</li></pre><img src=x onerror='document.title=1'><script>alert(1)</script>]]>```|&amp;";
const ALL_FILES: &str = "--report-json out/r.json --report-junit out/r.xml --report-markdown out/r.md --report-html out/r.html";

/// A folder whose `data` has a clean run, a run with markup in a kernel name and in its folder's
/// name, a disagreement about a trace, and a catalog.
fn project() -> TempDir {
    let folder = tempdir().unwrap();
    let data = folder.path().join("data");
    clean_run(&data.join("good"));
    run_with_kernel_renamed(&data.join("<b onclick=\"x\">*bad*|\u{1}"), MARKUP);
    trace_with_disagreement(&data.join("att"));
    copy_folder(&repository().join("fixtures/catalogs"), &data.join("catalog"));
    folder
}

#[track_caller]
fn write_reports(folder: &TempDir, arguments: &[&str], status: i32) -> String {
    let mut command = oracle(["check"]);
    command
        .args(arguments)
        .args(ALL_FILES.split(' '))
        .current_dir(folder)
        .assert()
        .code(status)
        .out()
}

fn read(folder: &TempDir, extension: &str) -> String {
    fs::read_to_string(folder.path().join("out/r").with_extension(extension)).unwrap()
}

#[test]
fn every_report_tells_of_the_same_failure() {
    let folder = project();
    let text = write_reports(&folder, &["data"], 1);
    assert!(
        text.lines()
            .last()
            .unwrap()
            .starts_with("FAIL: 2 runs, 1 trace, 1 catalog checked; 2 errors"),
        "{text}"
    );
    assert_eq!(read(&folder, "json"), write_reports(&folder, &["data", "--format", "json"], 1));
    assert_contains(&read(&folder, "xml"), r#"tests="5" skipped="0" failures="2" errors="0""#);
    let page = read(&folder, "html");
    assert_contains(&page, "<title>FAIL");
    assert_contains(&page, "4 inputs in data, of which 2 failed");
    assert_eq!(page.matches(r#"<td class="number wrong">"#).count(), 1);
    assert_contains(&page, r#"<g class="fault"><text class="code" x="0" y="71">ds_store_b32"#);
    insta::with_settings!({snapshot_path => repository().join("golden/reports"), prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!("failure-as-text", text);
        insta::assert_snapshot!("failure-as-markdown", read(&folder, "md"));
    });
}

#[test]
fn junit_names_an_input_once() {
    let folder = project();
    write_reports(&folder, &["data/att"], 1);
    let xml = read(&folder, "xml");
    let naming = xml.lines().filter(|line| line.contains("one.att") && !line.contains("$ "));
    assert_eq!(naming.count(), 1, "{xml}");
}

#[test]
fn a_check_that_cannot_start_replaces_an_earlier_pass() {
    let folder = project();
    write_reports(&folder, &["data/good"], 0);
    assert_contains(&read(&folder, "xml"), r#"failures="0" errors="0""#);
    write_reports(&folder, &["data/missing"], 2);
    assert_eq!(read(&folder, "json").parse::<Value>().unwrap()["verdict"], "error");
    assert_contains(&read(&folder, "xml"), r#"failures="0" errors="1""#);
    for extension in ["json", "xml", "md", "html"] {
        assert_contains(&read(&folder, extension), "cannot read data/missing");
    }
}

#[test]
fn a_report_never_replaces_a_profile() {
    let folder = tempdir().unwrap();
    clean_run(folder.path());
    let profile = file_ending(folder.path(), "results.json");
    let before = fs::read(&profile).unwrap();
    let refusal = oracle(["check", "--report-json"]).arg(&profile).assert().code(2);
    assert_contains(&refusal.err(), "is an input");
    assert_eq!(fs::read(profile).unwrap(), before);
}

#[test]
fn reports_inside_the_checked_folder_are_not_taken_for_inputs() {
    let folder = tempdir().unwrap();
    clean_run(folder.path());
    assert_eq!(
        write_reports(&folder, &[".", "--strict"], 0),
        write_reports(&folder, &[".", "--strict"], 0)
    );
}

#[test]
#[ignore = "needs Python's jsonschema and the reference corpus"]
fn reports_follow_the_published_schema_and_junit_is_well_formed() {
    let folder = project();
    let policy = "[[waiver]]\nrule = 'formats/field'\nscope = '*'\nreason = 'known'";
    fs::write(folder.path().join("policy.toml"), policy).unwrap();
    let viewer = rocprof_oracle_testkit::corpus("traces/gfx942-load-a");
    for (arguments, status) in [
        (&["data"][..], 1),
        (&["data", "--policy", "policy.toml", "--shard", "1/1"], 1),
        (&[viewer.to_str().unwrap()], 0),
        (&["missing"], 2),
        (&[], 0),
    ] {
        write_reports(&folder, arguments, status);
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/validate_reports.py");
        let schema = repository().join("docs/report.schema.json");
        run(python().args([script, schema]).args(["out/r.json", "out/r.xml"]).current_dir(&folder));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_markup_stays_text_and_both_timelines_are_drawn() {
    let folder = project();
    write_reports(&folder, &["data"], 1);
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    if run(Command::new("id").arg("-u")).trim() == "0" {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}/browser", folder.path().display()));
    let page = run(chromium
        .arg("--dump-dom")
        .arg(format!("file://{}/out/r.html", folder.path().display())));

    // The browser writes out the elements that it built, and escapes the text between them.
    assert_contains(&page, "&lt;img src=x onerror=");
    assert_contains(&page, "&lt;script&gt;alert(1)&lt;/script&gt;]]&gt;```|&amp;amp;");
    for element in ["<img", "<script", "<b "] {
        assert!(!page.contains(element), "{element} became an element");
    }
    assert_contains(&page, "<title>FAIL");
    assert_contains(&page, "<td>kernel_dispatch</td>");
    assert_eq!(page.matches("<rect class=\"differs\"").count(), 2);
}
