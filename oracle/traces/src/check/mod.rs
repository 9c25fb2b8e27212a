//! Checking trace files: choosing the engines, and turning their comparisons into findings.

mod findings;
mod report;

use std::path::{Component, Path, PathBuf};

use rocprof_oracle_files::{file_name, first_bytes, shown_path, stem};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_records::{Batch, Sink, Summary};
use rocprof_oracle_sqtt::{Architecture, Behaviours, Profile};

pub use report::{ComparisonReport, TraceReport};

use crate::engine::is_recording_of;
use crate::{
    Capture, Ending, Engine, IsaFinder, Trace, compare, compare_observed, rules, unverified_profile,
};

/// The result for one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checked {
    /// What was done.
    pub report: TraceReport,
    /// What was found.
    pub findings: Vec<Finding>,
    /// Whether the profile lost step at packets that it does not know, so that the observer's
    /// records say nothing about the capture.
    pub is_garbled: bool,
}

/// Checks traces, from any number of threads.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Checker {
    /// The libraries that every trace is compared with.
    pub libraries: Vec<Engine>,
    /// The Rust decoder's profile, in place of that of what it is compared with.
    pub profile: Option<Profile>,
    /// As `profile`, with any switches. It wins over `profile`.
    pub behaviours: Option<Behaviours>,
    /// Where programs come from.
    pub isa: IsaFinder,
    /// Recordings, and folders of them, to use besides those that lie next to a trace.
    pub recordings: Vec<PathBuf>,
}

impl Checker {
    /// The Rust decoder's behaviours, if they were stated and do not follow the other decoder.
    pub fn pinned(&self) -> Option<Behaviours> {
        self.behaviours.or(self.profile.map(Behaviours::from))
    }

    /// What there is to say whatever the trace: about each library, and about a stated profile.
    pub fn findings(&self) -> Vec<Finding> {
        let stated = self.pinned();
        let is_said = |stated: &_| self.libraries.iter().any(|it| it.behaviours() == *stated);
        let unverified = stated.filter(|it| !is_said(it)).as_ref().and_then(unverified_profile);
        let of_libraries = self.libraries.iter().flat_map(|it| it.findings_against(stated));
        of_libraries.chain(unverified).collect()
    }

    /// The notes on profiles that were never run, where `traces` were decoded under one unasked.
    pub fn default_profile_findings(&self, traces: &[TraceReport]) -> Vec<Finding> {
        let is_said = |release: Profile| {
            self.pinned().is_some_and(|stated| stated.release() == release)
                || self.libraries.iter().any(|library| library.profile() == release)
        };
        let was_used = |release: Profile| traces.iter().any(|it| it.profile == release.name());
        (Profile::ALL.iter().filter(|&&release| was_used(release) && !is_said(release)))
            .filter_map(|&release| unverified_profile(&release.into()))
            .collect()
    }

    /// Compares the Rust decoder with each library and recording on the trace at `path`.
    /// `observer` sees one Rust decode, which has the profile of [`profile_for`](Self::profile_for).
    pub fn check(&self, path: &Path, observer: &mut dyn Sink) -> Checked {
        let program = self.isa.find(path);
        let mut checked = match Trace::open(path, &*program) {
            Ok(trace) => self.check_opened(path, &trace, observer),
            Err(error) => Checked {
                report: TraceReport::new(path, self.alone(None).release()),
                findings: vec![findings::unreadable(path, &error)],
                is_garbled: false,
            },
        };
        checked.report.isa = program.describe();
        checked.report.disassembler = program.disassembler().map(|tool| tool.display().to_string());
        checked.findings.extend(program.findings());
        findings::add_to_commands(&mut checked.findings, &self.isa.flags());
        checked
    }

    fn check_opened(&self, path: &Path, trace: &Trace<'_>, observer: &mut dyn Sink) -> Checked {
        let (references, unusable) = self.references(path);
        let rust = |other: &Engine| Engine::rust_with(self.pinned().unwrap_or(other.behaviours()));
        let pairs: Vec<_> = references.into_iter().map(|other| (rust(&other), other)).collect();
        let mut running = 0_i64;
        let mut observed = |batch: Batch<'_>| {
            if let Batch::Occupancy(records) = batch {
                running += records.iter().map(|it| if it.start { 1 } else { -1 }).sum::<i64>();
            }
            observer.accept(batch);
        };
        let alone = self.alone(trace.architecture());
        let mut checked = check_observed(path, trace, &pairs, alone, &mut observed);
        checked.findings.extend(unusable);
        let (headless, unknown) = (findings::headless(path, trace), trace.unknown_packets());
        checked.is_garbled = headless.is_none() && unknown.as_ref().is_some_and(|it| it.garbles);
        if checked.is_garbled {
            checked.findings.retain(|finding| finding.rule != rules::UNREADABLE.id);
        }
        if checked.findings.iter().any(|finding| finding.rule == rules::UNREADABLE.id) {
            return checked;
        }
        if let Some(headless) = headless {
            checked.findings.push(headless);
            return checked;
        }
        checked.findings.extend(unknown.map(|it| findings::unknown_packets(path, &it)));
        if !checked.is_garbled || !trace.has_possible_length() {
            checked.findings.extend(findings::cut(path, trace, running > 0));
        }
        checked
    }

    /// The profile of the decode that [`check`](Self::check) shows to its observer.
    pub fn profile_for(&self, path: &Path) -> Profile {
        let of_reference = || self.references(path).0.first().map(Engine::profile);
        self.pinned().as_ref().map(Behaviours::release).or_else(of_reference).unwrap_or_else(|| {
            let header = rocprof_oracle_files::open(path).and_then(first_bytes);
            self.alone(Architecture::detect(&header.unwrap_or_default())).release()
        })
    }

    /// The recordings that bear the name of the trace at `path`.
    pub fn recordings_for(&self, path: &Path) -> Vec<PathBuf> {
        let stem = stem(path);
        let (folders, files): (Vec<_>, Vec<_>) = self.recordings.iter().partition(|it| it.is_dir());
        let mut found: Vec<PathBuf> = files.into_iter().cloned().collect();
        let in_folder = |folder: &Path| {
            let mut recordings = self.isa.json_lines_in(folder, &stem);
            recordings.retain(|recording| is_recording_of(recording, &stem));
            recordings
        };
        found.extend(path.parent().map(in_folder).unwrap_or_default());
        for root in folders {
            let mut candidates = mirrored_folders(root, path).map(|folder| in_folder(&folder));
            found.extend(candidates.find(|recordings| !recordings.is_empty()).unwrap_or_default());
        }
        found.retain(|recording| is_recording_of(recording, &stem));
        found.sort();
        found.dedup();
        found
    }

    fn alone(&self, architecture: Option<Architecture>) -> Behaviours {
        self.pinned().unwrap_or(Behaviours::default_for(architecture))
    }

    /// What to compare with, and a finding for each recording that cannot be read.
    fn references(&self, path: &Path) -> (Vec<Engine>, Vec<Finding>) {
        let (mut engines, mut unusable) = (self.libraries.clone(), Vec::new());
        for recording in self.recordings_for(path) {
            match Engine::recording(&recording) {
                Ok(engine) => engines.push(engine),
                Err(error) => {
                    unusable.push(
                        rules::RECORDING_UNUSABLE.finding(error.to_string()).in_file(recording),
                    );
                }
            }
        }
        (engines, unusable)
    }
}

/// Where `record -o root` may have put the recordings of `trace`: in `root` under the last few of
/// the trace's folders. The longest match comes first, and `root` itself last.
fn mirrored_folders<'a>(root: &'a Path, trace: &Path) -> impl Iterator<Item = PathBuf> + use<'a> {
    let trace = std::path::absolute(shown_path(trace)).unwrap_or_default();
    let parts = trace.parent().into_iter().flat_map(Path::components);
    let names: Vec<_> = parts
        .filter(|it| matches!(it, Component::Normal(_)))
        .map(|it| it.as_os_str().to_owned())
        .collect();
    let folders =
        (0..=names.len()).map(move |first| root.join(PathBuf::from_iter(&names[first..])));
    folders.filter(|folder| folder.is_dir())
}

/// Compares each pair of engines on `trace`, which reports call `path`. With no pair, the Rust
/// decoder runs by itself, with the profile `alone`.
pub fn check_pairs(
    path: &Path,
    trace: &Trace<'_>,
    pairs: &[(Engine, Engine)],
    alone: Profile,
) -> Checked {
    check_pairs_with(path, trace, pairs, alone.into())
}

/// As [`check_pairs`], with any switches.
pub fn check_pairs_with(
    path: &Path,
    trace: &Trace<'_>,
    pairs: &[(Engine, Engine)],
    alone: Behaviours,
) -> Checked {
    check_observed(path, trace, pairs, alone, &mut |_: Batch<'_>| {})
}

fn check_observed(
    path: &Path,
    trace: &Trace<'_>,
    pairs: &[(Engine, Engine)],
    alone: Behaviours,
    observer: &mut dyn Sink,
) -> Checked {
    let mut summary = Summary::default();
    let mut observed = |batch: Batch<'_>| {
        summary.accept(batch);
        observer.accept(batch);
    };
    let first = pairs.first().map_or_else(|| Engine::rust_with(alone), |(left, _)| left.clone());
    let comparisons: Vec<_> = (pairs.iter().enumerate())
        .map(|(index, (left, right))| match index {
            0 => compare_observed(trace, left, right, &mut observed),
            _ => compare(trace, left, right),
        })
        .collect();
    let ending = match comparisons.first() {
        Some(comparison) => comparison.endings[0].clone(),
        None => first.decode(trace, &mut observed),
    };

    let mut report = TraceReport::new(path, first.profile());
    report.bytes = trace.bytes();
    report.architecture = trace.architecture().map(|architecture| architecture.to_string());
    report.summary = summary;
    let mut findings = Vec::from_iter(match &ending {
        Ending::Failed(failure) => {
            pairs.is_empty().then(|| findings::failed(path, &first, failure))
        }
        Ending::Rejected(cause) => Some(findings::unreadable(path, cause)),
        Ending::Decoded => None,
    });
    for ((left, right), comparison) in pairs.iter().zip(&comparisons) {
        findings.extend(comparison.findings(path, trace, left, right));
        report.add(path, trace, [left, right], comparison);
    }
    Checked { report, findings, is_garbled: false }
}

/// The rule on a capture as a whole: an idle shader engine is normal, but not all of them idle.
pub fn check_capture(capture: &Capture, reports: &[&TraceReport]) -> Vec<Finding> {
    if reports.iter().any(|report| report.summary.waves + report.summary.occupancy > 0) {
        return Vec::new();
    }
    let name = file_name(Path::new(&capture.name));
    let message = format!("{name}: no trace of the capture holds a wave or an occupancy record");
    vec![rules::EMPTY_CAPTURE.finding(message).in_file(&capture.name)]
}
