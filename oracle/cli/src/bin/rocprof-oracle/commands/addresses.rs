//! `addresses`: per-lane address traces, with the flags and the output of upstream's
//! `sqtt_memory_trace.py`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use rocprof_oracle_derived::markers::{Found, Funcmaps, JsonWriter, Slot, Source, Summary};
use rocprof_oracle_files::AtomicFile;
use rocprof_oracle_findings::{Finding, Severity};
use rocprof_oracle_sqtt::Behaviours;
use rocprof_oracle_traces::Engine;

use super::Outcome;
use super::decoder_args::LimitArgs;
use crate::output::{self, tell};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder that holds shaderdata_*.json or raw traces, at any depth
    dir: PathBuf,
    /// Code objects with a .sqtt_funcmap section [default: *code_object_id*.out under DIR]
    #[arg(long, short, value_name = "FILE", num_args = 1..)]
    code_objects: Vec<PathBuf>,
    /// Demangle C++ names in messages
    #[arg(long, short)]
    demangle: bool,
    /// Only this compute unit or workgroup processor
    #[arg(long, value_name = "N")]
    cu: Option<u32>,
    /// Only this SIMD
    #[arg(long, value_name = "N")]
    simd: Option<u32>,
    /// Only this wave slot
    #[arg(long, value_name = "N")]
    wave: Option<u32>,
    /// Write the JSON here instead of to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also print a summary with the strides between lanes, on standard error
    #[arg(long, short)]
    summary: bool,
    /// Read the raw traces, through this decoder, even where there is shaderdata JSON
    #[arg(long, value_name = "rust|LIB")]
    decoder: Option<String>,
    /// What the Rust decoder imitates: a release, with any switches, or a file of `probe --save`
    #[arg(long, value_name = "PROFILE", value_parser = super::decoder_args::parse_profile)]
    profile: Option<Behaviours>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let (sources, code_objects) = args.inputs()?;
    let decoder = args.limits.engine(args.decoder.as_deref().unwrap_or("rust"), args.profile)?;
    let (funcmaps, mut findings) = Funcmaps::load(&code_objects, args.demangle);
    if funcmaps.is_empty() && findings.is_empty() {
        anyhow::bail!("none of the {} code objects has a .sqtt_funcmap", code_objects.len());
    }
    tell(format!("Found {} trace dir(s), {} code object(s)", sources.len(), code_objects.len()));
    let mut job = Job { args: &args, decoder, funcmaps, findings: &mut findings };
    match &args.output {
        Some(path) => {
            let cannot_write = || format!("{} was not written", path.display());
            let mut file = AtomicFile::create(path).with_context(cannot_write)?;
            let count = job.write(&sources, &mut file).with_context(cannot_write)?;
            file.commit().with_context(cannot_write)?;
            tell(format!("Wrote {count} traces to {}", path.display()));
        }
        None => drop(job.write(&sources, &mut output::stream())?),
    }
    if !findings.is_empty() {
        // There is nowhere left to report a failure to.
        let _ = write!(anstream::stderr(), "\n{}", rocprof_oracle::render::findings(&findings));
    }
    let fatal = if args.strict { Severity::Warning } else { Severity::Error };
    let fails = findings.iter().any(|finding| finding.severity >= fatal);
    Ok(if fails { Outcome::Findings } else { Outcome::Passed })
}

impl Args {
    fn inputs(&self) -> anyhow::Result<(Vec<Source>, Vec<PathBuf>)> {
        let dir = self.dir.display();
        ensure!(self.dir.is_dir(), "{dir} is not a directory");
        let found = Found::under(&self.dir)?;
        let is_raw = self.decoder.is_some() || self.profile.is_some();
        let wanted = if is_raw { "*.att" } else { "shaderdata_*.json or *.att" };
        let sources =
            if is_raw || found.folders.is_empty() { found.captures } else { found.folders };
        ensure!(!sources.is_empty(), "no {wanted} files found under {dir}");
        let named = &self.code_objects;
        if let Some(absent) = named.iter().find(|file| !file.is_file()) {
            anyhow::bail!("{} is not a file", absent.display());
        }
        let code_objects = if named.is_empty() { found.code_objects } else { named.clone() };
        ensure!(!code_objects.is_empty(), "no code objects found under {dir}: use --code-objects");
        Ok((sources, code_objects))
    }

    fn selects(&self, slot: Slot) -> bool {
        [(self.cu, slot.cu), (self.simd, slot.simd), (self.wave, slot.wave)]
            .into_iter()
            .all(|(wanted, own)| wanted.is_none_or(|wanted| wanted == u32::from(own)))
    }
}

struct Job<'a> {
    args: &'a Args,
    decoder: Engine,
    funcmaps: Funcmaps,
    findings: &'a mut Vec<Finding>,
}

impl Job<'_> {
    /// Writes the JSON to `out` and the rest to standard error. Returns how many traces it wrote.
    fn write(&mut self, sources: &[Source], out: &mut dyn Write) -> io::Result<u64> {
        let (mut json, mut summary) = (JsonWriter::new(out), Summary::default());
        let mut records = 0;
        for source in sources {
            let (words, unread) = source.read(&self.decoder);
            self.findings.extend(unread);
            let mut traces = 0;
            let faults = words.extract(&self.funcmaps, &mut |trace| {
                traces += 1;
                if !self.args.selects(trace.slot) {
                    return Ok(());
                }
                if self.args.summary {
                    summary.add(trace);
                }
                json.add(trace)
            })?;
            self.findings.extend(faults);
            records += words.records();
            if words.records() > 0 {
                let name = source.path().file_name().unwrap_or_default().display();
                tell(format!("  {name}: {} records, {traces} address traces", words.records()));
            }
        }
        let is_raw = matches!(sources, [Source::Traces(_), ..]);
        if is_raw && records == 0 && self.findings.is_empty() {
            return Err(io::Error::other("the traces hold no shaderdata"));
        }
        let count = json.count();
        json.finish()?;
        tell(format!("Total: {records} records, {count} address traces (after filters)"));
        if self.args.summary {
            let mut stderr = BufWriter::new(io::stderr().lock());
            summary.write(&mut |text| stderr.write_all(output::escape_lines(text).as_bytes()))?;
            stderr.flush()?;
        }
        Ok(count)
    }
}
