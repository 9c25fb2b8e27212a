//! The templates in `ci/templates`, and shell completions.

use std::fs;

use rocprof_oracle_testkit::repository;
use tempfile::tempdir;

use crate::inputs::{clean_run, run_with_kernel_renamed};
use crate::support::{Printed, assert_contains, shell};

#[test]
#[ignore = "needs cmake"]
fn the_ctest_include_passes_a_clean_run_and_fails_a_faulty_one() {
    let folder = tempdir().unwrap();
    clean_run(&folder.path().join("good run"));
    run_with_kernel_renamed(&folder.path().join("bad"), "wrong");
    let project = r#"
        cmake_minimum_required(VERSION 3.21)
        project(gate NONE)
        enable_testing()
        include("$ENV{TEMPLATES}/RocprofOracle.cmake")
        rocprof_oracle_add_test(NAME good PATHS "${CMAKE_SOURCE_DIR}/good run" REQUIRE json csv OPTIONS --strict)
        rocprof_oracle_add_test(NAME bad PATHS "${CMAKE_SOURCE_DIR}/bad")
        rocprof_oracle_add_test(NAME unmet PATHS "${CMAKE_SOURCE_DIR}/good run" REQUIRE native)
    "#;
    fs::write(folder.path().join("CMakeLists.txt"), project).unwrap();
    let run = |script| {
        shell(script)
            .current_dir(&folder)
            .env("TEMPLATES", repository().join("ci/templates"))
            .assert()
    };
    run("cmake -S . -B build && ctest --test-dir build --no-tests=error -R good").success();
    assert_contains(&run("ctest --test-dir build").failure().out(), "2 tests failed out of 3");
    assert_contains(
        &fs::read_to_string(folder.path().join("build/bad.xml")).unwrap(),
        "formats/field",
    );
}

#[test]
#[ignore = "needs cmake"]
fn the_ctest_include_checks_the_built_in_corpus_only_when_told_to() {
    let folder = tempdir().unwrap();
    let configure = |arguments: &str| {
        let project = format!(
            "cmake_minimum_required(VERSION 3.21)\nproject(gate NONE)\n\
             include(\"$ENV{{TEMPLATES}}/RocprofOracle.cmake\")\n\
             rocprof_oracle_add_test(NAME gate {arguments})"
        );
        fs::write(folder.path().join("CMakeLists.txt"), project).unwrap();
        let templates = repository().join("ci/templates");
        shell("cmake -S . -B build").current_dir(&folder).env("TEMPLATES", templates).assert()
    };
    for empty in
        ["", "PATHS ${UNSET}", "PATHS \"${UNSET}\"", "PATHS \"\" \"\"", "BUILT_IN PATHS out"]
    {
        assert_contains(&configure(empty).failure().err(), "needs");
    }
    for keyword in ["DECODERS", "REQUIRE", "POLICY"] {
        configure(&format!("BUILT_IN {keyword} \"${{UNSET}}\" OPTIONS --strict")).failure();
    }
    configure("BUILT_IN OPTIONS \"${UNSET}\"").success();
}

/// With the variables that Slurm gives the tasks of `--array=0-4:2`, but without Slurm.
#[test]
fn the_tasks_of_the_slurm_script_make_up_one_check() {
    let folder = tempdir().unwrap();
    ["data/a", "data/b"].iter().for_each(|run| clean_run(&folder.path().join(run)));
    let script = r#"
        export SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_{MIN=0,MAX=4,STEP=2,COUNT=3}
        for task in 0 2 4; do SLURM_ARRAY_TASK_ID=$task bash "$TEMPLATE" data --strict >&2; done
        rocprof-oracle merge oracle-7/shard-*.json"#;
    let template = repository().join("ci/templates/slurm-array.sbatch");
    let merged = shell(script).current_dir(&folder).env("TEMPLATE", template).assert().success();
    assert_contains(&merged.out(), "PASS: 2 runs checked");
}

#[test]
fn bash_completes_commands_and_flags() {
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$(rocprof-oracle completions bash)"
            COMP_WORDS=(rocprof-oracle {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            read -r _ function _ < <(complete -p rocprof-oracle | grep -o -- '-F .*')
            $function rocprof-oracle "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        shell(&script).assert().success().out()
    };
    assert_eq!(complete("dec"), "decode\n");
    assert_eq!(complete("check --stri"), "--strict\n");
    assert_eq!(complete("check --require o"), "otf2\n");
}
