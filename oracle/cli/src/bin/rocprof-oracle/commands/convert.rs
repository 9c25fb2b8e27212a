use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rocprof_oracle_formats::Format;
use rocprof_oracle_formats::rocpd_api::{Converted, LeftOut, convert};
use rocprof_oracle_formats::write::{AgentIndex, Options};

use super::Outcome;
use super::run_inputs::with_run_files;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Outputs of rocprofv3 in any format, or folders or archives of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The formats to write
    #[arg(long, required = true, value_enum, value_delimiter = ',', value_name = "FORMATS")]
    to: Vec<Target>,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// What file names start with; may hold %pid% and %hostname% [default: as in the input]
    #[arg(long)]
    prefix: Option<String>,
    /// Which number labels an agent in CSV, Perfetto and OTF2
    #[arg(long, value_enum, default_value = "relative")]
    agent_index: Numbering,
    /// Give Perfetto a track for each hardware queue instead of each HIP stream
    #[arg(long)]
    group_by_queue: bool,
    /// Add *_stats.csv files, and the summary of JSON
    #[arg(long)]
    stats: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Json,
    #[value(alias = "pftrace")]
    Perfetto,
    Otf2,
    Rocpd,
    Csv,
}

#[derive(Clone, Copy, ValueEnum)]
enum Numbering {
    Absolute,
    Relative,
    TypeRelative,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    with_run_files(&args.inputs, |found| {
        let files = found.run_files.iter().filter(|file| !args.is_earlier_output(file));
        let converted = convert(&files.collect::<Vec<_>>(), &args.output, &args.options())?;
        Ok(output::print(&describe(&converted)?)?)
    })
}

impl Args {
    fn options(&self) -> Options {
        let formats = self.to.iter().map(|target| match target {
            Target::Json => Format::Json,
            Target::Perfetto => Format::Perfetto,
            Target::Otf2 => Format::Otf2,
            Target::Rocpd => Format::Rocpd,
            Target::Csv => Format::Csv,
        });
        let mut options = Options::new(&formats.collect::<Vec<_>>());
        options.prefix.clone_from(&self.prefix);
        options.agent_index = match self.agent_index {
            Numbering::Absolute => AgentIndex::Absolute,
            Numbering::Relative => AgentIndex::Relative,
            Numbering::TypeRelative => AgentIndex::TypeRelative,
        };
        options.group_by_queue = self.group_by_queue;
        options.statistics = self.stats;
        options
    }

    /// Whether `file` was found only because the output folder lies inside an input folder.
    fn is_earlier_output(&self, file: &Path) -> bool {
        let Ok(output) = self.output.canonicalize() else { return false };
        let is_in_output =
            |path: &Path| path.canonicalize().is_ok_and(|it| it.starts_with(&output));
        is_in_output(file) && !self.inputs.iter().any(|input| is_in_output(input))
    }
}

fn describe(converted: &[Converted]) -> Result<String, std::fmt::Error> {
    let shown = |path: &Path| output::escape(&rocprof_oracle_files::shown(path)).into_owned();
    let mut text = String::new();
    for run in converted {
        let source = shown(&run.sources[0]);
        let others = match run.sources.len() - 1 {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        writeln!(text, "{} records from {source}{others}", run.records)?;
        run.files.iter().try_for_each(|file| writeln!(text, "  {}", shown(file)))?;
        for LeftOut { format, category, records, .. } in &run.left_out {
            writeln!(
                text,
                "  note: {format} has no place for the {records} records of {category}"
            )?;
        }
    }
    Ok(text)
}
