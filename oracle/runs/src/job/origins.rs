//! Finding the files that converted and merged files were made from.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use rocprof_oracle_formats::{Format, Name, read_events};

use super::file_set::{FileSet, closeness};

/// The sets that a set was made from.
#[derive(Debug, Default)]
pub(super) enum Origin {
    #[default]
    None,
    /// The union of these sets' databases.
    Databases(Vec<usize>),
    /// Every format of the set that this project's `convert` read.
    Set(usize),
}

impl Origin {
    pub(super) fn sets(&self) -> &[usize] {
        match self {
            Self::None => &[],
            Self::Databases(sets) => sets,
            Self::Set(set) => std::slice::from_ref(set),
        }
    }
}

/// The origin of each of `sets`.
pub(super) fn origins(sets: &[FileSet]) -> Vec<Origin> {
    let mut origins: Vec<_> = (0..sets.len()).map(|index| named_origin(index, sets)).collect();
    let claimed: BTreeSet<_> = origins.iter().flat_map(Origin::sets).copied().collect();
    for (index, origin) in origins.iter_mut().enumerate() {
        if let Origin::Databases(databases) = origin {
            add_neighbours(databases, sets, |other| other != index && !claimed.contains(&other));
        }
    }
    origins
}

fn named_origin(index: usize, sets: &[FileSet]) -> Origin {
    let set = &sets[index];
    let is_merged = set.database().is_some_and(|database| database.guids.len() > 1);
    let may_have_source = set.is_ours() && !sets.iter().all(FileSet::is_ours);
    if !(is_merged || set.is_converted() || may_have_source) {
        return Origin::None;
    }
    let mut others: Vec<_> = (0..sets.len()).filter(|other| *other != index).collect();
    others.sort_by_cached_key(|other| Reverse(closeness(&sets[*other].name, &set.name)));
    let databases = match set.database() {
        Some(merged) if is_merged => {
            others.retain(|other| sets[*other].guids().len() < merged.guids.len());
            databases_with(&merged.guids, &others, sets)
        }
        None if set.is_converted() => databases_of_converted(set, &others, sets),
        _ if may_have_source => {
            others.retain(|other| {
                let other = &sets[*other];
                !other.is_ours() && !other.is_converted() && other.pids().len() <= 1
            });
            let find = |test: fn(&FileSet, &FileSet) -> bool| {
                others.iter().copied().find(|other| test(&sets[*other], set))
            };
            let source =
                find(FileSet::is_same_execution).or_else(|| find(FileSet::covers_the_same_time));
            return source.map_or(Origin::None, Origin::Set);
        }
        _ => Vec::new(),
    };
    if databases.is_empty() { Origin::None } else { Origin::Databases(databases) }
}

/// The first of `candidates` that hold `guids`, with no process twice.
fn databases_with(guids: &BTreeSet<Name>, candidates: &[usize], sets: &[FileSet]) -> Vec<usize> {
    let mut covered = BTreeSet::new();
    let mut chosen = Vec::new();
    for &candidate in candidates {
        let Some(database) = sets[candidate].database() else { continue };
        if !database.guids.is_disjoint(guids) && database.guids.is_disjoint(&covered) {
            covered.extend(database.guids.iter().cloned());
            chosen.push(candidate);
        }
    }
    chosen
}

fn databases_of_converted(set: &FileSet, others: &[usize], sets: &[FileSet]) -> Vec<usize> {
    let databases = || others.iter().filter_map(|other| Some((*other, sets[*other].database()?)));
    let folders: BTreeSet<_> = databases().map(|(_, database)| database.folder()).collect();
    let (mut guids, mut ids) = (set.guids(), set.pids());
    // The start of a file names only its first process, whose neighbours are usually the rest.
    if folders.len() > 1 || (!folders.is_empty() && guids.is_empty()) {
        scan_for_processes(set, &mut guids, &mut ids);
    }
    if guids.is_empty() {
        let same_id = databases().filter(|(_, database)| !database.pids.is_disjoint(&ids));
        let is_near =
            |folder: &Path| set.files[0].folder().ancestors().take(2).any(|up| up == folder);
        for (other, database) in same_id {
            if is_near(database.folder()) || sets[other].was_running_during(set) {
                guids.extend(database.guids.iter().cloned());
            }
        }
    }
    databases_with(&guids, others, sets)
}

/// OTF2 has no process id, but a main thread has the id of its process.
fn scan_for_processes(set: &FileSet, guids: &mut BTreeSet<Name>, ids: &mut BTreeSet<u64>) {
    let has_csv = set.files.iter().any(|file| file.format == Format::Csv && !file.guids.is_empty());
    for file in set.files.iter().filter(|file| !has_csv || file.format == Format::Csv) {
        read_events(&file.path, file.format, |event| {
            guids.extend(event.guid.clone());
            ids.extend(event.pid.or(event.thread));
        });
    }
}

/// Adds the databases that lie beside `databases`: a conversion that read only the first of a
/// job's databases says nothing of the others.
fn add_neighbours(databases: &mut Vec<usize>, sets: &[FileSet], is_free: impl Fn(usize) -> bool) {
    let files: Vec<_> = databases.iter().filter_map(|index| sets[*index].database()).collect();
    let mut covered: BTreeSet<_> = files.iter().flat_map(|file| &file.guids).collect();
    for (index, set) in sets.iter().enumerate().filter(|(index, _)| is_free(*index)) {
        let Some(database) = set.database() else { continue };
        let is_concurrent = |file: &&super::InputFile| {
            let overlap = |a: &(u64, u64)| file.lifetimes.iter().any(|b| a.0 <= b.1 && b.0 <= a.1);
            file.folder() == database.folder() && database.lifetimes.iter().any(overlap)
        };
        if files.iter().any(is_concurrent) && database.guids.iter().all(|id| !covered.contains(id))
        {
            covered.extend(&database.guids);
            databases.push(index);
        }
    }
    databases.sort_unstable();
}
