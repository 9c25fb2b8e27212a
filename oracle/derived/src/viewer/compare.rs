//! Finds the profiles that explain the files, and reports what none explains.

use std::collections::{BTreeMap, BTreeSet};

use rocprof_oracle_files::file_name;
use rocprof_oracle_findings::{Examples, Finding, MAX_EXAMPLES, Rule};
use rocprof_oracle_records::Batch;
use rocprof_oracle_records::Pc;
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::{Engine, IsaFinder, IsaSource, Trace, TraceIsa};

use super::coverage::Coverage;
use super::decoded::Writer;
use super::difference::{RowCounts, place};
use super::files::{Files, file_of};
use super::table::{Digests, Part, Rows, Table, WavePart, part_of};
use crate::error::FileError;
use crate::output::{Output, OutputReport, name_profiles};
use crate::pairing::shader_engines;
use crate::rules;

/// Compares, and returns the profiles that come closest.
pub(crate) fn compare(
    output: &Output,
    finder: &IsaFinder,
    report: &mut OutputReport,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Profile>, FileError> {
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
    let closest = comparison.closest(&found);
    findings.extend(comparison.differences(&closest, &found.tables()));
    findings.extend(comparison.left_out(&closest));
    Ok(closest.profiles)
}

struct Comparison<'a> {
    output: &'a Output,
    files: &'a Files,
    /// Each trace, with its shader engine.
    traces: Vec<(u32, Trace<'a>)>,
    coverage: Coverage<'a>,
}

#[derive(Default)]
struct Closest {
    profiles: Vec<Profile>,
    /// What differs under the first profile, and all tables that its decode gives.
    parts: BTreeSet<Part>,
    tables: BTreeSet<Table>,
}

impl Comparison<'_> {
    fn read_files(&mut self, report: &mut OutputReport, findings: &mut Vec<Finding>) -> Digests {
        let mut found = Digests::default();
        let failures = self.files.read(|_| true, &mut |table, row| {
            report.count(table);
            found.add(table, row);
        });
        self.coverage.unreadable.extend(failures.iter().map(|(table, _)| *table));
        if let Some((_, first)) = failures.first() {
            let others = failures.iter().skip(1).map(|(_, error)| error.to_string());
            let finding = first.finding(&rules::UNREADABLE).with_examples(others);
            findings.push(finding.with_count(failures.len() as u64));
        }
        findings.extend(self.coverage.missing_files());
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
    fn expect(&self, profile: Profile, rows: &mut Rows<'_>) {
        let mut writer = Writer::new(self.files, rows);
        for (engine, trace) in &self.traces {
            // rocprofv3 keeps what it got before a decode failed, so the ending does not matter.
            Engine::rust(profile).decode(trace, &mut |b: Batch<'_>| writer.accept(*engine, b));
        }
        if self.traces.is_empty() {
            self.files.waves().for_each(|(name, wave)| writer.list_wave(name, &wave));
        }
        writer.finish();
    }

    fn closest(&self, found: &Digests) -> Closest {
        let profiles = if self.traces.is_empty() { &Profile::ALL[..1] } else { Profile::ALL };
        let mut closest: Option<Closest> = None;
        for &profile in profiles {
            let mut expected = Digests::default();
            self.expect(profile, &mut |table, row| expected.add(table, row));
            let mut parts = found.differences(&expected);
            parts.retain(|&(table, _)| self.coverage.includes(table));
            match &mut closest {
                Some(best) if best.parts == parts => best.profiles.push(profile),
                Some(best) if best.parts.len() <= parts.len() => {}
                _ => {
                    let tables = expected.tables();
                    closest = Some(Closest { profiles: vec![profile], parts, tables });
                }
            }
        }
        closest.unwrap_or_default()
    }

    fn differences(&self, closest: &Closest, found: &BTreeSet<Table>) -> Vec<Finding> {
        // The first part that differs in each file, by the kind of difference.
        let (mut missing, mut totals, mut records) = (Vec::new(), Vec::new(), Vec::new());
        let mut seen = BTreeSet::new();
        for &part @ (table, _) in &closest.parts {
            match table {
                Table::Wave(name, _) if !found.contains(&Table::Wave(name, WavePart::Head)) => {
                    missing.push(name);
                }
                _ if !seen.insert(file_of(table)) => {}
                Table::Code | Table::Statistics => totals.push(part),
                _ => records.push(part),
            }
        }
        missing.dedup();
        let shown = totals.iter().chain(records.iter().take(MAX_EXAMPLES));
        let row_counts = self.row_counts(closest.profiles[0], shown.copied());
        let describe = |parts: Vec<Part>| -> Examples {
            let words = |part| row_counts.get(part).map(|counts| self.describe(part.0, counts));
            parts.iter().map(|part| words(part).unwrap_or_default()).collect()
        };
        let against = match self.traces.len() {
            0 => "the wave files".to_owned(),
            _ => format!("a decode (closest profile: {})", name_profiles(&closest.profiles)),
        };
        let missing = missing.iter().map(ToString::to_string).collect();
        [
            (missing, &rules::MISSING_FILE, "a wave file is missing".to_owned()),
            (describe(records), &rules::MISMATCH, format!("a viewer file differs from {against}")),
            (describe(totals), &rules::STATISTICS, format!("statistics differ from {against}")),
        ]
        .into_iter()
        .filter_map(|(examples, rule, what)| self.finding(examples, rule, &what))
        .collect()
    }

    /// Fetches `parts` again from both sides.
    fn row_counts(
        &self,
        profile: Profile,
        parts: impl Iterator<Item = Part>,
    ) -> BTreeMap<Part, RowCounts> {
        let mut row_counts: BTreeMap<_, _> =
            parts.map(|part| (part, RowCounts::default())).collect();
        let wanted: BTreeSet<Table> = row_counts.keys().map(|&(table, _)| file_of(table)).collect();
        let mut count = |table, row: &[i64], weight| {
            if let Some(counts) = row_counts.get_mut(&part_of(table, row)) {
                counts.add(row, weight);
            }
        };
        if !wanted.is_empty() {
            self.files.read(|file| wanted.contains(&file), &mut |table, row| count(table, row, 1));
            self.expect(profile, &mut |table, row| count(table, row, -1));
        }
        row_counts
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

    fn left_out(&self, closest: &Closest) -> Option<Finding> {
        if self.traces.is_empty() {
            let message = "not cross-checked: no one capture's traces were found beside it";
            return Some(rules::NOT_COMPARED.finding(message).in_file(self.output.path()));
        }
        let absent = closest.tables.iter().filter_map(|&table| match table {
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
