//! What the tests share: the reference corpus, AMD's libraries and small C programs.
//!
//! A test that needs something from outside the repository is `#[ignore]`d, and fails when it is
//! run without it, so that it can never pass on nothing. One that needs AMD's libraries also has
//! `live_native` in its name. `.ci/run` runs them all.

mod llvm;

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use llvm::{link_code_object, llvm_tool};

use proptest::test_runner::{Config, RngSeed};
use walkdir::WalkDir;

/// The releases of AMD's decoder that exist as binaries.
pub const NATIVE_RELEASES: [&str; 5] = ["0.1.2", "0.1.3", "0.1.4", "0.1.5", "0.1.6"];

/// The root of the repository.
pub fn repository() -> PathBuf {
    existing(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), "the repository")
}

/// A file or folder of the reference corpus, which is at `ROCPROF_ORACLE_CORPUS` or else at
/// `../shared/corpus`.
pub fn corpus(relative: &str) -> PathBuf {
    let root = env::var_os("ROCPROF_ORACLE_CORPUS")
        .map_or_else(|| repository().join("../shared/corpus"), PathBuf::from);
    existing(root.join(relative), "the reference corpus (set ROCPROF_ORACLE_CORPUS)")
}

/// A file or folder of the reference cases, which lie beside the [`corpus`].
pub fn case(relative: &str) -> PathBuf {
    existing(corpus("").with_file_name("cases").join(relative), "the reference cases")
}

/// AMD's library of this release, from `~/.cache/rocprof-oracle/decoders/<release>/`.
pub fn native_library(release: &str) -> PathBuf {
    let cache = env::home_dir().expect("a home folder").join(".cache/rocprof-oracle/decoders");
    existing(cache.join(release).join("librocprof-trace-decoder.so"), "AMD's decoder")
}

/// Every file under `folder` whose name ends in `suffix`, sorted.
pub fn files_under(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    let paths = entries.map(|entry| entry.expect("a readable folder").into_path());
    let mut files: Vec<_> =
        paths.filter(|path| !path.is_dir() && path.to_string_lossy().ends_with(suffix)).collect();
    files.sort();
    files
}

/// Compiles the C file `source` to `output`; `flags` follow the source.
pub fn compile_c(source: &Path, output: &Path, flags: &[&str]) {
    let compiler = env::var_os("CC").unwrap_or_else(|| "cc".into());
    run(Command::new(compiler).args(["-O1", "-Wall", "-o"]).args([output, source]).args(flags));
}

/// Compiles the C file `source` to the shared library `output`.
pub fn compile_c_library(source: &Path, output: &Path, flags: &[&str]) {
    compile_c(source, output, &[&["-shared", "-fPIC"], flags].concat());
}

/// A command for `program` that finds no ROCm but what the test itself goes on to name.
pub fn without_rocm(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for variable in [
        "ROCPROF_TRACE_DECODER_LIB",
        "ROCPROF_LIST_AVAIL_TOOL_LIBRARY",
        "ROCPROF_ORACLE_OBJDUMP",
        "ROCPROF_ORACLE_PROFILE",
        "ROCM_HOME",
        "ROCM_PATH",
        "LD_LIBRARY_PATH",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
        "PYTHONPATH",
        "CLICOLOR_FORCE",
    ] {
        command.env_remove(variable);
    }
    command.env("ROCPROF_ORACLE_NO_SYSTEM_SEARCH", "1");
    command
}

/// Runs an outside program that must succeed, and returns what it printed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A Python that has the packages of `ci/requirements.txt`: `ROCPROF_ORACLE_PYTHON`, or `python3`.
pub fn python() -> Command {
    Command::new(env::var_os("ROCPROF_ORACLE_PYTHON").unwrap_or_else(|| "python3".into()))
}

/// Settings for a property test that draws the same cases on every run, unless
/// `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
pub fn seeded(cases: u32) -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if env::var_os("PROPTEST_RNG_SEED").is_none() {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

fn existing(path: PathBuf, what: &str) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|error| panic!("this test needs {what}: {}: {error}", path.display()))
}
