//! The target that `FUZZ_TARGET` names, under libFuzzer. It first saves its starting inputs in the
//! folder `FUZZ_INPUTS`, if that is set.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use rocprof_oracle_harness::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        TARGETS.iter().for_each(|target| println!("{}", target.name));
        // Without a name, that list is what the caller wants.
        std::process::exit(if name.is_empty() { 0 } else { 2 })
    })
});

fn save_inputs(target: &Target) {
    let Some(folder) = env::var_os("FUZZ_INPUTS") else { return };
    for (number, input) in (target.inputs)().iter().enumerate() {
        let path = Path::new(&folder).join(format!("start-{number}"));
        fs::write(path, input).expect("a writable folder");
    }
}

libfuzzer_sys::fuzz_target!(init: save_inputs(*TARGET), |input: &[u8]| {
    (TARGET.run)(input);
});
