//! Saved listings: recognising them by content, and reading them.

mod csv;
mod json;
mod text;

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use self::csv::Table;
use crate::{Catalog, Error};

/// Eight MI300 GPUs list about 3 MB.
const MAX_LISTING_BYTES: u64 = 64 << 20;
const RECOGNISED_WITHIN_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Text,
    Csv(Table),
    Json,
}

impl Layout {
    fn of(text: &str) -> Option<Self> {
        if json::recognises(text) {
            Some(Self::Json)
        } else if let Some(table) = csv::recognise(text) {
            Some(Self::Csv(table))
        } else {
            text::recognises(&without_colours(text)).then_some(Self::Text)
        }
    }

    fn of_file(path: &Path) -> Option<Self> {
        let mut head = Vec::new();
        let input = rocprof_oracle_files::open(path).ok()?;
        // A cut gzip stream still says what it was.
        input.take(RECOGNISED_WITHIN_BYTES as u64).read_to_end(&mut head).ok();
        Self::of(&decode(&head))
    }
}

/// Whether `path` holds a saved listing: `rocprofv3-avail`'s text, one of its CSV files, or the
/// JSON of [`Catalog::to_json`].
pub fn is_listing(path: &Path) -> bool {
    Layout::of_file(path).is_some()
}

/// Groups listing files by catalog: the CSV files of one prefix belong together.
pub fn group_listings(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Vec<PathBuf>> {
    let mut groups = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for path in paths {
        groups.entry(group_key(&path)).or_default().push(path);
    }
    groups.values_mut().for_each(|group| group.sort());
    groups.into_values().collect()
}

fn group_key(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let around = |table: &Table| name.split_once(table.stem());
    match Table::ALL.iter().find_map(around) {
        Some((prefix, suffix)) if suffix.starts_with(".csv") => {
            path.with_file_name(format!("{prefix}*{suffix}"))
        }
        _ => path.to_owned(),
    }
}

impl Catalog {
    /// Reads one listing from memory. The error gives the line and the cause.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let mut catalog = Self::default();
        catalog.add(bytes)?;
        Ok(catalog)
    }

    /// Reads the files of one catalog: listings, or the counters that a run's JSON or rocpd file
    /// defines.
    pub fn read(files: &[PathBuf]) -> Result<Self, Error> {
        let mut catalog = Self::default();
        let mut tables = Vec::new();
        for path in files {
            fs::metadata(path).map_err(|error| Error::new(path, error))?;
            match Layout::of_file(path) {
                Some(Layout::Csv(table)) => tables.push(table),
                Some(_) => {}
                None => return crate::run::catalog_of(path),
            }
            let bytes = rocprof_oracle_files::read_limited(path, MAX_LISTING_BYTES);
            let bytes = bytes.map_err(|error| Error::new(path, error))?;
            catalog.add(&bytes).map_err(|cause| Error::new(path, cause))?;
        }
        if tables.contains(&Table::Basic) && tables.contains(&Table::Derived) {
            // An agent without counters has rows in the sampling table alone.
            catalog.agents.iter_mut().for_each(|agent| _ = agent.counters.get_or_insert_default());
        } else if !tables.is_empty() {
            catalog.partial = true;
        }
        Ok(catalog)
    }

    /// Reads the catalog at `path`: a file, with the other CSV files of its prefix, or a folder
    /// that holds one catalog.
    pub fn open(path: &Path) -> Result<Self, Error> {
        if !path.is_dir() {
            return Self::read(&with_siblings(path));
        }
        let files = files_in(path).map_err(|error| Error::new(path, error))?;
        match group_listings(files.into_iter().filter(|file| is_listing(file))).as_slice() {
            [group] => Self::read(group),
            all => Err(Error::new(path, format!("holds {} catalogs, and not one", all.len()))),
        }
    }

    fn add(&mut self, bytes: &[u8]) -> Result<(), String> {
        let text = decode(bytes);
        match Layout::of(&text[..text.floor_char_boundary(RECOGNISED_WITHIN_BYTES)]) {
            Some(Layout::Text) => text::read(&without_colours(&text), self),
            Some(Layout::Csv(_)) => csv::read(&text, self),
            Some(Layout::Json) => json::read(&text, self),
            None => Err("not a listing of counters".to_owned()),
        }
    }
}

fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    paths.filter(|path| path.as_ref().map_or(true, |path| path.is_file())).collect()
}

fn with_siblings(path: &Path) -> Vec<PathBuf> {
    let path_with_folder = Path::new(".").join(path);
    let key = group_key(&path_with_folder);
    let beside = path_with_folder.parent().and_then(|folder| files_in(folder).ok());
    let mut files = beside.unwrap_or_default();
    files.retain(|file| group_key(file) == key);
    files.sort();
    if files.len() > 1 && path.exists() { files } else { vec![path.to_owned()] }
}

/// Text as editors save it: UTF-8 or UTF-16, with any line ends.
fn decode(bytes: &[u8]) -> String {
    rocprof_oracle_files::text(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// What a terminal showed. Line by line, so that an unfinished sequence costs only one.
fn without_colours(text: &str) -> String {
    // Stripping also drops NULs, by which a binary file is told from a listing.
    let plain = |line: &str| match line.contains('\x1b') && !line.contains('\0') {
        true => anstream::adapter::strip_str(line).to_string(),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(plain).collect()
}

fn number(what: &str, text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| {
        let rounded = text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok();
        let hint = if rounded { "; a spreadsheet may have rounded it" } else { "" };
        format!("the {what} `{text}` is not a whole number{hint}")
    })
}
