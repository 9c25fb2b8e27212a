//! JSON's `summary`. A category can have a row for each of its records, so rows are parsed singly.

use serde::Deserialize;
use serde_json::Value;

use super::scanner::Scanner;
use crate::model::{
    Category, FaultKind, Faults, Name, Position, Properties, Statistic, StatisticSource, Step,
};
use crate::read::Output;
use crate::read::sheet::Sheet;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stats {
    count: Option<u64>,
    sum: Option<u64>,
    sqr: Option<u64>,
    min: Option<u64>,
    max: Option<u64>,
    mean: Option<f64>,
    stddev: Option<f64>,
    variance: Option<f64>,
}

#[derive(Deserialize)]
struct Operation {
    key: String,
    value: Stats,
}

impl Stats {
    fn row(self, name: Option<Name>, position: Position) -> Statistic {
        Statistic {
            source: StatisticSource::JsonSummary,
            position,
            name,
            calls: self.count,
            total: self.sum,
            squares: self.sqr,
            min: self.min,
            max: self.max,
            mean: self.mean,
            deviation: self.stddev,
            variance: self.variance,
            ..Statistic::default()
        }
    }
}

pub(super) fn read(scanner: &mut Scanner, output: &mut Output<'_>) -> Step {
    let limit = output.sink.statistics_limit();
    let mut entries = scanner.array(&mut output.faults)?;
    while scanner.next(&mut entries, &mut output.faults)? {
        let rows = read_entry(scanner, Sheet::new(limit), &mut output.faults)?;
        output.contents.statistics.extend(rows.into_iter().filter(|_| limit > 0));
    }
    Ok(())
}

/// The category's total, then each of its operations.
fn read_entry(
    scanner: &mut Scanner,
    mut sheet: Sheet,
    faults: &mut Faults,
) -> Step<Vec<Statistic>> {
    let position = scanner.position();
    let (mut domain, mut totals) = (None::<String>, None);
    for_each_key(scanner, faults, |key, scanner, faults| match key.as_str() {
        "domain" => scanner.value(faults).map(|name| domain = name),
        "stats" => read_stats(scanner, &mut sheet, faults).map(|stats| totals = Some(stats)),
        _ => scanner.skip(faults),
    })?;
    let cause = match (domain, totals.as_ref().map(Stats::deserialize)) {
        (Some(domain), Some(Ok(totals))) => {
            let category = Some(Category::from_name(&domain));
            let rows = std::iter::once(totals.row(None, position)).chain(sheet.finish());
            return Ok(rows.map(|row| Statistic { category: category.clone(), ..row }).collect());
        }
        (_, Some(Err(error))) => {
            format!("unexpected JSON in the summary: {:.200}", error.to_string())
        }
        _ => "an entry of the summary lacks its domain or its stats".to_owned(),
    };
    faults.add(FaultKind::BadValue, position, cause);
    Ok(Vec::new())
}

/// Puts the operations in `sheet`, and gives the figures of the whole category.
fn read_stats(scanner: &mut Scanner, sheet: &mut Sheet, faults: &mut Faults) -> Step<Properties> {
    let mut totals = Properties::new();
    for_each_key(scanner, faults, |key, scanner, faults| {
        if key != "operations" {
            totals.extend(scanner.value::<Value>(faults)?.map(|value| (key, value)));
            return Ok(());
        }
        let mut operations = scanner.array(faults)?;
        while scanner.next(&mut operations, faults)? {
            let position = scanner.position();
            if let Some(Operation { key, value }) = scanner.value(faults)? {
                sheet.push(value.row(Some(key.into()), position));
            }
        }
        Ok(())
    })?;
    Ok(totals)
}

/// Has `read` take each value of the next object. Anything but an object is a fault.
fn for_each_key(
    scanner: &mut Scanner,
    faults: &mut Faults,
    mut read: impl FnMut(String, &mut Scanner, &mut Faults) -> Step,
) -> Step {
    if scanner.peek(faults)? != Some(b'{') {
        return scanner.value::<Properties>(faults).map(drop);
    }
    let mut keys = scanner.object(faults)?;
    while let Some(key) = scanner.key(&mut keys, faults)? {
        read(key, scanner, faults)?;
    }
    Ok(())
}
