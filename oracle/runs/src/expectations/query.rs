//! `[[query]]`: SQL, and the rows or the value that it must give.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use rocprof_oracle_findings::{Finding, counted};
use rocprof_oracle_formats::Format;
use rocprof_oracle_formats::rocpd_api::{Connection, Error, Value, connect_runs};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::names::FormatName;
use super::passes::Execution;
use super::records::original_files;
use super::value::{Expected, shown};
use super::{Amount, QueryError};
use crate::text::quoted;
use crate::{Run, Table, rules};

const MAX_SHOWN_ROWS: usize = 10;
/// A query has these seconds, and one more for each MiB of the runs, unless it states its own.
const LEAST_SECONDS: u64 = 20;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Keys")]
pub(super) struct Query(Keys);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    name: Option<String>,
    sql: String,
    rows: Option<Rows>,
    value: Option<Expected>,
    format: Option<FormatName>,
    max_seconds: Option<NonZeroU32>,
}

impl TryFrom<Keys> for Query {
    type Error = &'static str;

    fn try_from(keys: Keys) -> Result<Self, Self::Error> {
        match (&keys.rows, &keys.value) {
            (None, None) => Err("a [[query]] needs `rows` or `value`"),
            _ => Ok(Self(keys)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Rows {
    Count(Amount),
    /// Every row, in order.
    Listed(Vec<Vec<Expected>>),
}

pub(super) fn check(
    queries: &[Query],
    execution: &Execution<Run>,
) -> Result<Vec<Finding>, QueryError> {
    let bytes: u64 = execution.runs.iter().map(|run| run.bytes()).sum();
    let (mut connections, mut findings) = (BTreeMap::new(), Vec::new());
    for query @ Query(keys) in queries {
        let format = keys.format.map(|FormatName(format)| format);
        let seconds = keys.max_seconds.map_or(LEAST_SECONDS + (bytes >> 20), |it| it.get().into());
        let connection = match connections.entry(format) {
            Entry::Occupied(open) => Ok(open.into_mut()),
            Entry::Vacant(place) => connect(execution, format).map(|it| place.insert(it)),
        };
        let limit = Duration::from_secs(seconds);
        let refusal = |cause| QueryError { query: query.to_string(), cause };
        match connection.and_then(|it| query.run(it, limit, execution.scope())) {
            Ok(found) => findings.extend(found),
            Err(Error::NoRecords) => {
                let format = format.map_or(String::new(), |format| format!(" in {format}"));
                let scope = execution.scope();
                let message = format!("expected records for {query}, but {scope} has none{format}");
                findings.push(rules::EXPECTED_QUERY.finding(message));
            }
            Err(error @ (Error::Damaged(_) | Error::Corrupt(_) | Error::Input { .. })) => {
                let message =
                    format!("expected records for {query}, but they are unusable: {error}");
                findings.push(rules::EXPECTED_QUERY.finding(message));
            }
            Err(error @ Error::TimedOut) => {
                return Err(refusal(format!("{error} of {seconds} s; `max_seconds` sets it")));
            }
            Err(error) => return Err(refusal(error.to_string())),
        }
    }
    Ok(findings)
}

fn connect(execution: &Execution<Run>, format: Option<Format>) -> Result<Connection, Error> {
    let files = |run: &&Run| -> Vec<PathBuf> {
        let Some(format) = format else {
            return original_files(run).iter().map(|file| file.path.clone()).collect();
        };
        let has_it = run.own.iter().any(|file| file.format == format);
        let files = if has_it { &run.own } else { &run.origin };
        files.iter().filter(|file| file.format == format).map(|file| file.path.clone()).collect()
    };
    connect_runs(&Vec::from_iter(execution.runs.iter().map(files)))
}

/// Some rows of a result: how many there are, and the first few.
#[derive(Default)]
struct Excerpt {
    count: u64,
    rows: Vec<Vec<String>>,
}

impl Excerpt {
    fn add(&mut self, row: &[Value]) {
        self.count += 1;
        if self.rows.len() < MAX_SHOWN_ROWS {
            self.rows.push(row.iter().map(shown).collect());
        }
    }

    fn attach_to(&self, finding: Finding, columns: &[String]) -> Finding {
        if self.rows.is_empty() {
            return finding;
        }
        let table = Table { header: columns.to_vec(), rows: self.rows.clone() };
        let more = match self.count - self.rows.len() as u64 {
            0 => String::new(),
            more => format!("... and {more} more\n"),
        };
        finding.with_detail(format!("{table}{more}"))
    }
}

impl Query {
    fn run(
        &self,
        connection: &Connection,
        limit: Duration,
        scope: &str,
    ) -> Result<Vec<Finding>, Error> {
        let Keys { sql, rows: expected_rows, value, .. } = &self.0;
        connection.check_quoted_names(sql)?;
        let mut statement = connection.prepare_within(sql, limit)?;
        let columns = statement.columns();
        if columns.is_empty() {
            return Err(Error::Sql("`sql` holds no statement that gives rows".into()));
        }
        let [mut all, mut wrong_values, mut wrong_rows] = <[Excerpt; 3]>::default();
        let mut miss = None;
        for (index, row) in statement.rows(&[])?.enumerate() {
            let row = row?;
            all.add(&row);
            if let Some(value) = value.as_ref().filter(|value| !value.allows(&row[0])) {
                miss = value.miss(&row[0]);
                wrong_values.add(&row);
            }
            match expected_rows {
                Some(Rows::Listed(listed))
                    if !listed.get(index).is_some_and(|it| fits(it, &row)) =>
                {
                    wrong_rows.add(&row);
                }
                Some(Rows::Count(count)) if value.is_none() && count.allows_from(all.count) => {
                    break;
                }
                _ => {}
            }
        }

        let rule = &rules::EXPECTED_QUERY;
        let of_rows = match expected_rows {
            Some(Rows::Count(count)) => count
                .check(rule, &format!("rows from {self}"), scope, all.count)
                .map(|finding| all.attach_to(finding, &columns)),
            Some(Rows::Listed(listed)) => {
                let missing = (listed.len() as u64).saturating_sub(all.count);
                let finding = rule.finding(format!(
                    "expected the listed rows from {self}, but {scope} has {} and lacks {missing}",
                    counted(wrong_rows.count, "other row")
                ));
                let count = wrong_rows.count + missing;
                (count > 0).then(|| wrong_rows.attach_to(finding.with_count(count), &columns))
            }
            None => None,
        };
        let of_value = value.as_ref().and_then(|value| {
            let found = match (all.count, wrong_values.count) {
                (0, _) => "no row".to_owned(),
                (_, 0) => return None,
                (1, _) => all.rows[0][0].clone(),
                (rows, wrong) => format!("another value in {wrong} of {rows} rows"),
            };
            let finding =
                rule.finding(format!("expected {value} from {self}, but {scope} has {found}"));
            let mut finding = finding.with_count(wrong_values.count.max(1));
            finding.missed_by = miss.filter(|_| all.count == 1);
            Some(wrong_values.attach_to(finding, &columns))
        });
        Ok(of_rows.into_iter().chain(of_value).collect())
    }
}

fn fits(expected: &[Expected], row: &[Value]) -> bool {
    expected.len() == row.len() && expected.iter().zip(row).all(|(it, value)| it.allows(value))
}

/// By its name, or else by its SQL.
impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.0.name.as_ref().unwrap_or(&self.0.sql).split_whitespace();
        write!(formatter, "the query {}", quoted(&Vec::from_iter(words).join(" ")))
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RowsVisitor)
    }
}

struct RowsVisitor;

impl<'de> Visitor<'de> for RowsVisitor {
    type Value = Rows;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a count, a range such as { min = 1 }, or a list of rows")
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Rows, E> {
        Amount::deserialize(count.into_deserializer()).map(Rows::Count)
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Rows, E> {
        Amount::deserialize(count.into_deserializer()).map(Rows::Count)
    }

    fn visit_map<A: MapAccess<'de>>(self, range: A) -> Result<Rows, A::Error> {
        Amount::deserialize(MapAccessDeserializer::new(range)).map(Rows::Count)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> Result<Rows, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(rows)).map(Rows::Listed)
    }
}
