//! Listings of counters, and the expressions in them.

use std::path::Path;

use rocprof_oracle_catalog::{Catalog, CounterCheck, diff};
use rocprof_oracle_formats::{Category, CounterValue, Event, Sink};

use crate::{Target, fixtures};

pub(crate) const CATALOG: Target = Target { name: "catalog", run: catalog, inputs: listings };
pub(crate) const EXPRESSION: Target =
    Target { name: "expression", run: expression, inputs: expressions };

/// Each fixture, as it is and in every form that `avail` writes.
fn listings() -> Vec<Vec<u8>> {
    let forms = |listing: Vec<u8>| {
        let catalog = Catalog::parse(&listing).expect("a sound fixture");
        let texts = [listing, catalog.to_text().into(), catalog.to_json().into()];
        texts.into_iter().chain(catalog.to_csv().map(|(_, table)| table))
    };
    fixtures("catalogs", ".txt").into_iter().flat_map(forms).collect()
}

/// Whatever is read can be checked and written, and its JSON reads back the same.
fn catalog(input: &[u8]) -> bool {
    let Ok(catalog) = Catalog::parse(input) else { return false };
    _ = (catalog.check(), catalog.snapshot(), catalog.to_text(), catalog.to_csv());
    let again = Catalog::parse(catalog.to_json().as_bytes()).expect("its own JSON");
    assert_eq!(again, catalog);
    assert_eq!(diff(&catalog, &again), []);
    true
}

/// Lines that define the counters `C`, `D` and so on, from the basic counters `A` and `B`.
fn expressions() -> Vec<Vec<u8>> {
    let inputs = [
        "100*reduce(A,sum)/(reduce(A+B,max)-1.5e2)\nC*simd_count\nreduce(A/D,avr) // a mean",
        "reduce(accumulate(A,HIGH_RES),min,[DIMENSION_XCC,DIMENSION_WGP])",
        "select(A,[DIMENSION_XCC=[0],DIMENSION_WGP=[0,2:3]])",
    ];
    inputs.map(Vec::from).into()
}

/// Parses the expressions, looks for cycles, and evaluates them on one dispatch.
fn expression(input: &[u8]) -> bool {
    let mut listing =
        "GPU:0\nName:gfx942\nCounter_Name:A\nBlock:X\nCounter_Name:B\nBlock:X\n".to_owned();
    for (name, line) in ('C'..='Z').zip(String::from_utf8_lossy(input).lines()) {
        listing += &format!("Counter_Name:{name}\nExpression:{line}\n\n");
    }
    let Ok(catalog) = Catalog::parse(listing.as_bytes()) else { return false };
    let mut dispatch = Event::new(Category::CounterCollection);
    for (value, name) in (0..).zip(["A", "A", "A", "B", "C", "D", "E"]) {
        let mut counter = CounterValue::default();
        (counter.name, counter.id, counter.value) = (name.into(), Some(0), f64::from(value));
        dispatch.counters.push(counter);
    }
    let mut run = CounterCheck::new(Some(&catalog));
    run.event(&dispatch);
    run.finish(Path::new("run"));
    catalog.check().is_empty()
}
