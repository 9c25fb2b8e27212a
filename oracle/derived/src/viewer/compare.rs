//! Finds the profiles that explain the files, and reports what none explains.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding, MAX_EXAMPLES, Rule};
use rocprof_oracle_records::{Batch, Pc};
use rocprof_oracle_sqtt::{Behaviours, Profile};
use rocprof_oracle_traces::{Engine, IsaFinder, IsaSource, Trace, TraceIsa};

use super::coverage::Coverage;
use super::difference::{RowCounts, place};
use super::expected::Expected;
use super::files::{Files, file_of};
use super::fit::{Differences, Fit};
use super::folder::Name;
use super::model::VERSION;
use super::model::records::Series;
use super::table::{Digests, Part, Rows, Table, WavePart, part_of};
use super::texts;
use super::unconfirmed::{RowsBySide, Side};
use super::wait_lists::WaitLists;
use crate::error::FileError;
use crate::output::{Output, OutputReport};
use crate::pairing::shader_engines;
use crate::rules;

/// Trying switches takes some tens of decodes, so longer captures are fitted by releases alone.
const MAX_BYTES_FOR_SWITCHES: u64 = 16 << 20;

/// Compares, and returns the newest release that comes closest.
pub(crate) fn compare(
    output: &Output,
    finder: &IsaFinder,
    report: &mut OutputReport,
    findings: &mut Vec<Finding>,
) -> Result<Profile, FileError> {
    let files = Files::open(output.folder.as_deref(), &output.statistics, findings);
    let programs: Vec<_> = output.traces.iter().map(|trace| finder.find(trace)).collect();
    // The control files of upstream's tests are the only ISA that their traces come with.
    let fallback = files.statistics.as_ref().map(|file| file.texts.listing()).unwrap_or_default();
    let mut traces = Vec::new();
    for ((engine, path), program) in shader_engines(&output.traces).into_iter().zip(&programs) {
        let isa: &dyn TraceIsa = match program.source() {
            IsaSource::None | IsaSource::Statistics if !fallback.is_empty() => &fallback,
            _ => &**program,
        };
        traces.push((engine, Trace::open(path, isa).map_err(|e| FileError::new(path, e))?));
    }
    let coverage = Coverage::new(&files, !traces.is_empty());
    let mut comparison = Comparison { output, files: &files, traces, coverage };
    let found = comparison.read_files(report, findings);
    let unsorted = |error: io::Error| FileError::new(output.path(), error);
    let fit = comparison.closest(&found, findings).map_err(unsorted)?;
    findings.extend(comparison.differences(&fit, &found.tables()).map_err(unsorted)?);
    let texts = texts::check(&files, programs.first().map(|program| &**program));
    findings.extend(texts.into_iter().map(|finding| finding.in_file(output.path())));
    findings.extend(comparison.unnamed_kernel());
    findings.extend(comparison.left_out(&fit));
    findings.extend(fit.findings().map(|finding| finding.in_file(output.path())));
    if !output.traces.is_empty() {
        report.profiles = fit.names();
    }
    Ok(fit.profiles.last().copied().unwrap_or_default())
}

fn holds_clock_samples(tables: &BTreeSet<Table>) -> bool {
    tables.iter().any(|table| matches!(table, Table::Series(Series::Realtime, _)))
}

struct Comparison<'a> {
    output: &'a Output,
    files: &'a Files,
    /// Each trace, with its shader engine.
    traces: Vec<(u32, Trace<'a>)>,
    coverage: Coverage<'a>,
}

impl Comparison<'_> {
    fn read_files(&mut self, report: &mut OutputReport, findings: &mut Vec<Finding>) -> Digests {
        let (mut found, mut waits) = (Digests::default(), WaitLists::new(self.files));
        let mut add = |table, row: &[i64]| {
            report.count(table);
            found.add(table, row);
        };
        let failures = self.files.read(|_| true, &mut add, &mut |name, wave| waits.add(name, wave));
        self.coverage.unreadable.extend(failures.iter().map(|(table, _)| *table));
        if let Some((_, first)) = failures.first() {
            let others = failures.iter().skip(1).map(|(_, error)| error.to_string());
            let finding = first.finding(&rules::UNREADABLE).with_examples(others);
            findings.push(finding.with_count(failures.len() as u64));
        }
        findings.extend(self.coverage.missing_files().chain(self.coverage.missing_companions()));
        findings.extend(waits.finding().map(|finding| finding.in_file(self.output.path())));
        if !self.traces.is_empty() {
            let shown = found.tables().into_iter().filter_map(Table::shader_engine);
            self.coverage.untraced.extend(shown.filter(|n| self.traces.iter().all(|t| t.0 != *n)));
            let untraced = self.coverage.untraced.iter().map(|engine| format!("SE {engine}"));
            let what = "a shader engine of the viewer files has no trace";
            findings.extend(self.finding(untraced.collect(), &rules::MISSING_FILE, what));
        }
        found
    }

    /// What the files should hold. With no traces, the wave files stand in for a decode.
    fn expect(
        &self,
        behaviours: Behaviours,
        with_wave_states: bool,
        rows: &mut Rows<'_>,
    ) -> io::Result<()> {
        let engine = Engine::rust_with(behaviours);
        let mut expected = Expected::new(self.files, with_wave_states, rows);
        for (shader_engine, trace) in &self.traces {
            // rocprofv3 keeps what it got before a decode failed, so the ending does not matter.
            engine.decode(trace, &mut |batch: Batch<'_>| expected.accept(*shader_engine, batch));
        }
        if self.traces.is_empty() {
            self.files.waves().for_each(|(name, wave)| expected.list_wave(name, &wave));
        }
        expected.finish()
    }

    /// How the records of a decoder differ from the files, wave states aside.
    fn measure(&self, behaviours: Behaviours, found: &Digests) -> Differences {
        let mut expected = Digests::default();
        let result = self.expect(behaviours, false, &mut |table, row| expected.add(table, row));
        result.expect("only wave states use the disk");
        let mut parts = found.differences(&expected);
        let counts = |it| self.coverage.includes(it) && !matches!(it, Table::WaveStates(..));
        parts.retain(|&(table, _)| counts(table));
        Differences { parts, tables: expected.tables(), checksum: expected.checksum(counts) }
    }

    fn closest(&self, found: &Digests, findings: &mut Vec<Finding>) -> io::Result<Fit> {
        let mut has_clock_samples = false;
        let mut measure = |behaviours| {
            let differences = self.measure(behaviours, found);
            has_clock_samples |= holds_clock_samples(&differences.tables);
            differences
        };
        let mut fit = match self.traces.len() {
            0 => Fit::of(Behaviours::default(), &mut measure),
            _ => Fit::closest_release(&mut measure),
        };
        let traces = self.traces.iter().map(|(_, trace)| trace);
        if traces.clone().map(Trace::bytes).sum::<u64>() <= MAX_BYTES_FOR_SWITCHES
            && let Some(architecture) = traces.clone().find_map(Trace::architecture)
        {
            let has_events = self.files.occupancy.as_ref().is_some_and(|file| file.has_events);
            fit = fit.with_switches(architecture, has_events, &mut measure);
        }
        // A decoder that gives no clock samples explains an empty file, but then none is written.
        let is_emptied = self.coverage.includes(Table::Frequency)
            && !holds_clock_samples(&found.tables())
            && !holds_clock_samples(&fit.differences.tables);
        if is_emptied && has_clock_samples {
            let message = "realtime.json holds none of the traces' clock samples";
            findings.push(rules::MISMATCH.finding(message).in_file(self.output.path()));
        }
        // Without traces, a wave file that is missing or wrong would be blamed on the wave states.
        let knows_waves = !self.traces.is_empty() || fit.differences.parts.is_empty();
        if knows_waves && self.coverage.includes_wave_states() {
            let mut expected = Digests::default();
            self.expect(fit.behaviours, true, &mut |table, row| expected.add(table, row))?;
            let parts = found.differences(&expected).into_iter();
            let parts = parts.filter(|&(table, _)| self.coverage.includes(table));
            fit.differences.parts.extend(parts);
        }
        Ok(fit)
    }

    fn differences(&self, fit: &Fit, found: &BTreeSet<Table>) -> io::Result<Vec<Finding>> {
        // The first part that differs in each file, by the kind of difference.
        let (mut totals, mut records, mut unconfirmed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut missing, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let only_read = self.unconfirmed_parts(fit)?;
        for &part @ (table, _) in &fit.differences.parts {
            let is_confirmed = table.is_confirmed() && !only_read.contains(&part);
            match table {
                Table::Wave(name, _) if !found.contains(&Table::Wave(name, WavePart::Head)) => {
                    missing.insert(Name::Wave(name));
                }
                Table::WaveStates(state, _)
                    if !self.files.folder.files.contains_key(&Name::WaveStates(state)) =>
                {
                    missing.insert(Name::WaveStates(state));
                }
                _ if !seen.insert((file_of(table), is_confirmed)) => {}
                _ if !is_confirmed => unconfirmed.push(part),
                Table::Code | Table::Statistics => totals.push(part),
                _ => records.push(part),
            }
        }
        let shown = [&totals, &records, &unconfirmed].map(|parts| parts.iter().take(MAX_EXAMPLES));
        let row_counts = self.row_counts(fit.behaviours, shown.into_iter().flatten().copied())?;
        let describe = |parts: Vec<Part>| -> Examples {
            let words = |part| row_counts.get(part).map(|counts| self.describe(part.0, counts));
            parts.iter().map(|part| words(part).unwrap_or_default()).collect()
        };
        let against = match self.traces.len() {
            0 => "the wave files".to_owned(),
            _ => format!("a decode (closest profile: {})", fit.describe()),
        };
        let missing = missing.iter().map(ToString::to_string).collect();
        let only_read =
            format!("a viewer file differs from {against} in what was only read in source");
        let findings = [
            (
                missing,
                &rules::MISSING_FILE,
                "a file of waves or their states is missing".to_owned(),
            ),
            (describe(records), &rules::MISMATCH, format!("a viewer file differs from {against}")),
            (describe(totals), &rules::STATISTICS, format!("statistics differ from {against}")),
            (describe(unconfirmed), &rules::UNCONFIRMED, only_read),
        ];
        Ok(Vec::from_iter(findings.into_iter().filter_map(|it| self.finding(it.0, it.1, &it.2))))
    }

    /// The parts that differ only in rows which no release that was run would give.
    fn unconfirmed_parts(&self, fit: &Fit) -> io::Result<BTreeSet<Part>> {
        let parts = &fit.differences.parts;
        if fit.behaviours.was_run() || parts.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut rows = RowsBySide::new(parts);
        self.files.read(
            |_| true,
            &mut |table, row| rows.add(Side::Files, table, row),
            &mut |_, _| {},
        );
        let with_wave_states =
            parts.iter().any(|(table, _)| matches!(table, Table::WaveStates(..)));
        for (side, decoder) in
            [(Side::Closest, fit.behaviours), (Side::Release, Behaviours::default())]
        {
            self.expect(decoder, with_wave_states, &mut |table, row| rows.add(side, table, row))?;
        }
        rows.unconfirmed()
    }

    /// Fetches `parts` again from both sides.
    fn row_counts(
        &self,
        behaviours: Behaviours,
        parts: impl Iterator<Item = Part>,
    ) -> io::Result<BTreeMap<Part, RowCounts>> {
        let mut by_part: BTreeMap<_, _> = parts.map(|part| (part, RowCounts::default())).collect();
        let wanted: BTreeSet<Table> = by_part.keys().map(|&(table, _)| file_of(table)).collect();
        let mut count = |table, row: &[i64], weight| {
            if let Some(counts) = by_part.get_mut(&part_of(table, row)) {
                counts.add(row, weight);
            }
        };
        if !wanted.is_empty() {
            let is_wanted = |file| wanted.contains(&file);
            self.files.read(is_wanted, &mut |table, row| count(table, row, 1), &mut |_, _| {});
            let with_wave_states = wanted.iter().any(|file| matches!(file, Table::WaveStates(..)));
            self.expect(behaviours, with_wave_states, &mut |table, row| count(table, row, -1))?;
        }
        Ok(by_part)
    }

    fn describe(&self, table: Table, counts: &RowCounts) -> String {
        let names: Vec<_> = self.output.statistics.iter().map(|path| file_name(path)).collect();
        let source = if self.traces.is_empty() { "the waves give" } else { "the decode gives" };
        let words = counts.describe(table, source);
        let text = self.files.totals().find(|(known, _)| *known == table).and_then(|(_, file)| {
            let row = counts.first_rows().into_iter().flatten().min()?;
            file.texts.get(Pc::new(row[0].cast_unsigned(), row[1].cast_unsigned()))
        });
        let text = text.map(|text| format!(" ({text:.80})")).unwrap_or_default();
        format!("{}: {words}{text}", place(table, &names.join(" + ")))
    }

    /// rocprofv3 always names kernel 0, which stands for an unknown entry point.
    fn unnamed_kernel(&self) -> Option<Finding> {
        let kernels = &self.files.occupancy.as_ref()?.kernels;
        let is_due = !self.traces.is_empty() && self.files.folder.version() == Some(VERSION);
        let message = "occupancy.json: `dispatches` lacks kernel 0";
        (is_due && !kernels.contains_key(&0))
            .then(|| rules::MISMATCH.finding(message).in_file(self.output.path()))
    }

    fn left_out(&self, fit: &Fit) -> Option<Finding> {
        if self.traces.is_empty() {
            let message = "not cross-checked: no one capture's traces were found beside it";
            return Some(rules::NOT_COMPARED.finding(message).in_file(self.output.path()));
        }
        let absent = fit.differences.tables.iter().filter_map(|&table| match table {
            Table::Series(series, _) if self.coverage.leaves_out(series) => Some(place(table, "")),
            _ => None,
        });
        let what = "the traces hold records for which the writer made no file";
        self.finding(absent.collect(), &rules::NOT_COMPARED, what)
    }

    fn finding(&self, examples: Examples, rule: &Rule, what: &str) -> Option<Finding> {
        Some(examples.finding_with_first(rule, what)?.in_file(self.output.path()))
    }
}

impl OutputReport {
    fn count(&mut self, table: Table) {
        match table {
            Table::Wave(_, WavePart::Head) => self.waves += 1,
            Table::Wave(_, WavePart::Instructions) => self.instructions += 1,
            Table::Series(..) => self.records += 1,
            Table::Code | Table::Statistics => self.statistics += 1,
            _ => {}
        }
    }
}
