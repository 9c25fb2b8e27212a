//! From a user's failing capture to a fixture.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rocprof_oracle_files::shown;
use rocprof_oracle_findings::Finding;
use rocprof_oracle_fixture::{
    Failure, Fixture, Judge, REFUSED, TraceRule, Verdict, assemble_fixture, is_fixture,
    require_empty,
};
use rocprof_oracle_isa::UsedCode;
use rocprof_oracle_records::{Batch, Summary};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Checker, Engine, Trace, rules as trace_rules};

use crate::shrink::Shrinker;
use crate::{Case, Error, known_defects};

/// The first start of a trace that is tried for the whole. Each next one is four times as long.
const FIRST_PREFIX_BYTES: u64 = 1024;
/// A trace that stays longer than this for the sake of its PCs is shrunk further without them.
const MAX_BYTES_FOR_PCS: usize = 128;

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
                let text = text.map(|text| Case::new(text.bytes, text.listing));
                let program = checker.isa.find(path);
                let code = UsedCode::of(text.as_ref().map_or(&*program, |text| &*text.listing));
                let trace = match &text {
                    Some(text) => Trace::from_bytes(&text.bytes, &code),
                    None => Trace::open(path, &code).map_err(Error::file(path))?,
                };
                let mut judge = Judge::new(checker, trace.architecture())?;
                if against_default && !turn_to_default_profile(&mut judge, checker) {
                    break;
                }
                let input = Input { path, text: text.as_ref(), trace, code: &code, judge };
                let small = match self.rule.as_deref().and_then(TraceRule::find) {
                    Some(_) if against_default => break,
                    Some(rule) => self.keep_finding(&input, rule, checker)?,
                    None => self.keep_failure(&input, &mut seen)?,
                };
                if let Some(small) = small {
                    return small.save(&input, folder);
                }
            }
        }
        Err(self.no_failure(seen, checker))
    }

    /// Shrinks to the wanted failure of the decoders. Without one, adds the others to `seen`.
    fn keep_failure(
        &self,
        input: &Input<'_>,
        seen: &mut Vec<String>,
    ) -> Result<Option<Small>, Error> {
        let Input { trace, judge, .. } = input;
        let mut found = signatures(judge.examine_trace(trace, None), self.rule.as_deref())?;
        let wanted = |found: &String| self.signature.as_ref().is_none_or(|it| it == found);
        let Some(index) = found.iter().position(wanted) else {
            seen.extend(found);
            return Ok(None);
        };
        let signature = found.remove(index);
        let find =
            |case: &Case| failures(judge.examine(case, false)).find(|it| it.signature == signature);
        Ok(Some(Small { other_signatures: found, ..self.shrink(input, &signature, find)? }))
    }

    /// Shrinks to the finding of `rule`, if the trace has one.
    fn keep_finding(
        &self,
        input: &Input<'_>,
        rule: TraceRule,
        checker: &Checker,
    ) -> Result<Option<Small>, Error> {
        let behaviours = input.judge.engines[0].behaviours();
        let finding = match input.text {
            Some(text) => rule.check_case(text, behaviours).map_err(Error::file(input.path))?,
            None => rule.check_file(input.path, checker),
        };
        let Some(finding) = finding else { return Ok(None) };
        // This gathers the code that the trace enters.
        Engine::rust_with(behaviours).decode(&input.trace, &mut |_: Batch<'_>| {});
        let find = |case: &Case| {
            let found = rule.check_case(case, behaviours).ok()??;
            (cause(&found) == cause(&finding)).then(|| rule.failure(found))
        };
        self.shrink(input, &finding.rule, find).map(Some)
    }

    fn shrink(
        &self,
        Input { path, trace, code, judge, .. }: &Input<'_>,
        signature: &str,
        find: impl Fn(&Case) -> Option<Failure>,
    ) -> Result<Small, Error> {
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
        let mut fails = |case: &Case| {
            let same = find(case).filter(|found| [None, original].contains(&defect(case, found)));
            same.map(|found| failure = found).is_some()
        };
        // A fault in a wave is easier to see with instruction text, which needs the PCs.
        let keeps_pcs = signature.starts_with("wave.") && has_every_pc(&case, judge);
        if keeps_pcs {
            let fails = |case: &Case| has_every_pc(case, judge) && fails(case);
            case = Shrinker::new(case, fails, deadline).by_packets();
        }
        if !keeps_pcs || case.bytes.len() > MAX_BYTES_FOR_PCS {
            case = Shrinker::new(case, fails, deadline).by_packets();
        }
        let timed_out = Instant::now() >= deadline;
        Ok(Small { case, failure, other_signatures: Vec::new(), timed_out })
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

/// One trace, opened, and the decoders for it.
struct Input<'a> {
    path: &'a Path,
    /// What it holds, if it is a fixture or packet text.
    text: Option<&'a Case>,
    trace: Trace<'a>,
    code: &'a UsedCode<'a>,
    judge: Judge,
}

struct Small {
    case: Case,
    failure: Failure,
    other_signatures: Vec<String>,
    timed_out: bool,
}

impl Small {
    fn save(self, input: &Input<'_>, folder: &Path) -> Result<Reduction, Error> {
        let Self { case, failure, other_signatures, timed_out } = self;
        let Input { path, trace, judge, .. } = input;
        let origin = format!("reduced from a trace of {} bytes", trace.bytes());
        Fixture { case: &case, judge, failure: &failure, origin }.write(folder)?;
        Ok(Reduction {
            trace: path.into(),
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

fn has_every_pc(case: &Case, judge: &Judge) -> bool {
    let (trace, mut summary) = (Trace::from_bytes(&case.bytes, &*case.listing), Summary::default());
    judge.engines[0].rust_twin().decode(&trace, &mut summary);
    summary.stitched == summary.instructions
}

/// A message without its counts and times. Shrinking keeps it, so that an instruction which fits no
/// code does not become a program that is empty.
fn cause(finding: &Finding) -> String {
    finding.message.replace(|character: char| character.is_ascii_digit(), "")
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
