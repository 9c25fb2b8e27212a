//! The OTF2 reader against `otf2-print`, event for event.

use std::path::Path;
use std::process::Command;

use rocprof_oracle_formats::{Event, FaultKind, Format, Position, Writer, read};
use rocprof_oracle_testkit::{corpus, files_under, python, run};
use tempfile::TempDir;

use crate::corpus::unpack_large;
use crate::support::Reading;

/// The location, the time in nanoseconds, what happened, and the category of an Enter.
type Printed = (u64, u64, String, Option<String>);

/// It fails on an archive with no location, and then prints no event.
fn otf2_print(flags: &[&str], anchor: &Path) -> String {
    let output = Command::new("otf2-print").args(flags).arg(anchor).output().expect("otf2-print");
    String::from_utf8(output.stdout).unwrap()
}

fn printed(anchor: &Path) -> Vec<Printed> {
    let (text, definitions) = (otf2_print(&[], anchor), otf2_print(&["-G"], anchor));
    let rate = between(&definitions, "Ticks per Seconds: ", ",");
    let rate: u128 = rate.map_or(1, |rate| rate.parse().unwrap());
    // A name can hold line ends, so an entry runs until the next line that is an event.
    let mut entries: Vec<(u64, u128, String)> = Vec::new();
    for line in text.lines() {
        let mut numbers = line.split_whitespace().skip(1);
        match (numbers.next().map(str::parse), numbers.next().map(str::parse), entries.last_mut()) {
            (Some(Ok(location)), Some(Ok(ticks)), _) => {
                entries.push((location, ticks, line.to_owned()))
            }
            (.., Some((.., entry))) => entry.extend(["\n", line]),
            _ => {}
        }
    }
    let event = |(location, ticks, entry): (u64, u128, String)| {
        let what = match entry.split_whitespace().next().unwrap() {
            kind @ ("ENTER" | "LEAVE") => {
                format!("{kind} {}", between(&entry, "Region: \"", "\" <").unwrap())
            }
            _ => "other".to_owned(),
        };
        let category =
            between(&entry, "; STRING; \"", "\"").filter(|_| entry.contains("(\"category\""));
        (location, (ticks * 1_000_000_000 / rate) as u64, what, category.map(str::to_owned))
    };
    entries.into_iter().map(event).collect()
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

fn ours(anchor: &Path) -> Vec<Printed> {
    let mut events = Vec::new();
    let contents = read(anchor, Format::Otf2, &mut |event: &Event| {
        let Position::Location(location, _) = event.position else { panic!("{event:?}") };
        let Some(name) = &event.name else {
            return events.push((location, event.start.unwrap(), "other".to_owned(), None));
        };
        let category = Some(event.category.to_string()).filter(|name| name != "uncategorised");
        events.push((location, event.start.unwrap(), format!("ENTER {name}"), category));
        events.push((location, event.end.unwrap(), format!("LEAVE {name}"), None));
    });
    assert!(contents.complete, "{:?}", contents.faults);
    events
}

/// The number of events that were compared.
fn compare(anchor: &Path) -> usize {
    let (mut ours, mut printed) = (ours(anchor), printed(anchor));
    ours.sort();
    printed.sort();
    assert_eq!(ours.iter().zip(&printed).find(|(one, other)| one != other), None, "{anchor:?}");
    assert_eq!(ours.len(), printed.len(), "{anchor:?}");
    ours.len()
}

#[test]
#[ignore = "needs the reference corpus and otf2-print"]
fn every_archive_of_the_corpus_agrees_with_otf2_print() {
    let large = unpack_large();
    let anchors = [files_under(&corpus(""), ".otf2"), files_under(large.path(), ".otf2")].concat();
    let events: usize = anchors.iter().map(|anchor| compare(anchor)).sum();
    assert!(
        anchors.len() >= 19 && events > 1_000_000,
        "{} archives, {events} events",
        anchors.len()
    );
}

fn written_by_python(flags: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/readers/write_otf2.py");
    run(python().arg(script).arg(folder.path().join("archive")).args(flags));
    folder
}

#[test]
#[ignore = "needs Python's otf2 and otf2-print"]
fn what_rocprofv3_never_writes_agrees_with_otf2_print() {
    assert_eq!(compare(&written_by_python(&[]).path().join("archive/traces.otf2")), 10);
}

#[test]
#[ignore = "needs Python's otf2"]
fn the_python_converter_s_miscounted_anchor_is_a_known_fault() {
    let folder = written_by_python(&["--define-twice"]);
    let reading = Reading::of(&folder.path().join("archive/traces.otf2"), Format::Otf2);
    assert_eq!(reading.contents.writer, Some(Writer::ConvertedPython));
    assert!(reading.only_fault(FaultKind::DeclaredEventCount).contains("definitions"));
}
