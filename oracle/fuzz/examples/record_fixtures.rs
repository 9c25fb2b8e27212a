//! Records what a library gives for each text in `fixtures/traces` that it reads, in
//! `golden/traces`. Run it from the root of the repository, with the library as its argument.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use rocprof_oracle_sqtt::{Profile, text};
use rocprof_oracle_traces::{Engine, LibraryOptions, Trace, serve_library, write_recording};

fn main() -> Result<(), Box<dyn Error>> {
    let argument = env::args_os().nth(1).ok_or("usage: record_fixtures LIBRARY")?;
    if argument == "decoder-worker" {
        return Ok(serve_library()?);
    }
    let library = Engine::library(argument.as_ref(), &LibraryOptions::default())?;
    for entry in fs::read_dir("fixtures/traces")? {
        let path = entry?.path();
        let fixture = text::assemble(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        let trace = Trace::from_bytes(&fixture.bytes, &fixture.listing);
        if trace.architecture().map(Profile::default_for) <= Some(library.profile()) {
            let name =
                path.with_extension(format!("{}.recording.jsonl", library.identity().version));
            let target = Path::new("golden/traces").join(name.file_name().unwrap_or_default());
            write_recording(&library, &trace, &target)?;
        }
    }
    Ok(())
}
