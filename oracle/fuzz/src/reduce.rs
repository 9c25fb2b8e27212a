//! From a user's failing capture to a fixture.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rocprof_oracle_files::shown;
use rocprof_oracle_fixture::{
    Failure, Fixture, Judge, REFUSED, Verdict, assemble_fixture, is_fixture, require_empty,
};
use rocprof_oracle_isa::UsedCode;
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Checker, Engine, Trace, rules as trace_rules};

use crate::shrink::Shrinker;
use crate::{Case, Error, known_defects};

/// The first start of a trace that is tried for the whole. Each next one is four times as long.
const FIRST_PREFIX_BYTES: u64 = 1024;

/// Shrinks a failing trace of any size. Only as much of its start as shows the failure is loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reducer {
    /// The failure to keep. By default the first that is found.
    pub signature: Option<String>,
    /// The rule whose finding to keep, whatever its severity.
    pub rule: Option<String>,
    /// After this long, the smallest case so far is taken.
    pub time: Duration,
}

impl Default for Reducer {
    fn default() -> Self {
        Self { signature: None, rule: None, time: Duration::from_secs(300) }
    }
}

/// What a [`Reducer`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reduction {
    /// The trace that was reduced.
    pub trace: PathBuf,

    /// The failure that was kept.
    pub signature: String,
    /// What is wrong with the fixture.
    pub message: String,
    /// The other failures of that trace.
    pub other_signatures: Vec<String>,
    /// The length of the trace.
    pub bytes_before: u64,
    /// The length of the fixture's trace.
    pub bytes: u64,
    /// The instructions of the program that the fixture still holds.
    pub instructions: u64,
    /// Whether the time ran out, so that a smaller fixture may exist.
    pub timed_out: bool,
}

impl Reducer {
    /// Reduces the first of `traces` that fails to a fixture in `folder`, which must be new or empty.
    /// They may be fixtures themselves.
    ///
    /// If one library is given, with no profile, and the Rust decoder repeats all that it does,
    /// then its difference from the default profile counts as the failure.
    pub fn reduce(
        &self,
        traces: &[PathBuf],
        checker: &Checker,
        folder: &Path,
    ) -> Result<Reduction, Error> {
        require_empty(folder)?;
        let mut seen = Vec::new();
        for against_default in [false, true] {
            for path in traces {
                let text = is_fixture(path).then(|| assemble_fixture(path));
                let text = text.transpose().map_err(Error::file(path))?;
                let program = checker.isa.find(path);
                let code = UsedCode::of(text.as_ref().map_or(&*program, |text| &text.listing));
                let trace = match &text {
                    Some(text) => Trace::from_bytes(&text.bytes, &code),
                    None => Trace::open(path, &code).map_err(Error::file(path))?,
                };
                let mut judge = Judge::new(checker, trace.architecture())?;
                if against_default && !turn_to_default_profile(&mut judge, checker) {
                    break;
                }
                let mut found =
                    signatures(judge.examine_trace(&trace, None), self.rule.as_deref())?;
                let wanted = |found: &String| self.signature.as_ref().is_none_or(|it| it == found);
                if let Some(index) = found.iter().position(wanted) {
                    let signature = found.remove(index);
                    let small = self.shrink(path, &trace, &code, &judge, &signature)?;
                    return small.save(path, &trace, &judge, found, folder);
                }
                seen.extend(found);
            }
        }
        Err(self.no_failure(seen, checker))
    }

    fn shrink(
        &self,
        path: &Path,
        trace: &Trace<'_>,
        code: &UsedCode<'_>,
        judge: &Judge,
        signature: &str,
    ) -> Result<Small, Error> {
        let find =
            |case: &Case| failures(judge.examine(case, false)).find(|it| it.signature == signature);
        let mut case = Case::new(Vec::new(), code.so_far());
        let mut reader = trace.reader().map_err(Error::file(path))?;
        let mut failure = loop {
            let more = FIRST_PREFIX_BYTES.max(3 * case.bytes.len() as u64);
            let read = reader.by_ref().take(more).read_to_end(&mut case.bytes);
            let is_whole = read.map_err(Error::file(path))? < more as usize;
            match find(&case) {
                Some(failure) => break failure,
                None if is_whole => {
                    let message =
                        format!("{}: the failure `{signature}` does not recur", shown(path));
                    return Err(Error::NoFailure(message));
                }
                None => {}
            }
        };
        let deadline = Instant::now() + self.time;
        // A known defect can have the same signature, and is often the easier one to reach.
        let defect = |case: &Case, failure: &Failure| {
            known_defects::explain(judge, case, failure).map(|it| it.fault.name)
        };
        let original = defect(&case, &failure);
        let fails = |case: &Case| {
            let same = find(case).filter(|found| [None, original].contains(&defect(case, found)));
            same.map(|found| failure = found).is_some()
        };
        let case = Shrinker::new(case, fails, deadline).by_packets();
        Ok(Small { case, failure, timed_out: Instant::now() >= deadline })
    }

    fn no_failure(&self, mut seen: Vec<String>, checker: &Checker) -> Error {
        seen.sort();
        seen.dedup();
        Error::NoFailure(match &self.signature {
            Some(wanted) if !seen.is_empty() => {
                format!("no trace fails with `{wanted}`; found: {}", seen.join(", "))
            }
            _ if checker.libraries.is_empty() => {
                "every trace decodes, and there is no library to compare with".into()
            }
            _ => "the decoders agree on every trace, so there is nothing to reduce".into(),
        })
    }
}

struct Small {
    case: Case,
    failure: Failure,
    timed_out: bool,
}

impl Small {
    fn save(
        self,
        path: &Path,
        trace: &Trace<'_>,
        judge: &Judge,
        other_signatures: Vec<String>,
        folder: &Path,
    ) -> Result<Reduction, Error> {
        let Self { case, failure, timed_out } = self;
        let origin = format!("reduced from a trace of {} bytes", trace.bytes());
        Fixture { case: &case, judge, failure: &failure, origin }.write(folder)?;
        Ok(Reduction {
            trace: path.to_owned(),
            signature: failure.signature,
            message: failure.message,
            other_signatures,
            bytes_before: trace.bytes(),
            bytes: case.bytes.len() as u64,
            instructions: case.listing.len() as u64,
            timed_out,
        })
    }
}

/// Whether there was another profile to turn to.
fn turn_to_default_profile(judge: &mut Judge, checker: &Checker) -> bool {
    let follows_library = checker.libraries.len() == 1 && checker.pinned().is_none();
    let turns = follows_library && judge.engines[0].profile() < Profile::default();
    if turns {
        judge.engines[0] = Engine::rust(Profile::default());
        judge.pinned = Some(Profile::default().into());
    }
    turns
}

fn signatures(verdict: Verdict, rule: Option<&str>) -> Result<Vec<String>, Error> {
    let is_unavailable = |failure: &Failure| *failure.rule == trace_rules::UNAVAILABLE;
    failures(verdict)
        .filter(|failure| is_unavailable(failure) || rule.is_none_or(|id| id == failure.rule.id))
        .map(|failure| match is_unavailable(&failure) {
            true => Err(Error::Unavailable(failure.message)),
            false => Ok(failure.signature),
        })
        .collect()
}

/// A generated trace may well be refused by both decoders, but for a capture that is a failure.
fn failures(verdict: Verdict) -> impl Iterator<Item = Failure> {
    let refusal = verdict.refusal.map(|cause| {
        // The words of the cause, without its offsets and values.
        let words = cause.split(|it: char| !it.is_ascii_alphanumeric());
        let words: Vec<_> =
            words.filter(|it| !it.is_empty() && !it.contains(char::is_numeric)).take(6).collect();
        Failure {
            signature: format!("{REFUSED}.{}", words.join("-")),
            rule: &trace_rules::UNREADABLE,
            message: cause,
            culprit: Some(0),
        }
    });
    verdict.failures.into_iter().chain(refusal)
}
