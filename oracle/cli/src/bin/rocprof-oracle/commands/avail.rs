//! `avail`: the counters and PC-sampling configurations of each GPU.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use rocprof_oracle_catalog::Catalog;
use rocprof_oracle_catalog::library::{self, QueryError};
use rocprof_oracle_files::write_atomically;

use super::Outcome;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A saved listing, or a run's JSON or rocpd file, to read in place of the library
    input: Option<PathBuf>,
    /// ROCm's librocprofv3-list-avail.so [default: that of the installed ROCm]
    #[arg(long, value_name = "LIB", env = "ROCPROF_LIST_AVAIL_TOOL_LIBRARY")]
    library: Option<PathBuf>,
    /// [default: csv with --output or ROCPROF_OUTPUT_LIST_AVAIL_FILE, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The folder for the CSV files [default: ROCPROF_OUTPUT_PATH, or the working folder]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// What the names of the CSV files start with [default: HOST/PID]
    #[arg(long, value_name = "NAME", env = "ROCPROF_OUTPUT_FILE_NAME")]
    prefix: Option<String>,
    /// List only this GPU, counted from 0
    #[arg(short, long, value_name = "N")]
    device: Option<u64>,
    /// How long the library may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// As ROCm 6.4's rocprofv3-avail prints it
    Text,
    /// Its three files: basic counters, derived counters and PC sampling
    Csv,
    /// Everything, for programs
    Json,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let wants_files = args.output.is_some() || variable("ROCPROF_OUTPUT_LIST_AVAIL_FILE").is_some();
    let format = args.format.unwrap_or(if wants_files { Format::Csv } else { Format::Text });
    ensure!(
        format == Format::Csv || args.output.is_none(),
        "--output is the folder for --format csv; text and JSON go to standard output"
    );
    let catalog = match &args.input {
        Some(input) => Some(Catalog::open(input)?),
        None => ask_library(&args)?,
    };
    let Some(mut catalog) = catalog else { return Ok(Outcome::Findings) };
    ensure!(catalog.gpu_count() > 0, "no GPU is listed");
    if let Some(device) = args.device {
        let count = catalog.gpu_count();
        catalog.keep_device(device);
        ensure!(catalog.gpu_count() > 0, "there is no GPU {device} among the {count} listed");
    }
    match format {
        Format::Text => output::print(&output::escape_lines(&catalog.to_text()))?,
        Format::Json => output::print(&catalog.to_json())?,
        Format::Csv => write_tables(&catalog, args)?,
    }
    Ok(Outcome::Passed)
}

/// `None` if the library failed, which has then been reported.
fn ask_library(args: &Args) -> anyhow::Result<Option<Catalog>> {
    let path = args.library.clone().or_else(library::find).context(
        "librocprofv3-list-avail.so was not found: give --library, or name a saved listing",
    )?;
    let mut worker = Command::new(env::current_exe()?);
    worker.args(["avail-worker", "--"]).arg(&path);
    match library::query(&path, worker, Duration::from_secs(args.timeout.into())) {
        Ok(catalog) => Ok(Some(catalog)),
        Err(QueryError::Failed(finding)) => {
            let text = rocprof_oracle::render::findings(&[*finding]);
            output::tell(anstream::adapter::strip_str(text.trim_end()));
            Ok(None)
        }
        Err(QueryError::Unusable(error)) => bail!(error),
    }
}

fn write_tables(catalog: &Catalog, args: Args) -> anyhow::Result<()> {
    let folder = args.output.or_else(|| variable("ROCPROF_OUTPUT_PATH")).unwrap_or(".".into());
    let prefix = args.prefix.unwrap_or_else(|| {
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or("localhost".into());
        format!("{}/{}", host.trim(), process::id())
    });
    for (suffix, table) in catalog.to_csv() {
        let path = folder.join(format!("{prefix}{suffix}"));
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
            .and_then(|()| write_atomically(&path, table))
            .with_context(|| format!("cannot write {}", path.display()))?;
        // Scripts that wrap rocprofv3-avail look for this line.
        output::print(&format!(
            "Opened result file: {}\n",
            output::escape(&path.to_string_lossy())
        ))?;
    }
    Ok(())
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
