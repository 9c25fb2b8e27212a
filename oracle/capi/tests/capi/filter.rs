//! `set_record_filter`, from the C client.

use rocprof_oracle_fuzz::Case;

use crate::clients::{Client, decoded};
use crate::{DEFAULT, generated, library};

struct Trial {
    client: Client,
    case: Case,
}

impl Trial {
    fn new() -> Self {
        Self { client: Client::new(), case: generated(1).remove(0) }
    }

    /// The status of setting each of `filters`, and what the client then prints.
    fn run(&self, mode: &str, filters: &str) -> (String, String) {
        let mut command = self.client.command(&library(), mode, "");
        let output = command.args(self.client.save(&self.case)).env("FILTERS", filters).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{output:?}");
        (String::from_utf8(output.stderr).unwrap(), String::from_utf8(output.stdout).unwrap())
    }
}

/// The kind of each record.
fn kinds(lines: &str) -> Vec<&str> {
    lines.lines().filter_map(|line| line.split('"').nth(3)).collect()
}

#[test]
fn only_the_requested_types_come_until_the_filter_is_reset() {
    let trial = Trial::new();
    let all = decoded(&trial.case, DEFAULT);
    let only = |wanted: &[&str]| {
        assert!(wanted.iter().all(|kind| kinds(&all).contains(kind)), "{wanted:?}");
        Vec::from_iter(kinds(&all).into_iter().filter(|it| *it == "status" || wanted.contains(it)))
    };
    for (filters, wanted) in [
        ("24 16:3:0", only(&["wave"])),
        ("24 16:3:0;32 24:1:0 32:0:0", only(&["occupancy", "gfxip"])),
        ("24", only(&[])),
        ("24;null", kinds(&all)),
    ] {
        let (statuses, printed) = trial.run("handle", filters);
        assert_eq!((statuses.trim_matches('0'), kinds(&printed)), ("", wanted), "{filters}");
    }
}

#[test]
fn a_refused_filter_leaves_the_one_before() {
    let trial = Trial::new();
    let (_, before) = trial.run("handle", "24 16:1:0");
    let invalid = [
        "23",
        "24 8:3:0",
        "24 18446744073709551615:3:0",
        "24 16:12:0",
        "24 16:3:0 16:3:0",
        "24 16:3:1",
        "24 16:1:2",
    ];
    let markers = "24 16:11:1";
    let outcome = trial.run("handle", &format!("24 16:1:0;{};{markers}", invalid.join(";")));
    assert_eq!(outcome, ("033333335".into(), before));
}

#[test]
fn immediate_records_come_one_in_a_call() {
    let trial = Trial::new();
    let count = kinds(&trial.run("handle", "24 16:1:0").1).len() - 1;
    let calls = |filter| trial.run("handle_batches", filter).1;
    assert!(count > 1 && calls("24 16:1:0").starts_with(&format!("type 1 count {count}\n")));
    assert!(calls("24 16:1:1").starts_with(&"type 1 count 1\n".repeat(count)));
}
