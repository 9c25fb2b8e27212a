//! The rule catalogue, and `explain`.

use std::collections::BTreeSet;
use std::fs;

use rocprof_oracle_testkit::{files_under, repository};

use crate::support::{Printed, assert_contains, oracle};

fn ids() -> Vec<String> {
    let rules = oracle(["explain", "--format", "json"]).assert().code(0).json();
    rules.as_array().unwrap().iter().map(|rule| rule["id"].as_str().unwrap().to_owned()).collect()
}

/// The name and id of each rule that a `rules!` block defines, and the text of all tests.
fn definitions_and_tests() -> (Vec<(String, String)>, String) {
    let (mut definitions, mut tests) = (Vec::new(), String::new());
    for file in files_under(&repository().join("oracle"), ".rs") {
        let text = fs::read_to_string(&file).unwrap();
        let is_test = file.iter().any(|part| part == "tests" || part == "tests.rs");
        let (code, test) = if is_test {
            ("", &*text)
        } else {
            text.split_once("#[cfg(test)]\nmod tests {").unwrap_or((&text, ""))
        };
        tests += test;
        for line in code.lines() {
            if let [name, "=", "Error" | "Warning" | "Note", id, "{"] =
                Vec::from_iter(line.split_whitespace())[..]
            {
                definitions.push((name.to_owned(), id.trim_matches('"').to_owned()));
            }
        }
    }
    (definitions, tests)
}

#[test]
fn the_catalogue_has_each_rule_of_the_source_once() {
    let mut defined: Vec<_> = definitions_and_tests().0.into_iter().map(|(_, id)| id).collect();
    defined.sort();
    assert_eq!(ids(), defined);
    assert_eq!(BTreeSet::from_iter(&defined).len(), defined.len(), "an id is used twice");
}

#[test]
fn every_rule_is_named_by_a_test() {
    let (definitions, tests) = definitions_and_tests();
    let words: BTreeSet<_> =
        tests.split(|c: char| !c.is_alphanumeric() && !"_-/".contains(c)).collect();
    let is_named =
        |(name, id): &&(String, String)| words.contains(&**name) || words.contains(&**id);
    let untested: Vec<_> =
        definitions.iter().filter(|rule| !is_named(rule)).map(|(_, id)| id).collect();
    assert!(untested.is_empty(), "no test names {untested:#?}");
}

#[test]
fn the_page_of_rules_is_current() {
    let page = fs::read_to_string(repository().join("docs/rules.md")).unwrap();
    let current = oracle(["explain", "--format", "markdown"]).assert().code(0).out();
    assert!(page == current, "run: cargo run -- explain --format markdown > docs/rules.md");
}

#[test]
fn explain_knows_the_differences_and_their_page_is_current() {
    let one = oracle(["explain", "whole-counters"]).assert().code(0).out();
    assert!(one.starts_with("whole-counters (known defect, upstream/whole-counters)\n"), "{one}");
    assert!(one.ends_with("In ROCm 6.2\n"), "{one}");
    let json = oracle(["explain", "lowered-queue", "--format", "json"]).assert().code(0).json();
    assert_eq!(json[0]["releases"], "7.0 or later");
    let page = fs::read_to_string(repository().join("docs/differences.md")).unwrap();
    let table = oracle(["explain", "differences", "--format", "markdown"]).assert().code(0).out();
    assert!(page == table, "run: just bless");
}

#[test]
fn explain_takes_a_rule_or_an_area_and_suggests_one() {
    let one = oracle(["explain", "formats/count"]).assert().code(0).out();
    assert!(one.starts_with("formats/count (error)\n") && one.contains("Likely cause: "), "{one}");
    assert_contains(
        &oracle(["explain", "archive"]).assert().code(0).out(),
        "archive/limit (error)",
    );
    assert_eq!(oracle(["explain"]).assert().code(0).out().lines().count(), ids().len());
    let refusal = oracle(["explain", "format/counts"]).assert().code(2).err();
    assert_contains(&refusal, "did you mean `formats/count`?");
}
