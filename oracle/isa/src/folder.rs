//! The files that lie beside traces. A folder is listed once, however many traces it holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocprof_oracle_files::{entries, file_name};

use crate::TraceName;
use crate::code_table::CsvHeader;
use crate::elf::Header;

const CODE_OBJECT_EXTENSIONS: [&str; 4] = [".out", ".co", ".hsaco", ".elf"];
const DISPATCH_STATISTICS: &str = "stats_ui_output_agent_";
const DISPATCH_VIEWER: &str = "ui_output_agent_";

/// Paths by their file names.
type Named = BTreeMap<String, PathBuf>;

/// The entries of a folder that go with traces.
#[derive(Debug, Default)]
pub(crate) struct Folder {
    code_objects: Named,
    statistics: Named,
    json_lines: Named,
    /// The `ui_output*` folders whose names give an agent and a dispatch.
    dispatch_viewers: Named,
    other_viewers: Named,
}

impl Folder {
    pub(crate) fn read(path: &Path) -> Self {
        let mut folder = Self::default();
        for path in entries(path) {
            let name = file_name(&path);
            if let Some(kind) = folder.kind_of(name.strip_suffix(".gz").unwrap_or(&name), &path) {
                kind.insert(name, path);
            }
        }
        folder
    }

    fn kind_of(&mut self, name: &str, path: &Path) -> Option<&mut Named> {
        if name.starts_with("ui_output") && path.is_dir() {
            let is_of_a_dispatch = name.starts_with(DISPATCH_VIEWER);
            Some(if is_of_a_dispatch {
                &mut self.dispatch_viewers
            } else {
                &mut self.other_viewers
            })
        } else if name.starts_with("._") || !path.is_file() {
            None
        } else if CODE_OBJECT_EXTENSIONS.iter().any(|extension| name.ends_with(extension)) {
            let header = || rocprof_oracle_files::open(path).and_then(Header::read);
            (is_saved_code_object(path) || header().is_ok_and(|header| header.is_gpu_code()))
                .then_some(&mut self.code_objects)
        } else if name.ends_with(".csv") {
            CsvHeader::of(path).is_some_and(|it| it.has_texts()).then_some(&mut self.statistics)
        } else {
            name.ends_with(".jsonl").then_some(&mut self.json_lines)
        }
    }

    /// Those of the first of `folders` that has any. Ids start afresh in each process, and
    /// processes may share a folder.
    pub(crate) fn code_objects_of(trace: &Path, folders: &[Arc<Self>; 2]) -> Vec<PathBuf> {
        let prefix = TraceName::of(trace).process.map(|process| format!("{process}_gfx"));
        let mut found = folders.each_ref().map(|folder| {
            let own = prefix.iter().flat_map(|prefix| starting(&folder.code_objects, prefix));
            let own: Vec<_> = own.cloned().collect();
            if own.is_empty() { folder.code_objects.values().cloned().collect() } else { own }
        });
        // Beside rocprofv3's own objects, an `.elf` is a leftover of the build.
        if found.iter().flatten().any(|path| is_saved_code_object(path)) {
            let is_kept =
                |path: &PathBuf| is_saved_code_object(path) || !file_name(path).contains(".elf");
            found.iter_mut().for_each(|paths| paths.retain(is_kept));
        }
        found.into_iter().find(|paths| !paths.is_empty()).unwrap_or_default()
    }

    pub(crate) fn json_lines(&self, prefix: &str) -> Vec<PathBuf> {
        starting(&self.json_lines, prefix).cloned().collect()
    }
}

fn starting<'a>(paths: &'a Named, prefix: &'a str) -> impl Iterator<Item = &'a PathBuf> {
    let rest = paths.range(prefix.to_owned()..);
    rest.take_while(move |(name, _)| name.starts_with(prefix)).map(|(_, path)| path)
}

/// Whether it is named as rocprofv3 names the code objects that it saves.
pub(crate) fn is_saved_code_object(path: &Path) -> bool {
    file_name(path).contains("code_object_id_")
}

/// The `ui_output*` folder that rocprofv3 wrote for this trace, in one of `folders`.
pub(crate) fn viewer_folder(trace: &Path, folders: &[Arc<Folder>; 2]) -> Option<PathBuf> {
    let TraceName { agent, dispatch, .. } = TraceName::of(trace);
    let own = (agent.zip(dispatch))
        .map(|(agent, dispatch)| format!("{DISPATCH_VIEWER}{agent}_dispatch_{dispatch}"));
    let named = folders.iter().find_map(|folder| folder.dispatch_viewers.get(own.as_ref()?));
    let only_one_in = |folder: &'_ Arc<Folder>| {
        let of_dispatches = own.is_none().then_some(&folder.dispatch_viewers).into_iter().flatten();
        let mut candidates: Vec<_> = folder.other_viewers.iter().chain(of_dispatches).collect();
        let number = |name: &str| {
            name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
        };
        if candidates.len() > 1 {
            candidates.retain(|(name, _)| dispatch.is_some() && number(name) == dispatch);
        }
        <[_; 1]>::try_from(candidates).ok().map(|[(_, only)]| only.clone())
    };
    named.cloned().or_else(|| folders.iter().find_map(only_one_in))
}

/// The CSV that rocprofv3 named for the trace's dispatch, or else the only one in its folder.
pub(crate) fn statistics_of(trace: &Path, folders: &[Arc<Folder>; 2]) -> Option<PathBuf> {
    let TraceName { agent, dispatch, .. } = TraceName::of(trace);
    let own = (agent.zip(dispatch))
        .map(|(agent, dispatch)| format!("{DISPATCH_STATISTICS}{agent}_dispatch_{dispatch}."));
    let named = folders.iter().find_map(|it| starting(&it.statistics, own.as_ref()?).next());
    let statistics = &folders[0].statistics;
    let only = statistics.first_key_value().filter(|(name, _)| {
        statistics.len() == 1 && (own.is_none() || !name.starts_with(DISPATCH_STATISTICS))
    });
    named.or(only.map(|(_, path)| path)).cloned()
}

/// The folder of `file` and the one above, spelled as `file` is where that is possible.
pub(crate) fn folder_and_parent(file: &Path) -> [PathBuf; 2] {
    let folder = file.parent().unwrap_or(file);
    let parent = match (folder.file_name(), folder.parent()) {
        (Some(_), Some(parent)) => parent.to_owned(),
        _ => folder.join(".."),
    };
    [folder.to_owned(), parent]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_viewer_folder_of_another_dispatch_is_not_taken() {
        let root = tempfile::tempdir().unwrap();
        let own = root.path().join("ui_output_agent_42_dispatch_3");
        std::fs::create_dir_all(&own).unwrap();
        let folder_of = |name: &str| {
            let trace = root.path().join("host").join(name);
            viewer_folder(&trace, &folder_and_parent(&trace).map(|it| Folder::read(&it).into()))
        };
        assert_eq!(folder_of("7_42_shader_engine_0_3.att"), Some(own.clone()));
        assert_eq!(folder_of("7_42_shader_engine_0_4.att"), None);
        assert_eq!(folder_of("renamed.att"), Some(own));
    }
}
