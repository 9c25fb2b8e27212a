use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::ValueEnum;
use rocprof_oracle::discovery::Inputs;
use rocprof_oracle_derived::export;
use rocprof_oracle_findings::counted;
use rocprof_oracle_formats::Format;
use rocprof_oracle_formats::rocpd_api::{Converted, Error, LeftOut, convert};
use rocprof_oracle_formats::write::{AgentIndex, Options};

use super::Outcome;
use super::captures::{captures, has_captures};
use super::decoding::{Decoding, DecodingArgs};
use super::run_inputs::with_run_files;
use crate::output;
use crate::size::parse_size;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Outputs of rocprofv3 in any format, thread traces, or folders or archives of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The formats to write. Thread traces can be written as viewer and perfetto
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
    /// The memory for converting runs; what does not fit goes to DIR and TMPDIR
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_size)]
    memory: u64,
    #[command(flatten, next_help_heading = "Thread traces")]
    decoding: DecodingArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    Json,
    #[value(alias = "pftrace")]
    Perfetto,
    Otf2,
    Rocpd,
    Csv,
    Viewer,
}

#[derive(Clone, Copy, ValueEnum)]
enum Numbering {
    Absolute,
    Relative,
    TypeRelative,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    with_run_files(&args.inputs, |found| {
        ensure!(
            has_captures(found) || !args.to.contains(&Target::Viewer),
            "viewer files are made from thread traces, and the inputs hold none"
        );
        args.convert_runs(found)?;
        args.convert_captures(found)
    })
}

impl Args {
    fn convert_runs(&self, found: &Inputs) -> anyhow::Result<()> {
        let options = self.options();
        if options.formats.is_empty() {
            return Ok(());
        }
        let files = found.run_files.iter().filter(|file| !self.is_earlier_output(file));
        match convert(&files.collect::<Vec<_>>(), &self.output, &options) {
            Err(Error::NoRecords) if has_captures(found) => {
                if options.formats.iter().any(|format| *format != Format::Perfetto) {
                    bail!(
                        "the inputs hold only thread traces, for which there are viewer and perfetto"
                    );
                }
                Ok(())
            }
            converted => Ok(output::print(&describe(&converted?)?)?),
        }
    }

    fn convert_captures(&self, found: &Inputs) -> anyhow::Result<()> {
        let formats = Vec::from_iter(self.to.iter().filter_map(|target| match target {
            Target::Viewer => Some(export::Format::Viewer),
            Target::Perfetto => Some(export::Format::Perfetto),
            _ => None,
        }));
        if formats.is_empty() || !has_captures(found) {
            return Ok(());
        }
        let decoding = Decoding::new(&self.decoding)?;
        let converted =
            export::convert(&captures(found)?, &formats, &self.output, &mut |trace, take| {
                decoding.decode_whole(trace, take)
            })?;
        let mut text = String::new();
        for export::Converted { source, summary, files, .. } in converted {
            let waves = counted(summary.waves, "wave");
            let instructions = counted(summary.instructions, "instruction");
            writeln!(text, "{waves} and {instructions} from {}", shown(Path::new(&source)))?;
            files.iter().try_for_each(|file| writeln!(text, "  {}", shown(file)))?;
        }
        Ok(output::print(&text)?)
    }

    fn options(&self) -> Options {
        let formats = self.to.iter().filter_map(|target| match target {
            Target::Json => Some(Format::Json),
            Target::Perfetto => Some(Format::Perfetto),
            Target::Otf2 => Some(Format::Otf2),
            Target::Rocpd => Some(Format::Rocpd),
            Target::Csv => Some(Format::Csv),
            Target::Viewer => None,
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
        options.memory = self.memory;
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

fn shown(path: &Path) -> String {
    output::escape(&rocprof_oracle_files::shown(path)).into_owned()
}

fn describe(converted: &[Converted]) -> Result<String, std::fmt::Error> {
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
