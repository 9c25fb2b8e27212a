//! The counter values of one dispatch.

use std::collections::BTreeMap;

use rocprof_oracle_formats::{AgentRef, CounterValue, Event, Extent, Name};

use super::gpu::{Definition, Gpu};
use super::waves;
use crate::check::Faults;
use crate::expression::{Expression, Values};
use crate::rules;

/// CSV prints six decimals.
const LAST_DECIMAL: f64 = 1e-6;
/// Sums of doubles differ with their order.
const SUM_ERROR: f64 = 1e-12;
/// An input that was itself rounded to six decimals passes its error on.
const ROUNDED_INPUT_ERROR: f64 = 1e-5;
/// ROCm's derived counters build on each other 4 deep.
const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub(super) struct Dispatch {
    pub(super) process: Option<usize>,
    pub(super) agent: Option<AgentRef>,
    pub(super) counters: BTreeMap<Name, Values>,
    identity: [Option<u64>; 3],
    launch: Option<(Extent, Extent)>,
}

fn identity(event: &Event) -> [Option<u64>; 3] {
    [event.dispatch_id, event.correlation, event.pid]
}

impl Dispatch {
    pub(super) fn new(event: &Event, process: Option<usize>) -> Self {
        Self {
            process,
            agent: event.agent,
            counters: BTreeMap::new(),
            identity: identity(event),
            launch: event.grid.zip(event.workgroup),
        }
    }

    /// Whether `event` is a CSV row with another of this dispatch's counters.
    pub(super) fn continues_with(&self, event: &Event) -> bool {
        let is_new_sum =
            |row: &CounterValue| row.id.is_none() && !self.counters.contains_key(&row.name);
        self.identity == identity(event) && event.counters.iter().all(is_new_sum)
    }

    pub(super) fn add(&mut self, values: &[CounterValue]) {
        for same in values.chunk_by(|a, b| a.name == b.name) {
            let empty =
                if same[0].id.is_some() { Values::Instances(Vec::new()) } else { Values::Sum(0.0) };
            let numbers = same.iter().map(|instance| instance.value);
            match self.counters.entry(same[0].name.clone()).or_insert(empty) {
                Values::Instances(instances) => instances.extend(numbers),
                Values::Sum(sum) => *sum += numbers.sum::<f64>(),
            }
        }
    }

    pub(super) fn check(&self, gpu: &Gpu, faults: &mut Faults) {
        let mut inputs = Inputs { dispatch: self, gpu, known: BTreeMap::new(), rounded: false };
        for (name, values) in &self.counters {
            if gpu.is_unlisted(name) {
                let message = format!("{name} is not in the listing for {}", gpu.name);
                faults.add(&rules::UNKNOWN_COUNTER, message, || self.label());
            }
            self.check_instances(name, values, gpu, faults);
            let expression = gpu.definitions(name).find_map(|found| found.expression.as_ref());
            if let Some((expression, text)) = expression
                && let Some(expected) = inputs.contradiction(expression, values.sum())
            {
                faults.add(&rules::DERIVED_VALUE, format!("{name} is not {text}"), || {
                    format!(
                        "{}: it is {}, and its inputs give {expected}",
                        self.label(),
                        values.sum()
                    )
                });
            }
            let text = expression.map(|(_, text)| text.as_str());
            if let Some(launch) = self.launch.filter(|_| waves::is_counted_by(name, text)) {
                waves::check((name, values.sum()), launch, gpu, || self.label(), faults);
            }
        }
    }

    fn check_instances(&self, name: &str, values: &Values, gpu: &Gpu, faults: &mut Faults) {
        let Values::Instances(instances) = values else { return };
        let held = instances.len() as u64;
        let differs = |definition: &&Definition| definition.instances.is_some_and(|n| n != held);
        if let Some(Definition { instances: Some(expected), dimensions, .. }) =
            gpu.definitions(name).find(differs)
        {
            let message =
                format!("{name} should have {expected} values a dispatch, for {dimensions}");
            faults.add(&rules::INSTANCES, message, || format!("{} has {held}", self.label()));
        }
    }

    fn label(&self) -> String {
        self.identity[0].map_or_else(|| "a dispatch".to_owned(), |id| format!("dispatch {id}"))
    }
}

/// Works out the inputs of expressions, each once.
struct Inputs<'a> {
    dispatch: &'a Dispatch,
    gpu: &'a Gpu,
    /// Each value, and whether it rests on a rounded one.
    known: BTreeMap<String, Option<(Values, bool)>>,
    rounded: bool,
}

impl Inputs<'_> {
    /// The value of `expression`, if that can be computed and is not `actual`.
    fn contradiction(&mut self, expression: &Expression, actual: f64) -> Option<f64> {
        self.rounded = false;
        let expected = expression.evaluate(|name| self.value(name, 0))?.sum();
        let relative = if self.rounded { ROUNDED_INPUT_ERROR } else { SUM_ERROR };
        let agrees = (actual - expected).abs() <= LAST_DECIMAL + relative * expected.abs();
        (expected.is_finite() && !agrees).then_some(expected)
    }

    fn value(&mut self, name: &str, depth: usize) -> Option<Values> {
        if !self.known.contains_key(name) && depth < MAX_DEPTH {
            // A cycle finds this entry, and ends.
            self.known.insert(name.to_owned(), None);
            let outer = std::mem::take(&mut self.rounded);
            let values = self.computed(name, depth).or_else(|| self.collected(name));
            let rounded = std::mem::replace(&mut self.rounded, outer);
            self.known.insert(name.to_owned(), values.map(|values| (values, rounded)));
        }
        let (values, rounded) = self.known.get(name)?.clone()?;
        self.rounded |= rounded;
        Some(values)
    }

    /// From the basic counters where possible, so that a wrong value is blamed only once.
    fn computed(&mut self, name: &str, depth: usize) -> Option<Values> {
        let gpu = self.gpu;
        match gpu.definitions(name).find_map(|definition| definition.expression.as_ref()) {
            Some((expression, _)) => expression.evaluate(|input| self.value(input, depth + 1)),
            None => gpu.property(name).map(|constant| Values::one(constant as f64)),
        }
    }

    fn collected(&mut self, name: &str) -> Option<Values> {
        let values = self.dispatch.counters.get(&Name::from(name))?;
        let Values::Sum(sum) = *values else { return Some(values.clone()) };
        self.rounded = sum.fract() != 0.0;
        let instances = self.gpu.definitions(name).find_map(|definition| definition.instances);
        Some(if instances == Some(1) { Values::one(sum) } else { Values::Sum(sum) })
    }
}
