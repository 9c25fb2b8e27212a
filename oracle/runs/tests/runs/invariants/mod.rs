//! Defects that one format shows alone, each planted in every format that can hold it.

mod calls;
mod corpus;
mod counters;
mod explained;
mod kernels;
mod later;
mod memory;
mod samples;
mod tables;

use std::sync::Arc;

use rocprof_oracle_findings::{Finding, Rule, Severity};
use rocprof_oracle_formats::Format::{Csv, Json, Otf2, Perfetto, Rocpd};
use rocprof_oracle_formats::write::{self, write_run};
use rocprof_oracle_formats::{Category, Event, Format, KernelSymbol, PcSample, Process};
use rocprof_oracle_invariants::rules;
use rocprof_oracle_runs::Options;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::lab::{KERNEL, Verdict, is_named, nth, small_sample};

const ALL: &[Format] = &[Json, Rocpd, Csv, Perfetto, Otf2];
/// OTF2 has no ids or sizes.
const WITH_IDS: &[Format] = &[Json, Rocpd, Csv, Perfetto];
/// The timelines have no table of agents, and no records of counters or scratch memory.
const TABULAR: &[Format] = &[Json, Rocpd, Csv];
/// Only these have symbols, settings and the times of the process.
const EXACT: &[Format] = &[Json, Rocpd];

const COUNTERS: Category = Category::CounterCollection;
const SECOND: u64 = 1_000_000_000;

/// A run that has not been written yet.
#[derive(Clone)]
struct Draft {
    process: Process,
    events: Vec<Event>,
}

impl Draft {
    /// Two steps on two GPUs that list their limits, with counters and PC samples.
    fn lawful() -> Self {
        let mut sample = small_sample();
        sample.pc_samples = true;
        let mut draft = Self { process: sample.process(), events: sample.events().collect() };
        for (key, limit) in [
            ("workgroup_max_size", 1024),
            ("grid_max_size", u32::MAX),
            ("lds_size_in_kb", 64),
            ("max_engine_clk_fcompute", 2100),
            ("num_xcc", 8),
            ("simd_per_cu", 4),
            ("max_waves_per_simd", 8),
            ("max_waves_per_cu", 32),
        ] {
            draft.set_on_gpus(key, json!(limit));
        }
        draft
    }

    fn set_on_gpus(&mut self, key: &str, value: Value) {
        for gpu in &mut self.process.agents[1..] {
            gpu.properties.insert(key.into(), value.clone());
        }
    }

    fn configure(&mut self, key: &str, value: Value) {
        self.process.config.insert(key.into(), value);
    }

    fn first(&mut self, category: Category) -> &mut Event {
        nth(&mut self.events, category, 0)
    }

    fn named(&mut self, name: &str) -> &mut Event {
        self.events.iter_mut().find(|event| is_named(event, name)).unwrap()
    }

    fn each(&mut self, category: Category, edit: impl FnMut(&mut Event)) {
        self.events.iter_mut().filter(|event| event.category == category).for_each(edit);
    }

    /// Edits the kernel of a dispatch, and its counter record alike.
    fn dispatch(&mut self, id: u64, edit: impl Fn(&mut Event)) {
        let is_meant = |event: &&mut Event| event.dispatch_id == Some(id) && event.grid.is_some();
        self.events.iter_mut().filter(is_meant).for_each(edit);
    }

    /// Edits the symbol of the first kernel, wherever it is.
    fn symbol(&mut self, edit: impl FnOnce(&mut KernelSymbol)) {
        let mut symbol = self.first(KERNEL).symbol.clone().unwrap();
        edit(Arc::make_mut(&mut symbol));
        let held = self.events.iter_mut().filter_map(|event| event.symbol.as_mut());
        let all = held.chain(&mut self.process.kernel_symbols);
        all.filter(|it| it.id == symbol.id).for_each(|it| *it = symbol.clone());
    }

    fn sample(&mut self) -> &mut PcSample {
        self.first(Category::PcSampleStochastic).pc_sample.as_mut().unwrap()
    }

    fn remove(&mut self, is_lost: impl Fn(&Event) -> bool) {
        self.events.retain(|event| !is_lost(event));
    }

    fn write(&self, formats: &[Format]) -> TempDir {
        let (folder, options) = (TempDir::new().unwrap(), write::Options::new(formats));
        write_run(folder.path(), &options, &self.process, self.events.clone()).unwrap();
        folder
    }

    fn findings(&self, formats: &[Format]) -> Vec<Finding> {
        invariants_of(Verdict::of(self.write(formats).path()))
    }

    #[track_caller]
    fn assert_lawful(&self, formats: &[Format]) {
        formats.iter().for_each(|format| assert_eq!(self.findings(&[*format]), [], "{format}"));
    }
}

fn invariants_of(verdict: Verdict) -> Vec<Finding> {
    verdict.findings.into_iter().filter(|it| it.rule.starts_with("invariant/")).collect()
}

/// A finding to expect: its rule, its severity, and a part of its message.
type Expected<'a> = (Rule, Severity, &'a str);

fn has(findings: &[Finding], (rule, severity, words): &Expected) -> bool {
    let fits = |it: &Finding| it.severity == *severity && it.message.contains(words);
    findings.iter().any(|finding| finding.rule == rule.id && fits(finding))
}

/// Plants a defect in the lawful run, and finds it in each of `formats` alone.
#[track_caller]
fn trips(expected: Expected, formats: &[Format], plant: impl FnOnce(&mut Draft)) {
    let mut draft = Draft::lawful();
    plant(&mut draft);
    for format in formats {
        let findings = draft.findings(&[*format]);
        assert!(has(&findings, &expected), "{format}: no {:?} in {findings:#?}", expected.2);
    }
}

#[test]
fn the_clean_twin_of_every_defect_is_lawful() {
    Draft::lawful().assert_lawful(ALL);
}

#[test]
fn the_awkward_sample_is_lawful() {
    let mut sample = small_sample();
    (sample.steps, sample.awkward, sample.pc_samples) = (8, true, true);
    Draft { process: sample.process(), events: sample.events().collect() }.assert_lawful(ALL);
}

#[test]
fn a_defect_that_all_formats_repeat_is_reported_once() {
    let mut draft = Draft::lawful();
    draft.first(Category::HipApi).correlation = Some(0);
    let [finding] = &draft.findings(ALL)[..] else { panic!("{:#?}", draft.findings(ALL)) };
    assert_eq!((finding.rule.as_str(), finding.count), (rules::ZERO_ID.id, 1));
    assert!(finding.examples[0].contains("results.json"), "{finding:#?}");
}

#[test]
fn records_that_spill_give_the_same_findings() {
    let mut sample = small_sample();
    sample.steps = 200;
    let mut draft = Draft { process: sample.process(), events: sample.events().collect() };
    draft.remove(|event| event.dispatch_id == Some(333));
    let (folder, mut options) = (draft.write(&[Csv]), Options::default());
    options.memory = 0;
    let findings = invariants_of(Verdict::with(folder.path(), &options));
    assert_eq!(findings.len(), 2, "{findings:#?}");
    assert_eq!(findings, invariants_of(Verdict::of(folder.path())));
}
