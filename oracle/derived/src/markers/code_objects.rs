//! The funcmaps of a set of code objects, and which of them a wave uses.

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ReadCache, ReadRef};
use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use super::funcmap::Funcmap;
use crate::error::FileError;
use crate::rules;

const SECTION: &str = ".sqtt_funcmap";
const MAX_SECTION_BYTES: u64 = 256 << 20;

/// What is known of the kernel that a wave runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kernel {
    Named(String),
    InCodeObject(u64),
}

/// The marker tables of instrumented code objects.
#[derive(Debug, Default)]
pub struct Funcmaps {
    /// Each funcmap, with the id of its code object.
    maps: Vec<(Option<u64>, Funcmap)>,
    by_kernel: FxHashMap<Kernel, usize>,
    /// All funcmaps in one, for waves whose code object is not known.
    merged: Funcmap,
    /// The ids to which the code objects give different meanings.
    ambiguous_ids: FxHashSet<u32>,
    demangle: bool,
}

impl Funcmaps {
    /// Reads the `.sqtt_funcmap` of each file that has one. The findings name those that cannot
    /// be used. With `demangle`, later findings spell C++ names out.
    pub fn load(code_objects: &[PathBuf], demangle: bool) -> (Self, Vec<Finding>) {
        let mut all = Self { demangle, ..Self::default() };
        let mut findings = Vec::new();
        for path in code_objects {
            match read_section(path) {
                Ok(None) => {}
                Ok(Some(text)) => {
                    let mut faults = Examples::default();
                    let map = Funcmap::parse(&text, &mut faults);
                    all.add(code_object_id(path), map, &mut faults);
                    let finding = faults.finding_with_first(&rules::FUNCMAP, SECTION);
                    findings.extend(finding.map(|mut finding| {
                        finding.severity = Severity::Warning;
                        finding.in_file(path)
                    }));
                }
                Err(cause) => findings.push(FileError::new(path, cause).finding(&rules::FUNCMAP)),
            }
        }
        all.index();
        (all, findings)
    }

    /// The table of one code object, from the text of its section. Unusable rows are passed over.
    pub fn from_text(text: &str) -> Self {
        let map = Funcmap::parse(text, &mut Examples::default());
        let mut all = Self { maps: vec![(None, map)], ..Self::default() };
        all.index();
        all
    }

    /// Whether no code object is instrumented.
    pub fn is_empty(&self) -> bool {
        self.maps.is_empty()
    }

    fn add(&mut self, id: Option<u64>, map: Funcmap, faults: &mut Examples) {
        match self.maps.iter_mut().find(|(known, _)| id.is_some() && *known == id) {
            Some((_, earlier)) if *earlier == map => {}
            Some((_, earlier)) => {
                faults.add(|| "it replaces a different one with the same code object id".into());
                *earlier = map;
            }
            None => self.maps.push((id, map)),
        }
    }

    fn index(&mut self) {
        for (index, (id, map)) in self.maps.iter().enumerate() {
            let names = map.kernels.iter().cloned().map(Kernel::Named);
            self.by_kernel.extend(names.chain(id.map(Kernel::InCodeObject)).map(|k| (k, index)));
            self.merged.merge(map);
        }
        for (_, map) in &self.maps {
            let differs = |id: &&u32| {
                map.markers.get(id) != self.merged.markers.get(id)
                    || map.sources.get(id) != self.merged.sources.get(id)
                    || map.lanes.is_some() && map.lanes != self.merged.lanes
            };
            self.ambiguous_ids.extend(map.markers.keys().filter(differs));
        }
    }

    /// The map of the code object that holds `kernel`, or else all maps merged.
    pub(super) fn of(&self, kernel: Option<&Kernel>) -> &Funcmap {
        let index = kernel.and_then(|kernel| self.by_kernel.get(kernel));
        index.map_or(&self.merged, |&index| &self.maps[index].1)
    }

    /// Whether reading `id` through `map` could give another code object's meaning.
    pub(super) fn is_ambiguous(&self, map: &Funcmap, id: u32) -> bool {
        std::ptr::eq(map, &self.merged) && self.ambiguous_ids.contains(&id)
    }

    /// A marker's name for messages.
    pub(super) fn shown(&self, name: &str) -> String {
        let symbol = self.demangle.then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
        let demangled = symbol.filter(|_| name.starts_with("_Z")).and_then(|s| s.demangle().ok());
        demangled.unwrap_or_else(|| name.to_owned())
    }
}

/// Whether rocprofv3 would give a code object this name.
pub(super) fn is_code_object(path: &Path) -> bool {
    file_name(path).contains("code_object_id")
        && path.extension().is_some_and(|end| end == "out" || end == "co" || end == "hsaco")
}

fn code_object_id(path: &Path) -> Option<u64> {
    let name = file_name(path);
    let (_, rest) = name.split_once("code_object_id_")?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Reads the headers and the one section, since a code object can be hundreds of megabytes.
fn read_section(path: &Path) -> Result<Option<String>, Box<dyn Error>> {
    let cache = ReadCache::new(File::open(path)?);
    let elf = object::File::parse(&cache).map_err(|error| format!("not an ELF file: {error}"))?;
    let Some((offset, size)) = elf.section_by_name(SECTION).and_then(|s| s.file_range()) else {
        return Ok(None);
    };
    if size > MAX_SECTION_BYTES {
        return Err(format!("{SECTION} is over the limit of {MAX_SECTION_BYTES} bytes").into());
    }
    let bytes = (&cache).read_bytes_at(offset, size).map_err(|()| format!("{SECTION} is cut"))?;
    Ok(Some(rocprof_oracle_files::text(bytes)))
}
