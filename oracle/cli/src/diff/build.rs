//! A build of the decoder, as `diff` is given it: something to run, or its recordings.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_traces::{Checker, Engine, Identity, rules};
use walkdir::WalkDir;

use crate::decoding::{DecoderOptions, RUST};

pub(super) enum Build {
    Decoder(Engine),
    Recordings {
        /// A recording, or a folder of them.
        place: PathBuf,
        /// One of them, which says what they are of.
        first: Engine,
        finder: Box<Checker>,
    },
}

impl Build {
    /// Plain `rust` follows the first other build, so that only what its profile does not foresee
    /// differs.
    pub(super) fn open_all(names: &[PathBuf], options: &DecoderOptions) -> Result<Vec<Self>> {
        let opened: Vec<_> =
            names.iter().map(|name| Self::open(name, options)).collect::<Result<_>>()?;
        let engines = opened.iter().flatten().map(Self::any_engine);
        let followed = engines.into_iter().find(|engine| engine.identity().path.is_some());
        let profile = options.profile.or(followed.map(Engine::behaviours)).unwrap_or_default();
        let or_rust =
            |build: Option<Self>| build.unwrap_or(Self::Decoder(Engine::rust_with(profile)));
        Ok(opened.into_iter().map(or_rust).collect())
    }

    /// Nothing for plain `rust`.
    fn open(name: &Path, options: &DecoderOptions) -> Result<Option<Self>> {
        if name == RUST {
            return Ok(None);
        }
        if let Some(version) = name.to_str().and_then(|it| it.strip_prefix(RUST)?.strip_prefix('@'))
        {
            return Ok(Some(Self::Decoder(Engine::rust_with(version.parse()?))));
        }
        let files = WalkDir::new(name).sort_by_file_name().into_iter().flatten();
        let mut recordings = files
            .filter(|file| file_name(file.path()).contains(".recording.jsonl"))
            .map(|file| Engine::recording(file.path()));
        let Some(first) = recordings.next().transpose()? else {
            return Ok(Some(Self::Decoder(options.load(name)?)));
        };
        for other in recordings {
            let [first, other] = [first.identity().clone(), other?.identity().clone()];
            ensure!(
                first.sha256 == other.sha256,
                "{} holds recordings of two builds, {first} and {other}: give each its own folder",
                name.display()
            );
        }
        let mut finder = Box::<Checker>::default();
        finder.recordings.push(name.to_owned());
        Ok(Some(Self::Recordings { place: name.to_owned(), first, finder }))
    }

    fn any_engine(&self) -> &Engine {
        match self {
            Self::Decoder(engine) | Self::Recordings { first: engine, .. } => engine,
        }
    }

    pub(super) fn identity(&self) -> &Identity {
        self.any_engine().identity()
    }

    pub(super) fn decoder(&self) -> Option<&Engine> {
        matches!(self, Self::Decoder(_)).then(|| self.any_engine())
    }

    /// What gives this build's records for `trace`.
    pub(super) fn engine_for(&self, trace: &Path) -> Result<Engine, Box<Finding>> {
        let (place, finder) = match self {
            Self::Recordings { place, finder, .. } if place.is_dir() => (place, finder),
            _ => return Ok(self.any_engine().clone()),
        };
        let found = finder.recordings_for(trace).into_iter().find(|it| it.starts_with(place));
        let missing = || format!("{} holds no recording of this trace", place.display());
        let engine = found
            .ok_or_else(missing)
            .and_then(|file| Engine::recording(&file).map_err(|error| error.to_string()));
        engine.map_err(|cause| Box::new(rules::RECORDING_UNUSABLE.finding(cause).in_file(trace)))
    }
}
