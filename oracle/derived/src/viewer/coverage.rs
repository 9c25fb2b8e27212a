//! Which tables can be compared, given the files and the traces that there are.

use std::collections::BTreeSet;

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding};

use super::files::{Files, file_of};
use super::folder::{Index, Name};
use super::model::records::Series;
use super::model::{VERSION, statistics_name};
use super::table::{Table, WavePart};
use crate::rules;

pub(super) struct Coverage<'a> {
    files: &'a Files,
    has_traces: bool,
    /// Whether the folder shows waves. A folder may also hold just the shaderdata.
    has_waves: bool,
    /// The kinds of record that the writer is known to write.
    series: Vec<Series>,
    /// The files that could not be read, as by [`file_of`].
    pub(super) unreadable: BTreeSet<Table>,
    /// Shader engines that the files show and that have no trace.
    pub(super) untraced: BTreeSet<u32>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(files: &'a Files, has_traces: bool) -> Self {
        let folder = &files.folder;
        let index = |test: fn(&Index) -> bool| folder.index.as_ref().is_some_and(test);
        let has_waves = folder.has(|name| matches!(name, Name::Code | Name::Wave(_)))
            || index(|index| index.waves().next().is_some());
        let has_events = files.occupancy.as_ref().is_some_and(|file| file.has_events);
        let series = [
            (Series::Events, has_events),
            (Series::Dispatches, has_events),
            (Series::Occupancy, files.occupancy.is_some()),
            (Series::Realtime, folder.has(|name| *name == Name::Realtime)),
            (Series::Perf, folder.has(|name| matches!(name, Name::Perf(_)))),
            (Series::Perf, index(|i| i.counter_names.as_ref().is_some_and(|n| !n.is_empty()))),
            (Series::ShaderData, folder.has(|name| matches!(name, Name::ShaderData(..)))),
            (Series::ShaderData, index(|index| index.shaderdata_filenames.is_some())),
            (Series::OtherSimd, folder.has(|name| matches!(name, Name::OtherSimd(..)))),
            (Series::OtherSimd, index(|index| index.other_simd_filenames.is_some())),
        ];
        let series = series.into_iter().filter_map(|(kind, known)| known.then_some(kind)).collect();
        let (unreadable, untraced) = Default::default();
        Self { files, has_traces, has_waves, series, unreadable, untraced }
    }

    pub(super) fn includes(&self, table: Table) -> bool {
        let index = self.files.folder.index.as_ref();
        let is_comparable = match table {
            Table::Wave(name, WavePart::Listing) => {
                let is_readable = !self.unreadable.contains(&Table::Wave(name, WavePart::Head));
                self.has_waves && index.is_some() && is_readable
            }
            Table::Code | Table::Statistics if self.has_traces => self.untraced.is_empty(),
            Table::Code | Table::Statistics => {
                self.files.code.is_some() && self.unreadable.is_empty()
            }
            Table::WaveStates(..) => self.includes_wave_states(),
            _ if !self.has_traces => false,
            Table::Launches(_) => self.series.contains(&Series::Occupancy),
            Table::Wave(..) => self.has_waves,
            Table::Series(series, _) => self.series.contains(&series),
            Table::Architecture => {
                self.files.folder.has_known_keys() || index.is_some_and(|it| it.gfxip.is_some())
            }
            Table::Frequency => self.series.contains(&Series::Realtime),
        };
        is_comparable
            && !self.unreadable.contains(&file_of(table))
            && table.shader_engine().is_none_or(|engine| !self.untraced.contains(&engine))
    }

    /// Wave states are summed over all waves, so none of those may be unknown.
    pub(super) fn includes_wave_states(&self) -> bool {
        let is_wave = |table: &Table| matches!(table, Table::Wave(..));
        self.files.folder.has(|name| matches!(name, Name::WaveStates(_)))
            && self.untraced.is_empty()
            && (self.has_traces || self.has_waves && !self.unreadable.iter().any(is_wave))
    }

    /// Whether the folder has waves, but no place for records of this kind.
    pub(super) fn leaves_out(&self, series: Series) -> bool {
        // No release before 0.2 gives events, so their absence says nothing of the writer.
        let is_optional = matches!(series, Series::Occupancy | Series::Events | Series::Dispatches);
        self.has_waves && !is_optional && !self.series.contains(&series)
    }

    /// The files that every folder with waves has, and this one lacks.
    pub(super) fn missing_files(&self) -> impl Iterator<Item = Finding> {
        let folder = &self.files.folder;
        [Name::Index, Name::Code, Name::Occupancy]
            .into_iter()
            .filter(|name| self.has_waves && !folder.files.contains_key(name))
            .map(|name| folder.missing(&name.to_string(), "the viewer needs it"))
    }

    /// The files that rocprofv3 writes with every such folder, though the viewer opens without them.
    /// A folder without its traces is known to be a part of a capture.
    pub(super) fn missing_companions(&self) -> Option<Finding> {
        let Files { folder, code, .. } = self.files;
        let is_current = code.as_ref().is_some_and(|code| code.is_current);
        if !self.has_traces || !is_current || folder.version() != Some(VERSION) {
            return None;
        }
        let statistics = statistics_name(&file_name(&folder.path));
        let lacks_statistics = self.files.statistics_paths.is_empty()
            && !folder.path.with_file_name(&statistics).exists();
        let lacks_states = folder.has(|name| matches!(name, Name::Wave(_)))
            && !folder.has(|name| matches!(name, Name::WaveStates(_)));
        let missing = [(lacks_statistics, statistics), (lacks_states, "wstates*.json".into())];
        let missing: Examples = missing.into_iter().filter(|it| it.0).map(|it| it.1).collect();
        let what = "a file that rocprofv3 writes with this folder is missing";
        Some(missing.finding_with_first(&rules::INCOMPLETE, what)?.in_file(&folder.path))
    }
}
