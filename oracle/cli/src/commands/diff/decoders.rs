//! `diff --old --new`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rocprof_oracle_findings::Finding;
use rocprof_oracle_traces::{Change, Engine, Example, Explainer, IsaFinder, rules};
use serde_json::json;

use super::{Args, DECODERS};
use crate::commands::Outcome;
use crate::commands::decoder_args::RUST;
use crate::commands::verdict::conclude;
use crate::discovery::{Inputs, discover};
use crate::output::OutputFormat;
use crate::relabel::{check_flags, relabel};
use crate::trace_file::with_trace;

/// A decoder that is simply broken differs in every way. The text shows this many.
const MAX_SHOWN: usize = 25;

pub(super) fn run(args: &Args, names: [&Path; 2]) -> Result<Outcome> {
    let inputs = discover(&args.paths)?;
    let traces = inputs.traces.len() + inputs.fixtures.len();
    ensure!(traces > 0, "no thread trace was found");
    let engines = engines(args, names)?;
    let finder = args.decoding.isa.finder()?;
    let (explainer, findings) = explain(&finder, &inputs, engines.each_ref())?;
    let mut findings = relabel(findings, &inputs, &check_flags(&engines, args.profile, &finder))?;
    let (changes, compared) = (explainer.changes(), explainer.compared());
    let shown = if args.decoding.format == OutputFormat::Text { MAX_SHOWN } else { usize::MAX };
    findings.extend(changes.iter().take(shown).map(|change| finding(change, args, names, &finder)));

    let [old, new] = engines.each_ref().map(Engine::identity);
    let cut = if changes.len() > shown { "; --format json has them all" } else { "" };
    let summary = format!(
        "{} change(s) from {old} to {new} in {traces} trace(s), {} waves, {} instructions{cut}",
        changes.len(),
        compared.waves,
        compared.instructions
    );
    let more = json!({"old": old, "new": new, "compared": compared, "changes": changes});
    conclude(args.decoding.format, &findings, &summary, more)
}

/// Plain `rust` follows the other decoder, so that only what its profile does not foresee differs.
fn engines(args: &Args, names: [&Path; 2]) -> Result<[Engine; 2]> {
    let fixed = |name: &Path| -> Result<Option<Engine>> {
        Ok(match name.to_str().and_then(|name| name.strip_prefix(RUST)?.strip_prefix('@')) {
            Some(version) => Some(Engine::rust(version.parse()?)),
            None if name == RUST => None,
            None => Some(args.decoding.limits.engine(name, None)?),
        })
    };
    let fixed = [fixed(names[0])?, fixed(names[1])?];
    let library = fixed.iter().flatten().find(|engine| engine.identity().path.is_some());
    let profile = args.profile.or(library.map(Engine::profile)).unwrap_or_default();
    Ok(fixed.map(|engine| engine.unwrap_or_else(|| Engine::rust(profile))))
}

fn explain(
    finder: &IsaFinder,
    inputs: &Inputs,
    engines: [&Engine; 2],
) -> Result<(Explainer, Vec<Finding>)> {
    let (mut explainer, mut findings) = (Explainer::default(), inputs.findings.clone());
    for path in inputs.traces.iter().chain(&inputs.fixtures) {
        let shown = inputs.shown(path);
        let added =
            with_trace(path, finder, &mut findings, |it| explainer.add(&shown, it, engines));
        findings.extend(match added {
            Ok(added) => added.with_context(|| format!("cannot compare {}", shown.display()))?,
            Err(error) => vec![rules::UNREADABLE.finding(format!("{error:#}")).in_file(path)],
        });
    }
    if !explainer.saw_waves() && findings.is_empty() {
        findings.push(rules::EMPTY_CAPTURE.finding("no trace holds a wave or an occupancy record"));
    }
    Ok((explainer, findings))
}

fn finding(change: &Change, args: &Args, [old, new]: [&Path; 2], finder: &IsaFinder) -> Finding {
    let Example { trace, description, packet_offset, instruction, .. } = &change.example;
    let offset = packet_offset.map(|at| format!(", packet offset {at}")).unwrap_or_default();
    let text = instruction.as_ref().map(|text| format!(" (`{text}`)")).unwrap_or_default();
    let others = match change.traces - 1 {
        0 => String::new(),
        others => format!(" (and {others} more trace(s))"),
    };
    // For a trace in an archive, that is the archive.
    let input = Path::new(trace).ancestors().find(|path| path.exists()).unwrap_or(trace.as_ref());
    let words = ["diff".as_ref(), "--old".as_ref(), old, "--new".as_ref(), new, input];
    let profile = args.profile.map(|profile| format!("--profile={profile}"));
    let command = words.map(|word| word.display().to_string()).into_iter().chain(profile);
    DECODERS
        .finding(&change.message)
        .with_count(change.count)
        .with_detail(format!("first in {trace}{offset}{others}\n{description}{text}"))
        .with_command(command.chain(finder.flags()))
}
