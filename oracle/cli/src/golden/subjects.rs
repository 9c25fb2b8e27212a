//! The snapshots of everything under a PATH.

use std::io;
use std::path::Path;

use rocprof_oracle_catalog::{Catalog, group_listings};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_runs::{Options, Run, golden, snapshot};
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::{Capture, Ending, Engine, IsaFinder, Snapshot, group_captures};

use super::snap::Body;
use crate::decoding::with_trace;
use crate::discovery::Inputs;
use crate::rules::UNUSABLE_INPUT;

/// One capture, fixture, run or catalog.
pub(super) struct Subject {
    /// The same for a fresh capture in another folder.
    pub(super) name: String,
    source: Source,
}

enum Source {
    Text(String),
    /// A run is read only when the version of its golden is known.
    Run(Box<Run>),
}

impl Subject {
    pub(super) fn is_run(&self) -> bool {
        matches!(self.source, Source::Run(_))
    }

    /// Its snapshot: in `version` if it can have that, and otherwise in the present one.
    pub(super) fn body(&self, version: Option<u32>, options: &Options) -> io::Result<Body> {
        Ok(match (&self.source, version) {
            (Source::Text(text), _) => Body::new(1, text),
            (Source::Run(run), Some(1)) => Body::new(1, &snapshot(run, options)?),
            (Source::Run(run), _) => Body::new(golden::VERSION, &golden::snapshot(run, options)?),
        })
    }
}

/// How traces are decoded.
pub(super) struct Decoding {
    /// `None` for the Rust decoder.
    pub(super) library: Option<Engine>,
    pub(super) profile: Option<Behaviours>,
    pub(super) isa: IsaFinder,
}

#[derive(Default)]
pub(super) struct Subjects {
    pub(super) list: Vec<Subject>,
    /// Why some of them are not fit to compare or to keep.
    pub(super) findings: Vec<Finding>,
    /// The profile of each decode by the Rust decoder.
    pub(super) profiles: Vec<Behaviours>,
}

impl Subjects {
    /// Takes the snapshots of `inputs`, which were found under `root`.
    pub(super) fn of(inputs: &Inputs, root: &Path, decoding: &Decoding) -> Self {
        let mut subjects = Self { findings: inputs.findings.clone(), ..Self::default() };
        let name = |path: &Path| inputs.relative(path).display().to_string();
        for capture in group_captures(inputs.traces.iter().cloned()) {
            let body = subjects.capture(&capture, decoding);
            subjects.add(name(capture.name.as_ref()), body);
        }
        for fixture in &inputs.fixtures {
            // A fixture may be empty or broken on purpose.
            let body = subjects.decode(fixture, decoding).map(|it| section(fixture, &it.0));
            subjects.add(name(fixture), body.unwrap_or_default());
        }
        for files in group_listings(inputs.catalogs.iter().cloned()) {
            let catalog = Catalog::read(&files).map_err(|error| subjects.refuse(&files[0], error));
            subjects.add(name(&files[0]), catalog.map(|it| it.snapshot()).unwrap_or_default());
        }
        let job = rocprof_oracle_runs::group(&inputs.run_files);
        for (name, run) in job.stable_names(inputs.folder_of(root)).into_iter().zip(job.runs) {
            subjects.list.push(Subject { name, source: Source::Run(run.into()) });
        }
        subjects
    }

    fn add(&mut self, name: String, text: String) {
        self.list.push(Subject { name, source: Source::Text(text) });
    }

    fn refuse(&mut self, path: &Path, cause: impl std::fmt::Display) {
        self.findings.push(UNUSABLE_INPUT.finding(format!("{cause:#}")).in_file(path));
    }

    fn capture(&mut self, capture: &Capture, decoding: &Decoding) -> String {
        let (mut body, mut records) = (String::new(), 0);
        for path in &capture.traces {
            let Some((snapshot, ending)) = self.decode(path, decoding) else { continue };
            if let Ending::Rejected(cause) = ending {
                self.refuse(path, cause);
            }
            records += snapshot.summary().waves + snapshot.summary().occupancy;
            body += &section(path, &snapshot);
        }
        if records == 0 {
            self.refuse(capture.name.as_ref(), "no trace holds a wave or an occupancy record");
        }
        body
    }

    fn decode(&mut self, path: &Path, decoding: &Decoding) -> Option<(Snapshot, Ending)> {
        let decoded = with_trace(path, &decoding.isa, &mut self.findings, |trace| {
            let profile = decoding.profile.unwrap_or(Behaviours::default_for(trace.architecture()));
            let rust = Engine::rust_with(profile);
            let engine = decoding.library.as_ref().unwrap_or(&rust);
            let mut snapshot = Snapshot::default();
            let ending = engine.decode(trace, &mut snapshot);
            self.profiles.extend(decoding.library.is_none().then_some(profile));
            (ending.finding(path, engine), snapshot, ending)
        });
        let (failure, snapshot, ending) = decoded.map_err(|error| self.refuse(path, error)).ok()?;
        self.findings.extend(failure);
        Some((snapshot, ending))
    }
}

fn section(path: &Path, snapshot: &Snapshot) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!("trace {}\n{snapshot}", name.escape_debug())
}
