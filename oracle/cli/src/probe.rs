//! Measuring one build of the decoder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rocprof_oracle_files::stem;
use rocprof_oracle_findings::{Finding, counted};
use rocprof_oracle_fixture::assemble_fixture;
use rocprof_oracle_records::Records;
use rocprof_oracle_traces::{Engine, Identity, Trace, rules};
use serde::Serialize;

use crate::decoding::DecoderOptions;
use crate::policy::PolicyFile;
use crate::report::Report;
use crate::{Error, discovery, judge};

/// The job of `rocprof-oracle probe`: a library's nearest release, and each behaviour in which it
/// differs from that, or from the profile of its [`DecoderOptions`].
#[derive(Clone, Debug)]
pub struct Probe {
    library: PathBuf,
    decoding: DecoderOptions,
    policy: PolicyFile,
    target: Option<PathBuf>,
}

/// The result of a [`Probe`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProbeReport {
    /// The verdict and the findings.
    #[serde(flatten)]
    pub report: Report,
    /// The library. Its `profile` is the nearest release, and `switches` are its differences.
    pub decoder: Identity,
    /// Both in the form that `--profile` takes.
    pub profile: String,
}

impl AsRef<Report> for ProbeReport {
    fn as_ref(&self) -> &Report {
        &self.report
    }
}

impl Probe {
    /// A probe of `library`: its file, or a folder or ROCm root that holds it.
    pub fn new(library: impl Into<PathBuf>) -> Self {
        let (decoding, policy) = (DecoderOptions::default(), PolicyFile::Default);
        Self { library: library.into(), decoding, policy, target: None }
    }

    /// Says how the library is run, and which profile it should have.
    pub fn decoder_options(self, decoding: DecoderOptions) -> Self {
        Self { decoding, ..self }
    }

    /// Chooses the policy whose waivers and severities apply.
    pub fn policy(self, policy: PolicyFile) -> Self {
        Self { policy, ..self }
    }

    /// Also stores the result in `file`, with the library's answers on the built-in traces.
    pub fn save(self, file: impl Into<PathBuf>) -> Self {
        Self { target: Some(file.into()), ..self }
    }

    /// Runs the probes.
    pub fn run(&self) -> Result<ProbeReport, Error> {
        self.report().map_err(Error)
    }

    fn report(&self) -> Result<ProbeReport> {
        let library = self.decoding.load_and_probe(&self.library)?;
        let (decoder, behaviours) = (library.identity().clone(), library.behaviours());
        let mut findings = library.findings_against(self.decoding.profile);
        let summary = if library.saved_probe().is_none() {
            let message = format!("{decoder} finds the wave of no architecture's plainest trace");
            findings.push(rules::DISAGREEMENT.finding(message).in_file(&self.library));
            format!("{decoder} could not be measured")
        } else {
            let baseline = match self.decoding.profile {
                Some(_) => "the stated profile".into(),
                None => decoder.profile.to_string(),
            };
            let count = findings.iter().filter(|it| it.rule == rules::BEHAVIOUR.id).count();
            let differences = counted(count as u64, "behaviour");
            let mut summary = match count {
                0 => format!("{decoder} has the behaviours of {baseline}"),
                _ => format!("{decoder} differs from {baseline} in {differences}"),
            };
            if let Some(target) = &self.target {
                findings.extend(save(&library, target)?);
                summary += &format!("; saved as {}", target.display());
            }
            summary
        };
        let mut report = judge::conclude_comparison(findings, &self.policy, &[])?;
        (report.summary, report.decoders) = (Some(summary), vec![decoder.clone()]);
        Ok(ProbeReport { report, decoder, profile: behaviours.to_string() })
    }
}

/// Returns the library's death on a built-in trace, after which it is given no more of them.
fn save(library: &Engine, target: &Path) -> Result<Option<Finding>> {
    let real = |path: &Path| path.canonicalize().ok();
    let input = library.identity().path.as_ref().and_then(|path| real(path.as_ref()));
    let name = target.display();
    ensure!(real(target).is_none_or(|it| Some(it) != input), "{name} is the library itself");

    let (inputs, mut answers, mut death) = (discovery::built_in()?, Vec::new(), None);
    for fixture in &inputs.fixtures {
        let (text, mut records) = (assemble_fixture(fixture)?, Records::default());
        let ending = library.decode(&Trace::from_bytes(&text.bytes, &text.listing), &mut records);
        if let Some(finding) = ending.finding(fixture, library) {
            let path = library.identity().path.as_deref().unwrap_or_default();
            death = Some(finding.with_command(["check", "--decoder", path]));
            break;
        }
        answers.push((stem(fixture), records));
    }
    (target.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| library.save_probe(target, &answers))
        .with_context(|| format!("cannot write {name}"))?;
    Ok(death)
}
