//! Running the command and reading what it says.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::time::Duration;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use rocprof_oracle_testkit::without_rocm;
use serde_json::Value;

/// The program under test.
pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_rocprof-oracle");

/// The command with `arguments`, blind to any ROCm on the machine.
pub(crate) fn oracle(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::from_std(process(arguments));
    command.timeout(Duration::from_secs(900));
    command
}

/// As [`oracle`], for a test that signals the process or gives it its own pipes.
pub(crate) fn process(
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> std::process::Command {
    let mut command = without_rocm(PROGRAM);
    command.args(arguments);
    command
}

/// A Bash script in which `rocprof-oracle` is the program under test.
pub(crate) fn shell(script: &str) -> Command {
    let mut path = Path::new(PROGRAM).parent().unwrap().as_os_str().to_owned();
    path.extend([":".as_ref(), std::env::var_os("PATH").unwrap().as_os_str()]);
    let mut command = without_rocm("bash");
    command.args(["-e", "-o", "pipefail", "-c", script]).env("PATH", path);
    Command::from_std(command)
}

/// What a finished command printed.
pub(crate) trait Printed {
    fn out(&self) -> String;
    fn err(&self) -> String;

    fn json(&self) -> Value {
        let out = self.out();
        serde_json::from_str(&out).unwrap_or_else(|error| panic!("{error} in: {out}"))
    }
}

impl Printed for Assert {
    fn out(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stdout).into_owned()
    }

    fn err(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stderr).into_owned()
    }
}

/// The JSON report of `check PATH FLAGS`, which must exit with `status`.
#[track_caller]
pub(crate) fn check(path: impl AsRef<Path>, flags: &[&str], status: i32) -> Value {
    let mut command = oracle(["check", "--format", "json"]);
    command.arg(path.as_ref()).args(flags).assert().code(status).json()
}

/// The findings of `rule` in a JSON report.
pub(crate) fn findings<'a>(report: &'a Value, rule: &str) -> Vec<&'a Value> {
    let all = report["findings"].as_array().expect("a list of findings");
    all.iter().filter(|finding| finding["rule"] == rule).collect()
}

/// The message of the first finding of `rule`, which must be there.
#[track_caller]
pub(crate) fn message<'a>(report: &'a Value, rule: &str) -> &'a str {
    match findings(report, rule).first() {
        Some(finding) => finding["message"].as_str().expect("a message"),
        None => panic!("no {rule} in {:#}", report["findings"]),
    }
}

/// Copies what `from` holds into `to`, as files that a test may change.
pub(crate) fn copy_folder(from: &Path, to: &Path) {
    for file in rocprof_oracle_testkit::files_under(from, "") {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, fs::read(file).unwrap()).unwrap();
    }
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
