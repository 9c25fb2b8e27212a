//! Perfetto's counter tracks, rebuilt from the records and compared sample by sample.

mod counters;
mod memory;
mod samples;

use rocprof_oracle_findings::counted;
use rocprof_oracle_formats::{Format, Writer};

use counters::Totals;
use memory::Drawing;
use samples::{Proposals, Verdict, View};

use crate::check::Outcome;
use crate::compare::Agreed;
use crate::differences::COUNTER_TOTALS;
use crate::evidence::{Evidence, Field, Source, TrackKind};
use crate::rules;

pub(crate) fn check_tracks(evidence: &Evidence, agreed: &Agreed, outcome: &mut Outcome) {
    // Tracks name their process by its id alone.
    if evidence.processes.share_a_pid() {
        return;
    }
    let saw_every_record = |source: &&Source| !(agreed.has_window && source.is_converted());
    let files = evidence.sources.iter().filter(|source| source.format == Format::Perfetto);
    for perfetto in files.filter(saw_every_record) {
        let view = View { evidence, perfetto };
        let totals = Totals::of(view, agreed);
        for kind in TrackKind::ALL.into_iter().filter(|kind| can_be_rebuilt(view, *kind)) {
            if perfetto.sample_counts[kind as usize] > 0 || must_be_drawn(view, kind) {
                let verdict = closest(judge(view, kind, agreed, &totals));
                report(view, kind, "counter track sample", verdict, outcome);
            }
        }
        if !perfetto.annotations.is_empty() && can_be_rebuilt(view, TrackKind::Counters) {
            let verdict = counters::judge_annotations(view, agreed, &totals);
            report(view, TrackKind::Counters, "kernel annotation", verdict, outcome);
        }
    }
}

/// Whether some format has all the records that the track shows, with their amounts.
fn can_be_rebuilt(view: View, kind: TrackKind) -> bool {
    let category = kind.category();
    let amount = if kind == TrackKind::Counters { Field::Value } else { Field::Bytes };
    let needed = Field::mask(&[Field::Start, amount]);
    let has_amounts = |source: &Source| {
        let would_hold_any =
            matches!(source.format, Format::Json | Format::Rocpd) && !source.is_our_conversion;
        source.is_complete(&category)
            && match source.row_count(&category) {
                0 => would_hold_any && source.holds_records(),
                _ => source.fields_of(&category) & needed == needed,
            }
    };
    let has_agent_table =
        view.evidence.processes.all.iter().all(|process| !process.agents.is_empty());
    // Without that table, only the converter's own files are sure to label agents as it does.
    // Our convert labels them after a table that it made up.
    let labels_alike = |source: &Source| {
        has_agent_table || (source.writer == view.perfetto.writer && !source.is_our_conversion)
    };
    view.perfetto.is_complete(&category)
        && view.evidence.sources.iter().any(|source| has_amounts(source) && labels_alike(source))
}

/// Whether the release that wrote the file has such tracks.
fn must_be_drawn(view: View, kind: TrackKind) -> bool {
    let mut sources = view.evidence.sources.iter();
    match kind {
        // It has only the amounts that its source had.
        _ if view.perfetto.is_our_conversion => false,
        TrackKind::Copies | TrackKind::Allocations => true,
        // They came when scratch records got their size. The converter may use the allocations' track.
        TrackKind::Scratch => {
            let has_size =
                |source: &Source| source.fields_of(&kind.category()) & Field::Bytes.bit() != 0;
            !view.perfetto.is_converted()
                && sources.any(|source| !source.is_from_database() && has_size(source))
        }
        TrackKind::Counters => {
            sources.any(|source| source.has_streams || source.is_from_database())
        }
    }
}

fn drawings(writer: Writer) -> &'static [Drawing] {
    const PLAIN: Drawing = Drawing::FirstUse { with_scratch: false, with_virtual: true };
    match writer {
        Writer::Oracle => &[Drawing::LatestUse],
        Writer::Direct => &[PLAIN, Drawing::InFlight, Drawing::LatestUse],
        _ => &[
            Drawing::FirstUse { with_scratch: true, with_virtual: true },
            Drawing::FirstUse { with_scratch: false, with_virtual: false },
            PLAIN,
            Drawing::LatestUse,
        ],
    }
}

/// A verdict for each way in which the track may have been drawn, each made on demand.
fn judge<'a>(
    view: View<'a>,
    kind: TrackKind,
    agreed: &'a Agreed,
    totals: &'a Totals,
) -> impl Iterator<Item = Verdict> {
    let samples = view.samples(kind);
    let drawings = drawings(view.perfetto.writer);
    let ways = if kind == TrackKind::Allocations { drawings.len() } else { 1 };
    drawings[..ways].iter().map(move |drawing| {
        let proposals: Proposals = match kind {
            TrackKind::Copies => memory::bytes_in_flight(view, memory::records(agreed, kind)),
            TrackKind::Allocations => memory::allocations(view, agreed, *drawing),
            TrackKind::Scratch => memory::scratch(view, agreed),
            TrackKind::Counters => counters::proposals(view, agreed),
        };
        proposals.judge(view, &samples, &|track, value| {
            kind == TrackKind::Counters && totals.explain_sample(track, value)
        })
    })
}

fn closest(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    let mut best = None::<Verdict>;
    for verdict in verdicts {
        if verdict.wrong.count == 0 {
            return verdict;
        }
        best = best.filter(|best| best.wrong.count <= verdict.wrong.count).or(Some(verdict));
    }
    best.unwrap_or_default()
}

fn report(view: View, kind: TrackKind, noun: &str, verdict: Verdict, outcome: &mut Outcome) {
    let (perfetto, category) = (view.perfetto, kind.category());
    outcome.report.compared_samples += verdict.compared;
    outcome.differences.add_examples(&COUNTER_TOTALS, perfetto.index, verdict.known);
    let finding = verdict.wrong.finding(&rules::COUNTER_TRACK, |count| {
        format!(
            "{} differs from the {category} records in {}",
            perfetto.label,
            counted(count, noun)
        )
    });
    outcome
        .findings
        .extend(finding.map(|finding| view.evidence.place(finding, perfetto.bit(), &category)));
}
