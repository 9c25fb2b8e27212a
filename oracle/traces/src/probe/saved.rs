//! A library's behaviours in a file, which `--profile` and `golden` read.
//!
//! The file starts with a JSON object, the [`SavedProbe`]. The library's answers may follow, each as
//! a line that names the trace and then the lines of `decode`. They are for people, and never read.

use std::io::{self, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use rocprof_oracle_files::{utf8_reader, write_atomically};
use rocprof_oracle_records::{Records, jsonl};
use rocprof_oracle_sqtt::{Behaviours, Profile, Setting};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Probed;
use crate::Identity;

const VERSION: u64 = 1;
const RECORD: &str = "probe";
const MAX_HEADER_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    record: String,
    version: u64,
    /// Without its path, so that the file is the same wherever it is made.
    decoder: Identity,
    /// Every switch that matters, so that a later correction of a profile leaves the meaning alone.
    switches: Vec<String>,
}

/// What the probes found in a library.
#[derive(Clone, Debug)]
pub struct SavedProbe {
    decoder: Identity,
    behaviours: Behaviours,
    settings: Vec<Setting>,
}

impl SavedProbe {
    pub(crate) fn new(decoder: &Identity, behaviours: Behaviours) -> Self {
        let decoder = Identity { path: None, ..decoder.clone() };
        Self { decoder, behaviours, settings: behaviours.all_settings() }
    }

    /// Reads a file that `probe` or `golden update` wrote.
    pub fn read(path: &Path) -> io::Result<Self> {
        let input = utf8_reader(rocprof_oracle_files::open(path)?).take(MAX_HEADER_BYTES);
        let mut values = serde_json::Deserializer::from_reader(input).into_iter::<Value>();
        let foreign = "not a file of `probe --save`";
        let value = values.next().transpose();
        let value = value.map_err(|error| io::Error::other(format!("{foreign}: {error}")))?;
        let value = value.filter(|value| value["record"] == RECORD);
        let value = value.ok_or_else(|| io::Error::other(foreign))?;
        if value["version"] != VERSION {
            let found = &value["version"];
            return Err(io::Error::other(format!(
                "version {found} needs a newer rocprof-oracle; this one reads {VERSION}"
            )));
        }
        let Header { decoder, switches, .. } = serde_json::from_value(value)?;
        let release: Profile = decoder.profile.parse().map_err(io::Error::other)?;
        let settings: Result<Vec<Setting>, _> = switches.iter().map(|it| it.parse()).collect();
        let settings = settings.map_err(io::Error::other)?;
        let behaviours = settings.iter().fold(release.into(), Behaviours::with_setting);
        Ok(Self { decoder, behaviours, settings })
    }

    /// The switches with which the Rust decoder gives that library's records.
    pub fn behaviours(&self) -> Behaviours {
        self.behaviours
    }

    /// The settings in which `other` differs, among the switches that this knows.
    pub fn differences_of(&self, other: &Self) -> Vec<Setting> {
        let mut differences = other.behaviours.differences(self.behaviours);
        differences.retain(|found| self.settings.iter().any(|it| it.switch == found.switch));
        differences
    }

    /// Writes the behaviours alone, a switch to a line.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        write_atomically(path, serde_json::to_string_pretty(&self.header())? + "\n")
    }

    /// Writes the behaviours, the answers to the probes, and `others`. A name that ends in `.gz`
    /// gets gzip.
    pub(crate) fn write_with_answers(
        &self,
        path: &Path,
        probed: &Probed,
        others: &[(String, Records)],
    ) -> io::Result<()> {
        let mut text = serde_json::to_vec(&self.header())?;
        text.push(b'\n');
        let answers = probed.answers.iter().map(|(probe, it)| (probe.to_string(), &it.records));
        for (name, records) in answers.chain(others.iter().map(|(name, it)| (name.clone(), it))) {
            writeln!(text, "{}", json!({"record": "trace", "name": name}))?;
            let mut writer = jsonl::Writer::new(&mut text);
            records.replay(&mut writer);
            writer.finish()?;
        }
        if path.extension().is_some_and(|extension| extension == "gz") {
            let mut packer = GzEncoder::new(Vec::new(), Compression::default());
            packer.write_all(&text)?;
            text = packer.finish()?;
        }
        write_atomically(path, text)
    }

    fn header(&self) -> Header {
        let switches = self.settings.iter().map(Setting::to_string).collect();
        Header { record: RECORD.into(), version: VERSION, decoder: self.decoder.clone(), switches }
    }
}
