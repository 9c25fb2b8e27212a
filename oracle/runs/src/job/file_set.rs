//! The files that one process, or one conversion, wrote together.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocprof_oracle_formats::{Format, Name, Writer, read_events};

use super::file::InputFile;

#[derive(Debug)]
pub(super) struct FileSet {
    pub(super) name: PathBuf,
    pub(super) files: Vec<InputFile>,
    first_times: OnceCell<BTreeSet<u64>>,
    span: OnceCell<Option<(u64, u64)>>,
}

impl FileSet {
    fn new(name: PathBuf) -> Self {
        Self { name, files: Vec::new(), first_times: OnceCell::new(), span: OnceCell::new() }
    }

    pub(super) fn pids(&self) -> BTreeSet<u64> {
        self.files.iter().flat_map(|file| file.pids.iter().copied()).collect()
    }

    pub(super) fn guids(&self) -> BTreeSet<Name> {
        self.files.iter().flat_map(|file| file.guids.iter().cloned()).collect()
    }

    pub(super) fn database(&self) -> Option<&InputFile> {
        self.files.iter().find(|file| file.format == Format::Rocpd)
    }

    fn has_writer(&self, writers: &[Writer]) -> bool {
        self.files.iter().any(|file| file.writer.is_some_and(|writer| writers.contains(&writer)))
    }

    pub(super) fn is_converted(&self) -> bool {
        self.has_writer(&[Writer::ConvertedCpp, Writer::ConvertedPython])
    }

    pub(super) fn is_ours(&self) -> bool {
        self.has_writer(&[Writer::Oracle])
    }

    fn prefix(&self) -> Option<&str> {
        self.files.iter().find_map(|file| file.prefix.as_deref())
    }

    fn has_room_for(&self, file: &InputFile) -> bool {
        !self.files.iter().any(|held| held.competes_with(file))
    }

    fn shares_a_format_with(&self, other: &Self) -> bool {
        self.files.iter().any(|file| other.files.iter().any(|held| held.format == file.format))
    }

    /// `None` if this set or `pids` names no process.
    fn shares_a_pid_with(&self, pids: &BTreeSet<u64>) -> Option<bool> {
        let own = self.pids();
        (!own.is_empty() && !pids.is_empty()).then(|| !own.is_disjoint(pids))
    }

    fn first_times(&self) -> &BTreeSet<u64> {
        self.first_times
            .get_or_init(|| self.files.iter().filter_map(InputFile::first_time).collect())
    }

    pub(super) fn was_running_during(&self, other: &Self) -> bool {
        let mut lifetimes = self.files.iter().flat_map(|file| &file.lifetimes);
        lifetimes
            .any(|(from, to)| other.first_times().iter().any(|time| (from..=to).contains(&time)))
    }

    fn is_named_like(&self, other: &Self) -> bool {
        self.shares_a_pid_with(&other.pids()).unwrap_or(self.prefix() == other.prefix())
    }

    /// The first and last start of any record.
    fn span(&self) -> Option<(u64, u64)> {
        *self.span.get_or_init(|| {
            let mut span = None;
            for file in &self.files {
                read_events(&file.path, file.format, |event| {
                    let Some(start) = event.start else { return };
                    let (first, last) = span.unwrap_or((start, start));
                    span = Some((start.min(first), start.max(last)));
                });
            }
            span
        })
    }

    /// Like [`is_same_execution`](Self::is_same_execution), for files that give no lifetime and
    /// begin with different records. This reads both sets to their ends.
    pub(super) fn covers_the_same_time(&self, other: &Self) -> bool {
        self.is_named_like(other)
            && self.span().zip(other.span()).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
    }

    /// Ids alone prove nothing, since every container hands out the same ones.
    pub(super) fn is_same_execution(&self, other: &Self) -> bool {
        self.is_named_like(other)
            && (!self.first_times().is_disjoint(other.first_times())
                || self.was_running_during(other)
                || other.was_running_during(self))
    }
}

/// How many leading components two paths share.
pub(super) fn closeness(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(a, b)| a == b).count()
}

/// Sorts files into sets: by folder and prefix, and by content where names do not tell.
pub(super) fn file_sets(files: Vec<InputFile>) -> Vec<FileSet> {
    let mut folders = BTreeMap::<PathBuf, Vec<InputFile>>::new();
    for file in files {
        folders.entry(file.folder().to_owned()).or_default().push(file);
    }
    let sets = folders.into_iter().flat_map(|(folder, files)| sets_in_folder(&folder, files));
    join_separated_formats(sets.collect())
}

fn sets_in_folder(folder: &Path, mut files: Vec<InputFile>) -> Vec<FileSet> {
    // Files with no prefix and no process id are placed last.
    files
        .sort_by_key(|file| (file.prefix.is_none(), file.prefix.is_none() && file.pids.is_empty()));
    let mut sets = Vec::<FileSet>::new();
    for file in files {
        let index = home_of(&file, &sets).unwrap_or_else(|| {
            let name = match file.prefix.as_deref() {
                Some("") => folder.to_owned(),
                Some(prefix) => folder.join(prefix),
                None => file.path.clone(),
            };
            let is_taken = sets.iter().any(|set| set.name == name);
            let is_unfit = is_taken || name.as_os_str().is_empty();
            sets.push(FileSet::new(if is_unfit { file.path.clone() } else { name }));
            sets.len() - 1
        });
        sets[index].files.push(file);
    }
    sets
}

fn home_of(file: &InputFile, sets: &[FileSet]) -> Option<usize> {
    if file.prefix.is_some() {
        return sets
            .iter()
            .position(|set| set.prefix() == file.prefix.as_deref() && set.has_room_for(file));
    }
    let open = || sets.iter().enumerate().filter(|(_, set)| set.has_room_for(file));
    // A merged database holds the processes of several sets, and belongs to none of them.
    let is_merged = file.format == Format::Rocpd && file.pids.len() > 1;
    let same_process = open().find(|(_, set)| {
        set.shares_a_pid_with(&file.pids) == Some(true) && (!is_merged || set.is_converted())
    });
    let stem = |file: &InputFile| file.path.file_prefix().map(ToOwned::to_owned);
    let same_stem =
        || open().find(|(_, set)| set.files.iter().any(|held| stem(held) == stem(file)));
    let only_set =
        || open().find(|(_, set)| sets.len() == 1 && set.shares_a_pid_with(&file.pids).is_none());
    same_process.or_else(same_stem).or_else(only_set).map(|(index, _)| index)
}

/// Joins the formats of one execution that were put in different folders or given different names.
fn join_separated_formats(sets: Vec<FileSet>) -> Vec<FileSet> {
    let is_plain = |set: &FileSet| !set.is_converted() && set.pids().len() <= 1;
    let mut joined = Vec::<FileSet>::new();
    for set in sets {
        let fits = |other: &FileSet| {
            !other.shares_a_format_with(&set)
                // What our `convert` made is no sibling of its source.
                && other.is_ours() == set.is_ours()
                && is_plain(other)
                && is_plain(&set)
                && super::counter_pass(&other.name) == super::counter_pass(&set.name)
                && other.is_same_execution(&set)
        };
        let home = joined.iter_mut().filter(|other| fits(other));
        match home.max_by_key(|other| closeness(&other.name, &set.name)) {
            Some(home) => home.files.extend(set.files),
            None => joined.push(set),
        }
    }
    joined
}
