//! Where ROCm, and its decoder library, may be installed.
//!
//! With `ROCPROF_ORACLE_NO_SYSTEM_SEARCH` set, only the places that variables name are searched.
//!
//! This crate is a part of the `rocprof-oracle` command, and exports only what that needs.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};
use std::{env, fs};

const LIBRARY: &str = "librocprof-trace-decoder.so";
/// The Python packages in which TheRock ships ROCm.
const WHEELS: [&str; 3] = ["_rocm_sdk_core", "_rocm_sdk_devel", "_rocm_profiler"];

/// The decoder library of this machine: `ROCPROF_TRACE_DECODER_LIB`, else the first in
/// `LD_LIBRARY_PATH`, in `lib/` of the [`rocm_roots`], or where the system's loader looks.
pub fn find_library() -> Option<PathBuf> {
    variable("ROCPROF_TRACE_DECODER_LIB")
        .or_else(|| library_folders().find_map(|folder| library_in(&folder)))
}

/// The file that a user means by `name`: a file, a folder or ROCm root that holds the library, or a
/// bare name to look up as [`find_library`] does.
pub fn locate_library(name: &Path) -> Option<PathBuf> {
    let found = if name.is_dir() {
        library_in(name).or_else(|| library_in(&name.join("lib")))
    } else if name.exists() || name.components().count() > 1 {
        Some(name.to_owned())
    } else {
        library_folders().map(|folder| folder.join(name)).find(|path| path.is_file())
    };
    found.filter(|path| path.is_file()).and_then(|path| std::path::absolute(path).ok())
}

/// `ROCM_HOME`, `ROCM_PATH`, TheRock's Python packages and `/opt/rocm`, in that order.
pub fn rocm_roots() -> Vec<PathBuf> {
    let wheels = python_package_folders().into_iter().flat_map(|packages| {
        WHEELS.into_iter().flat_map(move |wheel| entries_starting(&packages, wheel))
    });
    (["ROCM_HOME", "ROCM_PATH"].into_iter().filter_map(variable))
        .chain(wheels)
        .chain(system_places(|| vec!["/opt/rocm".into()]))
        .collect()
}

fn library_folders() -> impl Iterator<Item = PathBuf> {
    (path_list("LD_LIBRARY_PATH").into_iter())
        .chain(rocm_roots().into_iter().map(|root| root.join("lib")))
        .chain(system_places(loader_folders))
}

/// The plain name, else the highest version.
fn library_in(folder: &Path) -> Option<PathBuf> {
    let versioned = entries_starting(folder, &format!("{LIBRARY}."));
    [folder.join(LIBRARY)].into_iter().chain(versioned).find(|path| path.is_file())
}

/// The folders in which the loader's cache lists the library, and those that it always searches.
fn loader_folders() -> Vec<PathBuf> {
    let cache = fs::read("/etc/ld.so.cache").unwrap_or_default();
    (cache.split(|&byte| byte == 0))
        .filter_map(|entry| str::from_utf8(entry).ok())
        .filter(|entry| entry.starts_with('/') && entry.contains(LIBRARY))
        .filter_map(|entry| Path::new(entry).parent().map(Path::to_owned))
        .chain(["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"].map(PathBuf::from))
        .collect()
}

/// Where the current Python would import from. No Python is run to find out.
fn python_package_folders() -> Vec<PathBuf> {
    let prefixes = (["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable))
        .chain(system_places(python_prefixes));
    let installed = prefixes
        .flat_map(|prefix| ["lib", "lib64"].map(|lib| prefix.join(lib)))
        .flat_map(|lib| entries_starting(&lib, "python3"))
        .flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)));
    path_list("PYTHONPATH").into_iter().chain(installed).collect()
}

/// Where `pip` installs outside a virtual environment.
fn python_prefixes() -> Vec<PathBuf> {
    let interpreter = path_list("PATH").into_iter().find(|bin| bin.join("python3").is_file());
    (env::home_dir().map(|home| home.join(".local")).into_iter())
        .chain(interpreter.and_then(|bin| bin.parent().map(Path::to_owned)))
        .chain(["/usr/local".into()])
        .collect()
}

/// `places`, which no variable names, unless the search of those is switched off.
fn system_places(places: fn() -> Vec<PathBuf>) -> Vec<PathBuf> {
    if variable("ROCPROF_ORACLE_NO_SYSTEM_SEARCH").is_some() { Vec::new() } else { places() }
}

/// The entries of `folder` whose name is `prefix` and then a version or nothing, highest first.
fn entries_starting(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut entries: Vec<(Vec<u64>, PathBuf)> = (fs::read_dir(folder).into_iter().flatten())
        .filter_map(|entry| {
            let entry = entry.ok()?;
            let name = entry.file_name().into_string().ok()?;
            let parts = name.strip_prefix(prefix)?.split('.').filter(|part| !part.is_empty());
            Some((parts.map(|part| part.parse().ok()).collect::<Option<_>>()?, entry.path()))
        })
        .collect();
    entries.sort();
    entries.into_iter().rev().map(|(_, path)| path).collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(expand_home)
}

fn path_list(name: &str) -> Vec<PathBuf> {
    let list = env::var_os(name).unwrap_or_default();
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).map(expand_home).collect()
}

fn expand_home(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
