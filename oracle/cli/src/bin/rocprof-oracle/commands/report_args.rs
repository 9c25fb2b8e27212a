//! Where a report goes: standard output, and the files that were asked for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use rocprof_oracle::{Report, Verdict, render};
use serde::Serialize;

use super::Outcome;
use crate::output::{self, OutputFormat};

const UNFINISHED: &str = "the check was stopped before it finished, or is still running";

/// The report of any job.
pub(super) trait AnyReport: AsRef<Report> + Serialize {}

impl<R: AsRef<Report> + Serialize> AnyReport for R {}

type Render<R> = fn(&R) -> String;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct ReportArgs {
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
    pub(super) fn deliver<R: AnyReport>(
        &self,
        inputs: &[PathBuf],
        job: impl FnOnce() -> Result<R>,
    ) -> Result<Outcome> {
        if let Err(error) = self.reserve_files(inputs) {
            return self.print(&Report::of_error(format!("{error:#}")));
        }
        match job() {
            Ok(report) => self.write_and_print(&report),
            Err(error) => self.write_and_print(&Report::of_error(format!("{error:#}"))),
        }
    }

    pub(super) fn is_text(&self) -> bool {
        self.format == OutputFormat::Text
    }

    fn files<R: AnyReport>(&self) -> impl Iterator<Item = (&Path, Render<R>)> {
        let files: [(_, Render<R>); 4] = [
            (&self.report_json, |report| render::json(report)),
            (&self.report_junit, |report| render::junit(report)),
            (&self.report_markdown, |report| render::markdown(report)),
            (&self.report_html, |report| render::html(report)),
        ];
        files.into_iter().filter_map(|(file, render)| Some((file.as_deref()?, render)))
    }

    /// Writes each file as that of an unfinished check. If the process is killed, a pipeline then
    /// finds that, and neither nothing nor yesterday's pass.
    fn reserve_files(&self, inputs: &[PathBuf]) -> Result<()> {
        self.files::<Report>().try_for_each(|(file, _)| refuse_input(file, inputs, "report"))?;
        let unfinished = Report::of_error(UNFINISHED);
        // A failure must not keep the later files from being superseded.
        let mut outcome = Ok(());
        for (file, render) in self.files() {
            outcome = outcome.and(supersede(file, render(&unfinished)));
        }
        outcome
    }

    /// Writes every file that can be written. One that cannot makes the verdict `error`.
    fn write_and_print(&self, report: &impl AnyReport) -> Result<Outcome> {
        let (mut written, mut failures) = (Vec::new(), Vec::new());
        for (file, render) in self.files() {
            match write(file, render(report)) {
                Ok(()) => written.push(file),
                Err(failure) => failures.push(failure),
            }
        }
        let Some(failure) = failures.first() else { return self.print(report) };
        let mut report = report.as_ref().clone();
        report.verdict = Verdict::Error;
        report.error.get_or_insert(format!("{failure:#}"));
        for (file, render) in self.files().filter(|(file, _)| written.contains(file)) {
            // The first failure is the one to report.
            let _ = supersede(file, render(&report));
        }
        self.print(&report)
    }

    fn print(&self, report: &impl AnyReport) -> Result<Outcome> {
        let Report { verdict, error, findings, .. } = report.as_ref();
        match self.format {
            OutputFormat::Json => output::print_json(report)?,
            OutputFormat::Text if error.is_some() && findings.is_empty() => {}
            OutputFormat::Text => output::print(&render::text(report, self.verbose))?,
        }
        match verdict {
            Verdict::Pass => Ok(Outcome::Passed),
            Verdict::Fail => Ok(Outcome::Findings),
            Verdict::Error => Err(anyhow!(error.clone().unwrap_or_default())),
        }
    }
}

/// A pipe or a device, which cannot take back what it was given.
fn is_stream(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

/// Fails if `file`, which is to hold the `output`, is one of `inputs` or a profiler's file.
pub(super) fn refuse_input(file: &Path, inputs: &[PathBuf], output: &str) -> Result<()> {
    let Some(target) = file.canonicalize().ok().filter(|target| target.is_file()) else {
        return Ok(());
    };
    let is_named =
        inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target));
    let is_profile =
        rocprof_oracle_traces::is_trace(file) || rocprof_oracle_formats::recognise(file).is_some();
    ensure!(
        !is_named && !is_profile,
        "{} is an input; give the {output} another name",
        file.display()
    );
    Ok(())
}

fn write(file: &Path, text: String) -> Result<()> {
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| rocprof_oracle_files::write_atomically(file, text))
        .with_context(|| format!("cannot write the report {}", file.display()))
}

/// Replaces a report that no longer holds. If there is no room for `text`, the file is emptied and
/// removed, which needs none.
fn supersede(file: &Path, text: String) -> Result<()> {
    if is_stream(file) {
        return Ok(());
    }
    write(file, text).inspect_err(|_| {
        // Emptying also reaches through a link, and works in a folder that cannot be changed.
        let _ = fs::File::options().write(true).truncate(true).open(file);
        if !file.is_symlink() {
            let _ = fs::remove_file(file);
        }
    })
}
