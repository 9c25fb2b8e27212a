//! Goldens of inputs that are kept in another way than when the goldens were made.

use std::fs;

use tempfile::tempdir;

use crate::inputs::{clean_run, file_ending, trace};
use crate::support::{oracle, shell};

#[test]
fn gzipping_or_unpacking_traces_keeps_their_goldens() {
    let folder = tempdir().unwrap();
    trace(&folder.path().join("in/lone"));
    let first = trace(&folder.path().join("in/pair"));
    fs::copy(&first, first.with_file_name("two.att")).unwrap();
    let passes = |script: &str| shell(script).current_dir(&folder).assert().success();
    passes("rocprof-oracle golden update in --dir plain && gzip in/*/*.att");
    passes("rocprof-oracle golden check in --dir plain");
    passes("rocprof-oracle golden update in --dir packed && gunzip in/*/*.att.gz");
    passes("rocprof-oracle golden check in --dir packed");

    // A trace and its packed copy are two, with a golden each.
    passes("gzip -k in/lone/one.att");
    oracle(["golden", "check", "in", "--dir", "packed"]).current_dir(&folder).assert().code(1);
}

#[test]
fn a_stray_copy_can_be_excluded() {
    let folder = tempdir().unwrap();
    clean_run(&folder.path().join("in"));
    let golden = |words: &[&str]| oracle(["golden"]).args(words).current_dir(&folder).assert();
    golden(&["update", "in"]).success();
    let database = file_ending(&folder.path().join("in"), "_results.db");
    fs::copy(&database, database.with_extension("db.bak")).unwrap();
    golden(&["check", "in"]).code(1);
    golden(&["check", "in", "--exclude", "*.bak"]).success();
}
