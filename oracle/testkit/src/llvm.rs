//! Code objects made with LLVM's assembler and linker.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::run;

/// The newest `<name>-N` on `PATH` from LLVM 19, which knows every GPU here; else the plain name.
pub fn llvm_tool(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    (19..=40)
        .rev()
        .flat_map(|version| {
            env::split_paths(&path).map(move |bin| bin.join(format!("{name}-{version}")))
        })
        .find(|tool| tool.is_file())
        .unwrap_or_else(|| name.into())
}

/// Assembles `source` for `processor`, such as `gfx942`, and links it to the code object `output`,
/// whose code starts at `0x10000`.
pub fn link_code_object(processor: &str, source: &str, output: &Path) {
    let (assembly, object) = (output.with_extension("s"), output.with_extension("o"));
    fs::write(&assembly, source).expect("a writable folder");
    run(Command::new(llvm_tool("llvm-mc"))
        .args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &format!("-mcpu={processor}"), "-o"])
        .args([&object, &assembly]));
    run(Command::new(llvm_tool("ld.lld"))
        .args(["-shared", "--section-start=.text=0x10000", "-o"])
        .args([output, &object]));
    for made in [assembly, object] {
        fs::remove_file(made).expect("a removable file");
    }
}
