//! `filenames.json`, which lists the files of waves and of batches of records.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde_json::Value;

use super::json_file::JsonFile;
use crate::export::code::CaptureCode;
use crate::viewer::model::wave::WaveName;
use crate::viewer::model::{VERSION, family};

/// By shader engine: each file's name, with the first and the last time in it.
pub(super) type BatchFiles = BTreeMap<u32, Vec<(String, i64, i64)>>;
type ListedWave = (WaveName, i64, i64);

#[derive(Default)]
pub(super) struct Index {
    pub(super) waves: Vec<ListedWave>,
    pub(super) shaderdata: BatchFiles,
    pub(super) other_simd: BatchFiles,
}

impl Index {
    pub(super) fn write(
        mut self,
        path: &Path,
        code: &CaptureCode,
        version: &str,
    ) -> io::Result<()> {
        let mut file = JsonFile::create(path)?;
        file.insert("counter_names", &code.names.counters)?;
        file.insert("gfxip", &code.gfxip)?;
        file.insert("gfxv", family(code.gfxip))?;
        file.insert("global_begin_time", &0)?;
        for (key, files) in
            [("other_simd_filenames", self.other_simd), ("shaderdata_filenames", self.shaderdata)]
        {
            if !files.is_empty() || version != VERSION {
                file.insert(key, &files)?;
            }
        }
        file.insert("version", version)?;
        self.waves.sort_unstable();
        match &self.waves[..] {
            [] => file.insert("wave_filenames", &Value::Null)?,
            waves => file.insert_object("wave_filenames", |file| write_tree(file, waves, 0))?,
        }
        file.finish()
    }
}

/// Nests `waves` by their keys from the one at `depth`.
fn write_tree(file: &mut JsonFile, waves: &[ListedWave], depth: usize) -> io::Result<()> {
    for group in waves.chunk_by(|a, b| a.0.keys()[depth] == b.0.keys()[depth]) {
        let (name, begin, end) = group[0];
        let key = name.keys()[depth].to_string();
        if depth + 1 == name.keys().len() {
            file.insert(&key, &(name.to_string(), begin, end))?;
        } else {
            file.insert_object(&key, |file| write_tree(file, group, depth + 1))?;
        }
    }
    Ok(())
}
