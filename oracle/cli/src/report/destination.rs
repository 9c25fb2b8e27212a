//! Where a report goes: standard output, and the files that were asked for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::{Report, Verdict, html, junit, markdown, text};
use crate::commands::Outcome;
use crate::output::{self, OutputFormat};

const UNFINISHED: &str = "the check was stopped before it finished, or is still running";

type Render = fn(&Report) -> Result<String>;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub(crate) struct ReportArgs {
    /// The form of the report on standard output
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    /// Show every run and finding as text, and not only the first of each kind
    #[arg(long, short)]
    verbose: bool,
    /// Also write the report as JSON
    #[arg(long, value_name = "FILE")]
    report_json: Option<PathBuf>,
    /// Also write it as JUnit XML
    #[arg(long, value_name = "FILE")]
    report_junit: Option<PathBuf>,
    /// Also write it as Markdown, for a job summary
    #[arg(long, value_name = "FILE")]
    report_markdown: Option<PathBuf>,
    /// Also write it as one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    report_html: Option<PathBuf>,
}

impl ReportArgs {
    /// Runs `job`, and reports its result or its failure everywhere that was asked for.
    pub(crate) fn deliver(
        &self,
        inputs: &[PathBuf],
        job: impl FnOnce() -> Result<Report>,
    ) -> Result<Outcome> {
        let failed = |error: anyhow::Error| Report::of_error(format!("{error:#}"));
        let mut report = match self.reserve_files(inputs) {
            Err(error) => failed(error),
            Ok(()) => self.write_files(job().unwrap_or_else(failed)),
        };
        match self.format {
            OutputFormat::Json => output::print_json(&report)?,
            OutputFormat::Text if report.error.is_some() && report.findings.is_empty() => {}
            OutputFormat::Text => output::print(&text::render(&report, self.verbose))?,
        }
        match report.verdict {
            Verdict::Pass => Ok(Outcome::Passed),
            Verdict::Fail => Ok(Outcome::Findings),
            Verdict::Error => Err(anyhow!(report.error.take().unwrap_or_default())),
        }
    }

    fn files(&self) -> impl Iterator<Item = (&Path, Render)> {
        let files: [(_, Render); 4] = [
            (&self.report_json, |report| Ok(serde_json::to_string_pretty(report)? + "\n")),
            (&self.report_junit, junit::render),
            (&self.report_markdown, |report| Ok(markdown::render(report)?)),
            (&self.report_html, |report| Ok(html::render(report)?)),
        ];
        files.into_iter().filter_map(|(file, render)| Some((file.as_deref()?, render)))
    }

    /// Writes each file as that of an unfinished check. If the process is killed, a pipeline then
    /// finds that, and neither nothing nor yesterday's pass.
    fn reserve_files(&self, inputs: &[PathBuf]) -> Result<()> {
        self.files().try_for_each(|(file, _)| refuse_input(file, inputs))?;
        let unfinished = Report::of_error(UNFINISHED.to_owned());
        self.files()
            .filter(|(file, _)| !is_stream(file))
            .try_for_each(|(file, render)| write(file, render, &unfinished))
    }

    /// Writes every file that can be written. One that cannot makes the verdict `error`.
    fn write_files(&self, mut report: Report) -> Report {
        let failures: Vec<_> =
            self.files().filter_map(|(file, render)| write(file, render, &report).err()).collect();
        if let Some(failure) = failures.first() {
            report.verdict = Verdict::Error;
            report.error.get_or_insert(format!("{failure:#}"));
        }
        report
    }
}

/// A pipe or a device, which cannot take back what it was given.
fn is_stream(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

fn refuse_input(file: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Some(target) = file.canonicalize().ok().filter(|target| target.is_file()) else {
        return Ok(());
    };
    let is_named =
        inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target));
    let is_profile =
        rocprof_oracle_traces::is_trace(file) || rocprof_oracle_formats::recognise(file).is_some();
    ensure!(
        !is_named && !is_profile,
        "{} is an input; give the report another name",
        file.display()
    );
    Ok(())
}

fn write(file: &Path, render: Render, report: &Report) -> Result<()> {
    let text = render(report)?;
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| rocprof_oracle_files::write_atomically(file, text))
        .with_context(|| format!("cannot write the report {}", file.display()))
}
