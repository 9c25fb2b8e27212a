//! `packets` and `assemble`.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use crate::support::{Printed, assert_contains, oracle};

fn assemble(text: &Path, trace: &Path) -> assert_cmd::assert::Assert {
    oracle([OsStr::new("assemble"), text.as_ref(), "-o".as_ref(), trace.as_ref()]).assert()
}

#[test]
fn malformed_bytes_come_back_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let [trace, text, again] = ["a.att", "a.sqtt", "b.att"].map(|name| folder.path().join(name));
    let like_gzip = b"\x1f\x8b\x08 and no more";
    for bytes in [&b""[..], b"\x11\x02", like_gzip, b"\x11\x02\0\0\0\0\0\0\x13\x77\x09"] {
        fs::write(&trace, bytes).unwrap();
        let printed = oracle([Path::new("packets"), &trace]).assert().success();
        fs::write(&text, &printed.get_output().stdout).unwrap();
        assemble(&text, &again).success();
        assert_eq!(fs::read(&again).unwrap(), bytes);
    }
}

#[test]
fn a_bad_text_is_named_and_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let [text, trace] = ["bad.sqtt", "bad.att"].map(|name| folder.path().join(name));
    fs::write(&text, "sqtt 1 gfx12\nheader version=4\nvalu delta=9\n").unwrap();
    let said = assemble(&text, &trace).code(2).err();
    assert_contains(&said, "bad.sqtt");
    assert_contains(&said, "line 3: `delta` holds at most 7, not 9");
    assert_contains(&assemble(&text, &text).code(2).err(), "would be overwritten");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
