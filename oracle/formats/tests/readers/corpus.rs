//! The readers on what rocprofv3's own writers wrote.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rocprof_oracle_formats::{Event, FaultKind, Format, Writer, read, recognise};
use rocprof_oracle_testkit::{corpus, files_under, run};
use tempfile::TempDir;

use crate::support::Reading;

/// A folder that holds the large runs.
pub(crate) fn unpack_large() -> TempDir {
    let folder = TempDir::new().unwrap();
    for archive in files_under(&corpus("large"), ".tar.xz") {
        run(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(folder.path()));
    }
    folder
}

fn outputs(folder: &Path) -> impl Iterator<Item = (PathBuf, Format)> {
    files_under(folder, "")
        .into_iter()
        .filter_map(|path| recognise(&path).map(|format| (path, format)))
}

#[test]
#[ignore = "needs the reference corpus"]
fn the_only_faults_are_the_known_ones() {
    for (path, format) in outputs(&corpus("runs")) {
        let contents = read(&path, format, &mut |_: &Event| {});
        let is_in = |word: &str| {
            path.strip_prefix(corpus("runs")).unwrap().to_string_lossy().contains(word)
        };
        let is_converted = is_in("rocpd-output-data");
        for fault in &contents.faults {
            let is_known = match fault.kind {
                FaultKind::NoAcceleratorNode => true,
                FaultKind::DeclaredEventCount | FaultKind::LoneQuote => is_converted,
                FaultKind::UnescapedQuote => is_in("awkward") || is_in("text"),
                FaultKind::UnfinishedWrite => is_in("semicolon"),
                _ => false,
            };
            assert!(is_known, "{}", fault.examples[0]);
        }
        assert!(
            contents.complete && contents.unknown.is_empty(),
            "{path:?}: {:?}",
            contents.unknown
        );
        let writer = if is_converted { Writer::ConvertedCpp } else { Writer::Direct };
        assert!(contents.writer == Some(writer) || is_converted && is_in("scratch"), "{path:?}");
    }
    let (traces, catalogs) = (corpus("traces"), corpus("catalogs"));
    let mut elsewhere = outputs(&traces).chain(outputs(&catalogs));
    assert_eq!(
        elsewhere.find(|(path, _)| !path.to_string_lossy().ends_with("agent_info.csv")),
        None
    );
}

/// The records of each category and format in the files of `folder` that start with `prefix`.
fn count(folder: &Path, prefix: &str) -> BTreeMap<(String, Format), u64> {
    let mut counts = BTreeMap::new();
    let has_prefix = |path: &Path| path.file_name().unwrap().to_string_lossy().starts_with(prefix);
    for (path, format) in outputs(folder).filter(|(path, _)| has_prefix(path)) {
        read(&path, format, &mut |event: &Event| {
            *counts.entry((event.category.to_string(), format)).or_default() += 1
        });
    }
    counts
}

#[test]
#[ignore = "needs the reference corpus"]
fn the_counts_are_those_of_independent_tools() {
    let (large, mut compared) = (unpack_large(), 0);
    for section in fs::read_to_string(corpus("COUNTS.md")).unwrap().split("\n## ").skip(1) {
        let (name, prefix) = section.lines().next().unwrap().split_once('/').unwrap();
        let folder = Some(large.path().join(name))
            .filter(|it| it.exists())
            .unwrap_or_else(|| corpus("runs").join(name));
        let counts = count(&folder, prefix);
        let mut rows = section.lines().filter(|line| line.starts_with("| ")).map(|line| {
            line.split('|').map(|cell| cell.trim_matches([' ', '*'])).skip(1).collect::<Vec<_>>()
        });
        let header = rows.next().unwrap();
        for row in rows {
            for (title, cell) in header.iter().zip(&row) {
                let format =
                    Format::ALL.iter().find(|format| format.as_str().eq_ignore_ascii_case(title));
                // A converted run's JSON column is that of its source.
                let format = format.filter(|&&format| format != Format::Json || prefix != "out");
                if let (Some(&format), Ok(expected)) = (format, cell.parse::<u64>()) {
                    let found =
                        counts.get(&(row[0].to_owned(), format)).copied().unwrap_or_default();
                    assert_eq!(found, expected, "{name}/{prefix}: {} in {format}", row[0]);
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 300, "{compared}");
}

#[test]
#[ignore = "needs the reference corpus"]
fn arguments_are_the_same_in_json_and_rocpd() {
    let arguments = |stem: &str, format| {
        let events = Reading::of(&corpus("runs/made-basic").join(stem), format).events;
        let pairs = |event: Event| {
            event.arguments.into_iter().map(move |it| (event.correlation, it.name, it.value))
        };
        let mut arguments: Vec<_> = events.into_iter().flat_map(pairs).collect();
        arguments.sort();
        arguments
    };
    let in_json = arguments("41000_results.json", Format::Json);
    assert_eq!(in_json.len(), 277);
    assert_eq!(in_json, arguments("41000_results.db", Format::Rocpd));
}
