//! Archives as PATHs: sound, damaged and hostile.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use rocprof_oracle_testkit::{corpus, files_under};
use serde_json::Value;
use tar::{EntryType, Header};
use tempfile::{TempDir, tempdir};

use crate::inputs::{clean_run, run_with_kernel_renamed};
use crate::support::{Printed, assert_contains, check, findings, message, oracle};

type Members = Vec<(String, Vec<u8>)>;

fn members(make: impl FnOnce(&Path)) -> Members {
    let folder = tempdir().unwrap();
    make(&folder.path().join("job"));
    let member = |file: std::path::PathBuf| {
        (file.strip_prefix(&folder).unwrap().to_str().unwrap().to_owned(), fs::read(&file).unwrap())
    };
    files_under(folder.path(), "").into_iter().map(member).collect()
}

/// The name is set as raw bytes, since the tar crate refuses to write a hostile one.
fn header(name: &str, kind: EntryType, size: u64, link: &str) -> Header {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

fn tar(members: &Members) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        builder
            .append(&header(name, EntryType::Regular, bytes.len() as u64, ""), &bytes[..])
            .unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn zip(members: &Members) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Checks `bytes` under `name`, and that nothing is left in the scratch folder or above it.
#[track_caller]
fn check_archive(name: &str, bytes: &[u8], flags: &[&str], status: i32) -> Value {
    let (folder, outside): (TempDir, TempDir) = (tempdir().unwrap(), tempdir().unwrap());
    let scratch = outside.path().join("a/b");
    fs::create_dir_all(&scratch).unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    let mut command = oracle(["check", "--format", "json", name]);
    let finished =
        command.args(flags).current_dir(&folder).env("TMPDIR", &scratch).assert().code(status);
    assert!(!finished.out().contains(".rocprof-oracle-"), "{}", finished.out());
    assert_eq!(files_under(outside.path(), ""), Vec::<std::path::PathBuf>::new());
    assert_eq!(fs::read_dir(scratch).unwrap().count(), 0);
    finished.json()
}

#[test]
fn findings_name_the_path_inside_the_archive() {
    let faulty = members(|folder| run_with_kernel_renamed(folder, "wrong"));
    let packed = gzip(&tar(&faulty));
    let nested = zip(&vec![("inner.tgz".to_owned(), packed.clone())]);
    for (name, bytes, inside) in [
        ("a.tar", tar(&faulty), "a.tar/job/"),
        ("a b.tar.gz", packed.clone(), "a b.tar.gz/job/"),
        ("renamed", packed, "renamed/job/"),
        ("a.zip", zip(&faulty), "a.zip/job/"),
        ("outer.zip", nested, "outer.zip/inner.tgz/job/"),
    ] {
        let report = check_archive(name, &bytes, &[], 1);
        let path = findings(&report, "formats/field")[0]["path"].as_str().unwrap();
        assert!(path.starts_with(inside), "{path}");
    }
}

#[test]
fn diff_and_golden_name_the_path_inside_the_archive_in_their_messages() {
    let folder = tempdir().unwrap();
    let mut job = members(clean_run);
    job.push(("job/catalog.json".to_owned(), br#"{"counter_catalog": 1, "agents": ["#.to_vec()));
    fs::write(folder.path().join("a.tar"), tar(&job)).unwrap();
    for arguments in [["diff", "a.tar", "a.tar"], ["golden", "update", "a.tar"]] {
        let mut command = oracle(arguments);
        let finished = command.args(["--format", "json"]).current_dir(&folder).assert().code(1);
        assert!(!finished.out().contains(".rocprof-oracle-"), "{}", finished.out());
        let report = finished.json();
        assert_contains(message(&report, "golden/unusable-input"), "a.tar/job/catalog.json");
    }
}

#[test]
fn a_clean_run_passes_in_each_kind_of_archive() {
    let clean = members(clean_run);
    let windows =
        clean.iter().map(|(name, bytes)| (name.replace('/', "\\"), bytes.clone())).collect();
    let flags = ["--strict", "--require", "json,perfetto,otf2,rocpd,csv"];
    check_archive("a.tar.gz", &gzip(&tar(&clean)), &flags, 0);
    check_archive("a.zip", &zip(&clean), &flags, 0);
    check_archive("windows.zip", &zip(&windows), &flags, 0);
}

#[test]
#[ignore = "needs the reference corpus"]
fn an_xz_archive_is_read_to_its_end() {
    let archive = corpus("large/overlap-batches.tar.xz");
    assert_eq!(check(&archive, &[], 0)["runs"][0]["counts"]["kernel_dispatch"]["perfetto"], 66_000);
    let bytes = fs::read(archive).unwrap();
    message(&check_archive("cut.tar.xz", &bytes[..100_000], &[], 1), "archive/damaged");
}

#[test]
fn a_damaged_archive_fails_even_if_what_is_left_is_clean() {
    let clean = members(clean_run);
    let (plain, packed, zipped) = (tar(&clean), gzip(&tar(&clean)), zip(&clean));
    let mut bad_checksum = packed.clone();
    bad_checksum[packed.len() - 6] ^= 1;
    for (name, bytes) in [
        ("cut.tar.gz", &packed[..packed.len() / 2]),
        ("cut-between-members.tar", &plain[..plain.len() - 1024]),
        ("checksum.tar.gz", &bad_checksum),
        ("cut.zip", &zipped[..zipped.len() / 2]),
        ("empty.tar.xz", &[]),
        ("page.zip", b"<html>Not found</html>"),
    ] {
        let report = check_archive(name, bytes, &[], 1);
        assert_eq!(findings(&report, "archive/damaged")[0]["path"], name);
    }
}

#[test]
fn no_member_is_written_outside_the_scratch_folder() {
    let victim = tempdir().unwrap();
    let target = victim.path().to_str().unwrap();
    let mut hostile = members(clean_run);
    hostile
        .extend(["../../up".to_owned(), format!("{target}/absolute")].map(|name| (name, vec![1])));
    for bytes in [tar(&hostile), zip(&hostile)] {
        let report = check_archive("hostile", &bytes, &[], 1);
        assert_eq!(findings(&report, "archive/escaping-path")[0]["count"], 2);
        assert_eq!(report["runs"][0]["cross_checked"], true);
    }

    let mut through_link = header("link", EntryType::Symlink, 0, target).as_bytes().to_vec();
    through_link.extend(tar(&vec![("link/through".to_owned(), vec![1])]));
    message(
        &check_archive(
            "link.tar",
            &[&through_link[..1536], &tar(&members(clean_run))].concat(),
            &[],
            0,
        ),
        "input/left-out",
    );
    assert_eq!(fs::read_dir(victim).unwrap().count(), 0);
}

#[test]
fn expansion_is_limited() {
    let huge = header("huge.att", EntryType::Regular, 1 << 40, "");
    let report = check_archive("huge.tar.gz", &gzip(huge.as_bytes()), &[], 1);
    assert_contains(message(&report, "archive/limit"), "--unpack-limit");

    let clean = members(clean_run);
    message(&check_archive("a.zip", &zip(&clean), &["--unpack-limit", "1K"], 1), "archive/limit");

    let deep = (0..3).fold(zip(&clean), |inner, _| zip(&vec![("a.zip".to_owned(), inner)]));
    assert_contains(
        message(&check_archive("deep.zip", &deep, &[], 1), "archive/limit"),
        "inside 3",
    );

    let long_name = header("././@LongLink", EntryType::GNULongName, 1 << 40, "");
    let endless = [long_name.as_bytes(), &vec![b'a'; 20 << 20][..]].concat();
    assert_contains(
        message(&check_archive("name.tar", &endless, &[], 1), "archive/damaged"),
        "bytes of headers",
    );
}
