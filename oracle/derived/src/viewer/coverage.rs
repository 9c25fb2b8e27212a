//! Which tables can be compared, given the files and the traces that there are.

use std::collections::BTreeSet;

use rocprof_oracle_findings::Finding;

use super::files::{Files, file_of};
use super::folder::{Index, Name};
use super::table::{Series, Table, WavePart};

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
        let series = [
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
            _ if !self.has_traces => false,
            Table::Wave(..) => self.has_waves,
            Table::Series(series, _) => self.series.contains(&series),
            Table::Architecture => index.is_some_and(|index| index.gfxip.is_some()),
            Table::Frequency => self.series.contains(&Series::Realtime),
        };
        is_comparable
            && !self.unreadable.contains(&file_of(table))
            && table.shader_engine().is_none_or(|engine| !self.untraced.contains(&engine))
    }

    /// Whether the folder has waves, but no place for records of this kind.
    pub(super) fn leaves_out(&self, series: Series) -> bool {
        self.has_waves && series != Series::Occupancy && !self.series.contains(&series)
    }

    /// The files that every folder with waves has, and this one lacks.
    pub(super) fn missing_files(&self) -> impl Iterator<Item = Finding> {
        let folder = &self.files.folder;
        [(Name::Index, "filenames"), (Name::Code, "code"), (Name::Occupancy, "occupancy")]
            .into_iter()
            .filter(|(name, _)| self.has_waves && !folder.files.contains_key(name))
            .map(|(_, stem)| folder.missing(&format!("{stem}.json"), "the viewer needs it"))
    }
}
