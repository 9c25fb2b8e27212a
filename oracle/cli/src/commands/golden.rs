//! `golden check` and `golden update`.

use std::path::PathBuf;

use anyhow::ensure;
use rocprof_oracle_sqtt::Profile;
use serde_json::json;

use super::Outcome;
use super::decoder_args::{DecodingArgs, RUST};
use super::verdict::{conclude, has_error};
use crate::discovery::discover;
use crate::golden::{Decoding, Store, Subjects, unsound_runs};
use crate::output::{self, OutputFormat};
use crate::relabel::{check_flags, relabel};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compare the results of PATH with the goldens; a missing or orphaned one fails too
    Check(Common),
    /// Make the goldens those of PATH: add, replace and remove
    Update(Common),
}

#[derive(clap::Args)]
struct Common {
    /// Captures, runs and counter catalogs: a folder, an archive or a file
    path: PathBuf,
    /// The folder of goldens, which holds those of this PATH only
    #[arg(long, value_name = "DIR", default_value = "golden")]
    dir: PathBuf,
    /// What decodes the thread traces
    #[arg(long, value_name = "rust|LIB", default_value = RUST)]
    decoder: PathBuf,
    /// The release that the Rust decoder follows
    #[arg(long, value_name = "VERSION")]
    profile: Option<Profile>,
    #[command(flatten)]
    decoding: DecodingArgs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Outcome> {
    let is_update = matches!(args.action, Action::Update(_));
    let (Action::Check(args) | Action::Update(args)) = args.action;
    let inputs = discover(std::slice::from_ref(&args.path))?;
    let library = (args.decoder != *RUST).then(|| args.decoding.limits.engine(&args.decoder, None));
    let decoding = Decoding {
        library: library.transpose()?,
        profile: args.profile,
        isa: args.decoding.isa.finder()?,
    };
    let Subjects { list, mut findings } = Subjects::of(&inputs, &args.path, &decoding)?;
    let path = args.path.display();
    ensure!(!list.is_empty() || has_error(&findings), "no trace, run or catalog under {path}");

    let store = Store::open(&args.dir, &list)?;
    let (count, dir) = (list.len(), args.dir.display());
    let mut changes = Vec::new();
    let summary = if is_update {
        let job = rocprof_oracle_runs::group(&inputs.run_files);
        findings.extend(unsound_runs(&job, !inputs.traces.is_empty())?);
        if has_error(&findings) {
            format!("nothing was written to {dir}")
        } else {
            changes = store.update()?;
            format!("{count} golden(s) in {dir}, {} file(s) changed", changes.len())
        }
    } else {
        findings.extend(store.check());
        format!("{count} snapshot(s) compared with {dir}, {} finding(s)", findings.len())
    };
    let flags = check_flags(decoding.library.as_slice(), decoding.profile, &decoding.isa);
    let findings = relabel(findings, &inputs, &flags)?;
    let changes: Vec<_> =
        changes.iter().map(|(what, at)| format!("{what} {}", at.display())).collect();
    if args.decoding.format == OutputFormat::Text {
        changes
            .iter()
            .try_for_each(|line| output::print(&format!("{}\n", output::escape(line))))?;
    }
    conclude(
        args.decoding.format,
        &findings,
        &summary,
        json!({"snapshots": count, "changes": changes}),
    )
}
