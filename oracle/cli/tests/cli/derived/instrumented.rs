//! The output of an instrumented program: code objects with funcmaps, and shaderdata.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

pub(super) const FOLDER: &str = "ui_output_agent_9_dispatch_3";

/// Writes an ELF file that has only the section `.sqtt_funcmap`.
pub(super) fn write_code_object(folder: &Path, id: u32, funcmap: &str) {
    const NAMES: &[u8] = b"\0.shstrtab\0.sqtt_funcmap\0";
    let start = 64 * 4;
    let mut elf = b"\x7fELF\x02\x01\x01\x40\0\0\0\0\0\0\0\0".to_vec();
    let mut put = |fields: &[(usize, usize)]| {
        fields.iter().for_each(|&(value, width)| elf.extend(&value.to_le_bytes()[..width]));
    };
    put(&[(3, 2), (224, 2), (1, 4), (0, 8), (0, 8), (64, 8), (0, 4)]);
    put(&[(64, 2), (56, 2), (0, 2), (64, 2), (3, 2), (1, 2)]);
    let sections =
        [[0; 4], [1, 3, start, NAMES.len()], [11, 1, start + NAMES.len(), funcmap.len() + 1]];
    for [name, kind, offset, size] in sections {
        put(&[
            (name, 4),
            (kind, 4),
            (0, 8),
            (0, 8),
            (offset, 8),
            (size, 8),
            (0, 8),
            (1, 8),
            (0, 8),
        ]);
    }
    elf.extend([NAMES, funcmap.as_bytes(), b"\0"].concat());
    fs::write(folder.join(format!("70_gfx_code_object_id_{id}.out")), elf).unwrap();
}

/// Writes a file of the viewer folder.
pub(super) fn write_json(folder: &Path, name: &str, contents: &Value) {
    fs::create_dir_all(folder.join(FOLDER)).unwrap();
    fs::write(folder.join(FOLDER).join(name), contents.to_string()).unwrap();
}

/// A folder with one code object, in which one wave wrote `words`, a cycle apart from time 100.
pub(super) fn one_wave(funcmap: &str, words: &[u32]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_code_object(folder.path(), 1, funcmap);
    let records: Value = (100..).zip(words).map(|(t, word)| json!([t, word, 2, 1, 3, 0])).collect();
    write_json(folder.path(), "shaderdata_0_0.json", &json!({ "records": records }));
    folder
}

/// The header of marker `id`, EXEC, and `data`.
pub(super) fn block(id: u32, exec: u64, data: impl IntoIterator<Item = u32>) -> Vec<u32> {
    [id << 2, exec as u32, (exec >> 32) as u32].into_iter().chain(data).collect()
}

/// The two halves of each address.
pub(super) fn halves(addresses: impl IntoIterator<Item = u64>) -> impl Iterator<Item = u32> {
    addresses.into_iter().flat_map(|address| [address as u32, (address >> 32) as u32])
}
