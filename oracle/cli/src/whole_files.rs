//! Keeps a finding that no copy of packets or records shows, by keeping the files that show it.
//!
//! Public for the command alone, and no part of the library's interface.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rocprof_oracle_files::{Scratch, file_name, fill_folder, folder_shown_as, shown, shown_path};
use rocprof_oracle_findings::{Finding, Rule, counted};
use rocprof_oracle_fixture::require_empty;

use crate::discovery::Inputs;
use crate::render::escape;

/// Gives the findings under a path.
pub type Checker<'a> = &'a dyn Fn(&Path) -> Result<Vec<Finding>>;

/// Copies to `output` the fewest files of `path` that give its first finding of `rule` in the same
/// words, and no finding that `path` lacks. Returns a few lines on what was done.
pub fn reduce(
    path: &Path,
    inputs: &Inputs,
    rule: &Rule,
    check: Checker<'_>,
    time: Duration,
    output: &Path,
) -> Result<String> {
    require_empty(output)?;
    let (deadline, findings) = (Instant::now() + time, check(path)?);
    let rules: BTreeSet<_> = findings.iter().map(|finding| finding.rule.as_str()).collect();
    let Some(kept) = findings.iter().find(|finding| finding.rule == rule.id) else {
        let found = if rules.is_empty() { "none".into() } else { Vec::from_iter(rules).join(", ") };
        bail!("{} has no finding of {}; found: {found}", path.display(), rule.id);
    };
    let (folder, all) = inputs.files_of(path);
    let shows_it = |files: &[PathBuf]| -> Result<bool> {
        let scratch = Scratch::new()?;
        let links = folder_shown_as(scratch.path(), &shown_path(folder));
        place(files, folder, &links, |file, link| symlink(std::path::absolute(file)?, link))?;
        // Among too few files there may be nothing to check, which is an error.
        let found = check(&links).unwrap_or_default();
        let is_same = |a: &Finding, b: &Finding| (&a.rule, &a.message) == (&b.rule, &b.message);
        let count = |all: &[Finding], rule: &str| all.iter().filter(|it| it.rule == rule).count();
        // The messages of other rules count the files, and change as those are left out.
        let was_there = |new: &Finding| match new.rule == rule.id {
            true => findings.iter().any(|old| is_same(old, new)),
            false => count(&found, &new.rule) <= count(&findings, &new.rule),
        };
        Ok(found.iter().any(|it| is_same(it, kept)) && found.iter().all(was_there))
    };
    ensure!(
        shows_it(&all)?,
        "a copy of {} does not show {}; if it needs the files beside it, name their folder",
        path.display(),
        rule.id
    );
    let origins = origins_of(kept, inputs);
    let (fixed, others): (Vec<_>, _) = all.into_iter().partition(|file| origins.contains(file));
    let others = fewest(others, deadline, |others| shows_it(&[&fixed, others].concat()))?;
    let files = [fixed, others].concat();

    let place_of_input = format!("{}/", shown(folder).trim_end_matches('/'));
    let text = format!(
        "Profiler output, reduced to {}.\n\
         `rocprof-oracle check` on this folder finds {}:\n  {}\n\
         No copy of packets or records shows this, so the files are the originals, byte for byte.\n\
         NOTHING WAS REMOVED: they may hold code, host names, paths, arguments and the environment.\n",
        counted(files.len() as u64, "whole file"),
        rule.id,
        escape(&kept.message.replace(&place_of_input, "")),
    );
    // `fs::copy` would carry over the permissions of an input that is read-only.
    let copy =
        |file: &Path, copy: &Path| io::copy(&mut File::open(file)?, &mut File::create(copy)?);
    let write = |target: &Path| {
        place(&files, folder, target, copy)?;
        fs::write(target.join("README.txt"), &text)
    };
    fill_folder(output, write).with_context(|| format!("cannot write {}", output.display()))?;
    Ok(text)
}

/// The files that the run of `finding` was converted from, since they hold the cause.
fn origins_of(finding: &Finding, inputs: &Inputs) -> Vec<PathBuf> {
    // A run lists only the anchor of an OTF2 archive, whose other parts have the same stem.
    let blamed = Path::new(finding.path.as_deref().unwrap_or_default());
    let is_blamed = |path: &Path| {
        let stem = shown_path(path).with_extension("");
        blamed.with_extension("") == stem || blamed.parent() == Some(&stem)
    };
    let mut runs = rocprof_oracle_runs::group(&inputs.run_files).runs;
    runs.retain(|run| is_blamed(run.name()) || run.files().into_iter().any(is_blamed));
    runs.iter().flat_map(|run| run.origin().map(Path::to_owned)).collect()
}

/// Leaves out all of `files`, then halves, quarters and so on, for as long as the rest `suffice`.
fn fewest(
    mut files: Vec<PathBuf>,
    deadline: Instant,
    suffice: impl Fn(&[PathBuf]) -> Result<bool>,
) -> Result<Vec<PathBuf>> {
    let mut length = files.len();
    while length > 0 {
        let mut start = 0;
        while start < files.len() && Instant::now() < deadline {
            let fewer = [&files[..start], files.get(start + length..).unwrap_or_default()].concat();
            match suffice(&fewer)? {
                true => files = fewer,
                false => start += length,
            }
        }
        length /= 2;
    }
    Ok(files)
}

/// Has `make` put each of `files` in `target` as it lies in `folder`, a database with its log.
fn place<T>(
    files: &[PathBuf],
    folder: &Path,
    target: &Path,
    make: impl Fn(&Path, &Path) -> io::Result<T>,
) -> io::Result<()> {
    let logs = files.iter().flat_map(|file| {
        ["wal", "journal"].map(|log| file.with_file_name(format!("{}-{log}", file_name(file))))
    });
    let parts: BTreeSet<_> = logs.filter(|log| log.is_file()).chain(files.to_vec()).collect();
    fs::create_dir_all(target)?;
    for part in parts {
        let placed = target.join(part.strip_prefix(folder).map_err(io::Error::other)?);
        fs::create_dir_all(placed.parent().unwrap_or(target))?;
        make(&part, &placed)?;
    }
    Ok(())
}
