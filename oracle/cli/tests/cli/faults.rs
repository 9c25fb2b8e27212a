//! A full disk, a closed pipe, Ctrl-C and a killed child: no orphan, no scratch file, and nothing
//! half written.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use assert_cmd::assert::{Assert, OutputAssertExt};
use rocprof_oracle_testkit::{compile_c_library, files_under};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::inputs::{clean_run, file_ending, run_with_kernel_renamed, trace};
use crate::support::{Printed, assert_contains, message, process, shell};

/// A folder with a trace and a run in `data`, the same in `data.tar`, and a scratch folder.
struct Trial(TempDir);

impl Trial {
    fn new() -> Self {
        let folder = tempdir().unwrap();
        trace(&folder.path().join("data/att"));
        clean_run(&folder.path().join("data/run"));
        fs::create_dir(folder.path().join("scratch")).unwrap();
        let mut archive = tar::Builder::new(File::create(folder.path().join("data.tar")).unwrap());
        archive.append_dir_all("data", folder.path().join("data")).unwrap();
        archive.finish().unwrap();
        Self(folder)
    }

    fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = process(arguments.split(' '));
        command.current_dir(&self.0).env("TMPDIR", self.0.path().join("scratch"));
        command
    }

    /// With a limit of `kibibytes` on each file, at which a write fails as on a full disk.
    fn short_of_space(&self, kibibytes: u32, arguments: &str) -> Assert {
        let mut script = shell(&format!("ulimit -f {kibibytes}; rocprof-oracle {arguments}"));
        script.current_dir(&self.0).env("TMPDIR", self.0.path().join("scratch")).assert()
    }

    /// Starts a check, and returns it and its worker once that is stuck in the library.
    fn start_stuck(&self) -> (Child, Pid) {
        let folder = self.0.path();
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stubs/waiting_decoder.c");
        let bytes = fs::metadata(folder.join("data/att/one.att")).unwrap().len();
        compile_c_library(&source, &folder.join("waits.so"), &[&format!("-DTRACE_BYTES={bytes}")]);
        let mut command = self.command(
            "check data.tar --decoder ./waits.so --decoder-timeout 120 --report-json report.json",
        );
        let check =
            command.env("PID_FILE", folder.join("pid")).stdout(Stdio::null()).spawn().unwrap();
        let read_pid =
            || fs::read_to_string(folder.join("pid")).ok()?.strip_suffix('\n')?.parse().ok();
        (check, Pid::from_raw(wait_for("the worker", read_pid)).unwrap())
    }

    fn report(&self) -> Value {
        fs::read_to_string(self.0.path().join("report.json")).unwrap().parse().unwrap()
    }

    #[track_caller]
    fn assert_tidy(&self) {
        assert_eq!(fs::read_dir(self.0.path().join("scratch")).unwrap().count(), 0);
        let mut files = files_under(self.0.path(), "");
        files.retain(|file| file.to_string_lossy().contains(".rocprof-oracle-"));
        assert!(files.is_empty(), "{files:?}");
    }
}

fn wait_for<T>(what: &str, attempt: impl Fn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "still waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A zombie has ended too: in a container there may be nothing to reap it.
fn wait_for_end_of(process: Pid) {
    let status = || fs::read_to_string(format!("/proc/{}/status", process.as_raw_nonzero())).ok();
    wait_for("the worker to end", || {
        status().is_none_or(|it| it.contains("State:\tZ")).then_some(())
    });
}

#[test]
fn an_interrupt_leaves_no_worker_no_scratch_and_a_report_that_says_so() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let trial = Trial::new();
        let (mut check, worker) = trial.start_stuck();
        assert_ne!(fs::read_dir(trial.0.path().join("scratch")).unwrap().count(), 0);
        kill_process(Pid::from_child(&check), signal).unwrap();
        assert_eq!(check.wait().unwrap().signal(), Some(signal.as_raw()));
        wait_for_end_of(worker);
        assert_eq!(trial.report()["verdict"], "error");
        // No process can clean up after SIGKILL.
        if signal != Signal::KILL {
            trial.assert_tidy();
        }
    }
}

#[test]
fn a_killed_child_is_a_finding_and_the_rest_is_checked() {
    let trial = Trial::new();
    let (mut check, worker) = trial.start_stuck();
    kill_process(worker, Signal::KILL).unwrap();
    assert_eq!(check.wait().unwrap().code(), Some(1));
    assert_contains(message(&trial.report(), "decoder/crash"), "SIGKILL");
    assert_eq!(trial.report()["runs"][0]["cross_checked"], true);
    trial.assert_tidy();
}

/// One of each command that prints, with its status when all goes well.
const PRINTERS: [(&str, i32); 12] = [
    ("check data.tar", 0),
    ("check data.tar --require native", 1),
    ("check data.tar --require native --format json", 1),
    ("decode data/att/one.att", 0),
    ("packets data/att/one.att", 0),
    ("diff data/run other", 1),
    ("golden check data --dir other", 1),
    ("fuzz --arch gfx12 --cases 2", 0),
    ("info data/run", 0),
    ("query data/run --sql SELECT(1)", 0),
    ("explain", 0),
    ("completions bash", 0),
];

#[test]
fn a_closed_pipe_is_quiet_and_never_turns_a_failure_into_a_pass() {
    let trial = Trial::new();
    run_with_kernel_renamed(&trial.0.path().join("other"), "wrong");
    for (arguments, status) in PRINTERS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let finished = trial.command(arguments).stdout(writer).assert().code(status);
        assert!(!finished.err().contains("pipe"), "{arguments}: {}", finished.err());
        trial.assert_tidy();
    }
}

#[test]
fn standard_output_on_a_full_disk_is_status_2() {
    let trial = Trial::new();
    run_with_kernel_renamed(&trial.0.path().join("other"), "wrong");
    for (arguments, _) in PRINTERS {
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert_contains(
            &trial.command(arguments).stdout(full).assert().code(2).err(),
            "No space left",
        );
        trial.assert_tidy();
    }
}

#[test]
fn a_report_that_does_not_fit_is_status_2_and_is_not_half_written() {
    let trial = Trial::new();
    let refusal = trial.short_of_space(1, "check data --report-json report.json").code(2);
    assert_contains(&refusal.err(), "cannot write the report report.json");
    assert_eq!(trial.report()["verdict"], "error");
    trial.assert_tidy();
}

#[test]
fn a_full_disk_leaves_no_report_that_says_pass() {
    let (trial, check) =
        (Trial::new(), "check data --report-json report.json --report-html a.html");
    let size = |name| Some(fs::metadata(trial.0.path().join(name)).ok()?.len());
    trial.command(check).assert().success();
    trial.short_of_space(0, check).code(2);
    assert_eq!((size("report.json"), size("a.html")), (None, None));

    // One report fits, and is written before the other turns out not to.
    let check = "check data --report-junit a.xml --report-html a.html";
    trial.command(check).assert().success();
    let kibibytes = (size("a.html").unwrap() - 1) / 1024;
    trial.short_of_space(kibibytes as u32, check).code(2);
    let junit = fs::read_to_string(trial.0.path().join("a.xml")).unwrap();
    assert_contains(&junit, "cannot write the report a.html");
    trial.assert_tidy();
}

/// Sound inputs that are read from a copy under `TMPDIR`, each in a folder of its own.
fn add_inputs_that_need_scratch(trial: &Trial) {
    let folder = trial.0.path();
    let script = "mkdir gzipped renamed logged trace
        gzip -c data/run/*.db > gzipped/1_results.db.gz; cp gzipped/* renamed/nightly.gz
        gzip -c data/att/one.att > trace/one.att.gz; cp data/run/*.db live.db; chmod u+w live.db";
    shell(script).current_dir(folder).assert().success();
    // The log holds more than the database, so that there is a size at which only applying it fails.
    let live = rusqlite::Connection::open(folder.join("live.db")).unwrap();
    let padding = fs::metadata(folder.join("live.db")).unwrap().len();
    let sql =
        format!("PRAGMA journal_mode = wal; CREATE TABLE padding AS SELECT zeroblob({padding})");
    live.execute_batch(&sql).unwrap();
    for end in ["db", "db-wal"] {
        fs::copy(
            folder.join(format!("live.{end}")),
            folder.join(format!("logged/1_results.{end}")),
        )
        .unwrap();
    }
}

#[test]
fn a_full_scratch_folder_is_named_and_not_blamed_on_a_sound_input() {
    let trial = Trial::new();
    add_inputs_that_need_scratch(&trial);
    let log = fs::metadata(trial.0.path().join("logged/1_results.db-wal")).unwrap().len();
    for (kibibytes, arguments) in [
        (0, "check gzipped --format json"),
        (0, "check renamed data/run"),
        (0, "check logged"),
        (log.div_ceil(1024) as u32, "check logged"),
        (0, "check trace"),
        (0, "decode trace/one.att.gz"),
        (0, "diff gzipped logged"),
        (0, "golden update trace --dir golden"),
        (0, "info gzipped"),
        (0, "query logged --sql 'SELECT 1'"),
    ] {
        let refusal = trial.short_of_space(kibibytes, arguments).code(2);
        assert_contains(&refusal.err(), "/scratch (TMPDIR)");
        assert_eq!(refusal.err().matches("error: ").count(), 1, "{arguments}: {}", refusal.err());
        assert!(!refusal.out().contains("unreadable"), "{arguments}: {}", refusal.out());
        trial.assert_tidy();
    }
    trial.command("check gzipped logged renamed trace").assert().success();
    let mut missing = trial.command("check gzipped");
    assert_contains(&missing.env("TMPDIR", "gone").assert().code(2).err(), "gone (TMPDIR)");
}

#[test]
fn a_full_scratch_folder_is_not_blamed_on_the_archive() {
    let trial = Trial::new();
    assert_contains(
        &trial.short_of_space(1, "check data.tar").code(2).err(),
        "cannot unpack data.tar in",
    );
    trial.assert_tidy();
}

#[test]
fn a_golden_that_does_not_fit_leaves_the_old_one() {
    let trial = Trial::new();
    trial.command("golden update data --dir golden").assert().success();
    let goldens = || {
        Vec::from_iter(
            files_under(&trial.0.path().join("golden"), "").iter().map(|it| fs::read(it).unwrap()),
        )
    };
    let before = goldens();
    run_with_kernel_renamed(&trial.0.path().join("data/run"), "another");
    trial.short_of_space(0, "golden update data --dir golden").code(2);
    assert_eq!(goldens(), before);
    trial.assert_tidy();
}

#[test]
fn golden_and_diff_report_a_database_that_is_being_written_as_that() {
    let trial = Trial::new();
    let database = File::open(file_ending(&trial.0.path().join("data/run"), ".db")).unwrap();
    for arguments in ["golden update data", "golden check data", "diff data/run data.tar"] {
        let mut child = trial.command(arguments).stdout(Stdio::piped()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            database.set_modified(SystemTime::now()).unwrap();
            thread::sleep(Duration::from_millis(1));
        }
        let printed = child.wait_with_output().unwrap().assert().code(1).out();
        assert_contains(&printed, "error[file/changed]");
        assert_eq!(printed.matches("error[").count(), 1, "{arguments}: {printed}");
    }
    assert!(!trial.0.path().join("golden").exists());
}
