use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rocprof_oracle::discovery::discover;
use rocprof_oracle::render::findings;
use rocprof_oracle_fuzz::{ArchitectureReport, Campaign, Level, Reach, Report};
use rocprof_oracle_sqtt::{Architecture, Behaviours};
use rocprof_oracle_traces::unverified_profile;
use serde::Serialize;

use super::Outcome;
use super::pair_args::PairArgs;
use crate::output::{self, OutputFormat};

const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// The failures after this many get one short line each.
const MAX_SHOWN: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Traces, or folders of them, to damage in place of generating any
    #[arg(value_name = "TRACE", conflicts_with_all = ["architectures", "levels"])]
    traces: Vec<PathBuf>,

    #[command(flatten)]
    pair: PairArgs,

    /// gfx9, gfx10, gfx11, gfx12 or gfx1250 (repeatable) [default: each that both decoders read]
    #[arg(long = "arch", value_name = "ARCH", value_delimiter = ',')]
    architectures: Vec<Architecture>,

    /// executions, packets or damage (repeatable) [default: all three]
    #[arg(long = "level", value_name = "LEVEL", value_delimiter = ',')]
    levels: Vec<Level>,

    /// Decides every case [default: a fresh one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Stop after this many cases in all
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cases: Option<u64>,

    /// Stop after this long, and then shrink what failed [default: 10, unless --cases is given]
    #[arg(long, value_name = "N", value_parser = super::decoder_args::seconds)]
    seconds: Option<Duration>,

    /// Cases to run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,

    /// The folder for the fixtures of what fails
    #[arg(long, short, value_name = "DIR", default_value = "fuzz-failures")]
    out: PathBuf,

    /// Fixtures to keep for each signature
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    keep: u16,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct Json<'a> {
    schema: u32,
    verdict: &'static str,
    #[serde(flatten)]
    report: &'a Report,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let checker = args.pair.checker()?;
    let seed = args.seed.unwrap_or_else(fresh_seed);
    let mut campaign = Campaign::new(seed, args.cases.unwrap_or(u64::MAX), args.out);
    let inputs = (!args.traces.is_empty()).then(|| discover(&args.traces)).transpose()?;
    if let Some(inputs) = &inputs {
        anyhow::ensure!(!inputs.traces.is_empty(), "no thread trace was found to damage");
        campaign.traces.clone_from(&inputs.traces);
    }
    (campaign.architectures, campaign.levels) = (args.architectures, args.levels);
    campaign.time = args.seconds.or(args.cases.is_none().then_some(DEFAULT_TIME));
    campaign.threads = args.jobs.map_or(campaign.threads, usize::from);
    campaign.fixtures_per_signature = args.keep.into();

    let bar = progress_bar(args.cases);
    let report = campaign.run(&checker, &|| bar.inc(1));
    bar.finish_and_clear();
    let mut report = report?;
    report.findings.extend(checker.findings());
    if checker.libraries.is_empty() && checker.pinned().is_none() {
        let architectures = report.architectures.iter().map(|it| it.architecture.parse().ok());
        let profiles = architectures.map(Behaviours::default_for);
        report.findings.extend(profiles.filter_map(|profile| unverified_profile(&profile)));
    }

    let verdict = if report.passed() { "pass" } else { "fail" };
    match args.format {
        OutputFormat::Json => output::print_json(&Json { schema: 1, verdict, report: &report })?,
        OutputFormat::Text => output::print(&text(&report, verdict))?,
    }
    Ok(if report.passed() { Outcome::Passed } else { Outcome::Findings })
}

/// Small enough to be typed again, and to survive a reader that holds JSON numbers as doubles.
fn fresh_seed() -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    (now.as_micros() % 1_000_000_000) as u64
}

/// It shows only on a terminal.
fn progress_bar(cases: Option<u64>) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template("{elapsed} {human_pos} cases {wide_bar}");
    let bar = cases.map_or_else(indicatif::ProgressBar::no_length, indicatif::ProgressBar::new);
    bar.with_style(style.expect("a valid template"))
}

fn text(report: &Report, verdict: &str) -> String {
    let Report { seed, cases, seconds, cases_per_second, failures, .. } = report;
    let failed: u64 = report.architectures.iter().map(|architecture| architecture.failed).sum();
    let signatures = match failures.len() {
        0 => String::new(),
        1 => ", with 1 signature".into(),
        count => format!(", with {count} signatures"),
    };
    let mut text: String = report.architectures.iter().map(architecture).collect();
    let (of_failures, others) = report.findings.split_at(failures.len());
    text += &findings(&of_failures[..failures.len().min(MAX_SHOWN)]);
    for failure in failures.iter().skip(MAX_SHOWN) {
        let folder = failure.fixtures[0].display().to_string();
        _ = writeln!(
            text,
            "also {} ({}): {}",
            failure.signature,
            failure.cases,
            output::escape(&folder)
        );
    }
    text += &findings(others);
    _ = writeln!(
        text,
        "{}: {failed} of {cases} cases failed{signatures}; seed {seed}, {seconds:.1} s, \
         {cases_per_second:.0} cases per second",
        verdict.to_uppercase()
    );
    text
}

fn architecture(report: &ArchitectureReport) -> String {
    let ArchitectureReport { architecture, cases, failed, cases_with_waves, held_to_truth, .. } =
        report;
    let ArchitectureReport { waves, instructions, stitched, packet_types, opcodes, .. } = report;
    let decoders = match &report.decoders[..] {
        [first, second] => format!("{first} against {second}"),
        alone => alone.iter().map(|it| format!("{it} alone, not cross-checked")).collect(),
    };
    format!(
        "{architecture}: {}\n  \
         {cases} cases: {failed} failed, {cases_with_waves} yielded waves, {held_to_truth} held to the truth\n  \
         {waves} waves, {instructions} instructions, {stitched} with a PC\n  \
         reached {} and {}\n",
        output::escape(&decoders),
        reach(packet_types, "packet types"),
        reach(opcodes, "opcodes"),
    )
}

fn reach<T: Ord + ToString>(reach: &Reach<T>, what: &str) -> String {
    const MAX_NAMED: usize = 6;
    let (reached, missed) = (reach.reached.len(), &reach.missed);
    let mut text = format!("{reached} of {} {what}", reached + missed.len());
    if (1..=MAX_NAMED).contains(&missed.len()) {
        _ = write!(
            text,
            " (not {})",
            missed.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
        );
    }
    text
}
