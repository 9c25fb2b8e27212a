//! `results.json`. Its tables come before the records that fill them, so the records wait on disk.

mod object;
mod records;
mod strings;
pub(super) mod tables;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::run::Run;
use super::{FileSet, FormatWriter};
use crate::{Category, Event};
use object::{Object, SpooledArray};
use strings::Strings;

const STEM: &str = "results.json";

pub(super) struct JsonWriter {
    files: FileSet,
    strings: Strings,
    arrays: BTreeMap<Category, SpooledArray>,
    record: Vec<u8>,
}

impl JsonWriter {
    pub(super) fn new(files: FileSet, run: &Run) -> Self {
        let array = |category: &Category| (category.clone(), SpooledArray::new(&files.folder));
        let always = Category::rows().filter(|(_, row)| !row.is_later);
        let arrays = always.map(|(category, _)| array(category)).collect();
        Self { strings: Strings::new(&files, run), arrays, record: Vec::new(), files }
    }
}

impl FormatWriter for JsonWriter {
    fn event(&mut self, event: &Event, run: &Run) -> io::Result<()> {
        let record = self.strings.number(event, run)?;
        self.record.clear();
        Object::write(&mut self.record, |object| record.write(object));
        let array = self.arrays.entry(event.category.clone());
        array.or_insert_with(|| SpooledArray::new(&self.files.folder)).push_json(&self.record)
    }

    fn finish(mut self: Box<Self>, run: &Run) -> io::Result<Vec<String>> {
        let output = &mut BufWriter::new(File::create_new(self.files.path(STEM))?);
        output.write_all(br#"{"rocprofiler-sdk-tool":[{"#)?;
        tables::write_members(run, output)?;
        self.strings.write(output)?;
        if let Some(counters) = self.arrays.remove(&Category::CounterCollection) {
            counters.write_after(r#","callback_records":{"counter_collection":"#, output)?;
        }
        if let Some(streamed) = self.arrays.remove(&Category::SpmCounterCollection) {
            streamed.write_after(r#","spm_counter_collection":"#, output)?;
        }
        let mut before = r#"},"buffer_records":{"#;
        for (category, array) in self.arrays {
            let key = serde_json::to_string(category.as_str())?;
            array.write_after(&format!("{before}{key}:"), output)?;
            before = ",";
        }
        output.write_all(b"}}]}\n")?;
        output.flush()?;
        Ok(vec![STEM.into()])
    }
}
