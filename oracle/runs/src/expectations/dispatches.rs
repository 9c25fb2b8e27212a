//! `[[dispatch]]`: the grid, workgroup and counter values of every dispatch of a kernel.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use rocprof_oracle_findings::{Examples, Finding};
use rocprof_oracle_formats::rocpd_api::Value;
use rocprof_oracle_formats::{Category, Event, Extent};
use serde::Deserialize;

use super::names::NamePattern;
use super::passes::Execution;
use super::records::{place, read_most_exact, shown_name};
use super::value::Expected;
use crate::text::quoted;
use crate::{Run, rules};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Keys")]
pub(super) struct Dispatches(Keys);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    kernel: NamePattern,
    #[serde(default)]
    except: Vec<NamePattern>,
    grid: Option<Size>,
    workgroup: Option<Size>,
    #[serde(default)]
    counters: BTreeMap<NamePattern, Expected>,
}

impl TryFrom<Keys> for Dispatches {
    type Error = &'static str;

    fn try_from(keys: Keys) -> Result<Self, Self::Error> {
        if keys.grid.is_none() && keys.workgroup.is_none() && keys.counters.is_empty() {
            Err("a [[dispatch]] needs `grid`, `workgroup` or `counters`")
        } else if keys.counters.values().any(|value| matches!(value, Expected::Text(_))) {
            Err("the value of a counter is a number or a range, without quotes")
        } else {
            Ok(Self(keys))
        }
    }
}

/// A grid or a workgroup, in work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "expected a size such as [16, 16, 1], or its product")]
enum Size {
    Axes([u64; 3]),
    Product(u64),
}

impl Size {
    fn allows(self, found: Extent) -> bool {
        match (self, found) {
            (Self::Axes(expected), Extent::Axes(found)) => expected == found,
            (Self::Axes(expected), Extent::Product(found)) => {
                Extent::Axes(expected).product() == found
            }
            (Self::Product(expected), _) => expected == found.product(),
        }
    }
}

impl From<Extent> for Size {
    fn from(extent: Extent) -> Self {
        match extent {
            Extent::Axes(axes) => Self::Axes(axes),
            Extent::Product(product) => Self::Product(product),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Axes(axes) => write!(formatter, "{axes:?}"),
            Self::Product(product) => write!(formatter, "{product}"),
        }
    }
}

enum Property<'a> {
    Size(&'static str, fn(&Event) -> Option<Extent>, Size),
    Counter(&'a NamePattern, &'a Expected),
}

/// One property of one kernel, and how its dispatches have fared.
struct Check<'a> {
    keys: &'a Keys,
    property: Property<'a>,
    compared: u64,
    wrong: Examples,
}

pub(super) fn check(expected: &[Dispatches], execution: &Execution<Run>) -> Vec<Finding> {
    let (mut sizes, mut counters) = (Vec::new(), Vec::new());
    for Dispatches(keys) in expected {
        let check = |property| Check { keys, property, compared: 0, wrong: Examples::default() };
        let grid = keys.grid.map(|size| Property::Size("grid", |it| it.grid, size));
        let group = keys.workgroup.map(|size| Property::Size("workgroup", |it| it.workgroup, size));
        sizes.extend(grid.into_iter().chain(group).map(check));
        counters
            .extend(keys.counters.iter().map(|(name, it)| Property::Counter(name, it)).map(check));
    }
    for run in &execution.runs {
        if !sizes.is_empty() {
            read_dispatches(run, |event, file| sizes.iter_mut().for_each(|it| it.add(event, file)));
        }
        if !counters.is_empty() {
            read_most_exact(run, has_counters, |event, file| {
                counters.iter_mut().for_each(|check| check.add(event, file));
            });
        }
    }
    sizes.into_iter().chain(counters).filter_map(|it| it.finding(execution.scope())).collect()
}

fn has_counters(event: &Event) -> bool {
    !event.counters.is_empty()
}

/// Reads the kernel trace, or else one counter record of each dispatch.
fn read_dispatches(run: &Run, mut visit: impl FnMut(&Event, &Path)) {
    if !read_most_exact(run, |event| event.category == Category::KernelDispatch, &mut visit) {
        let mut last = None;
        read_most_exact(run, has_counters, |event, file| {
            let dispatch = (event.dispatch_id, event.grid, event.workgroup);
            if last.replace(dispatch) != Some(dispatch) {
                visit(event, file);
            }
        });
    }
}

impl Check<'_> {
    fn add(&mut self, event: &Event, file: &Path) {
        let kernel = shown_name(event).map_or("", |name| name.as_str());
        let matches = |pattern: &NamePattern| pattern.matches_kernel(kernel);
        if !matches(&self.keys.kernel) || self.keys.except.iter().any(matches) {
            return;
        }
        let example = |found: fmt::Arguments| {
            format!("{}: {} has {found}", place(event, file), quoted(kernel))
        };
        match self.property {
            Property::Size(name, of, expected) => {
                let Some(found) = of(event) else { return };
                self.compared += 1;
                if !expected.allows(found) {
                    self.wrong.add(|| example(format_args!("the {name} {}", Size::from(found))));
                }
            }
            Property::Counter(pattern, expected) => {
                let mut sums = BTreeMap::<&str, f64>::new();
                for counter in event.counters.iter().filter(|it| pattern.matches(&it.name)) {
                    *sums.entry(&counter.name).or_default() += counter.value;
                }
                self.compared += sums.len() as u64;
                for (name, sum) in sums {
                    if !expected.allows(&Value::Real(sum)) {
                        self.wrong.add(|| example(format_args!("{} = {sum}", quoted(name))));
                    }
                }
            }
        }
    }

    fn finding(self, scope: &str) -> Option<Finding> {
        let property = match self.property {
            Property::Size(name, _, size) => format!("the {name} {size}"),
            Property::Counter(name, value) => format!("counter {name} to be {value}"),
        };
        let expected = format!("expected {property} in each dispatch of {}", self.keys.kernel);
        if self.compared == 0 {
            let message = format!("{expected}, but {scope} has no dispatch that records it");
            return Some(rules::EXPECTED_DISPATCH.finding(message));
        }
        self.wrong.finding(&rules::EXPECTED_DISPATCH, |count| {
            format!("{expected}, but {scope} has another value in {count} of {}", self.compared)
        })
    }
}
