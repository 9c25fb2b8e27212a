//! Works out which releases of ROCm may have written each source. No file names its release.
//!
//! A clue is something that a file has, never something that it lacks: a lost field must not make
//! a file look like that of a release which never had the field.

use rocprof_oracle_formats::{AgentRef, Category, Format, Writer};

use super::{Release as R, Releases};
use crate::evidence::{Field, Source};

/// A trait of a source, and the releases that have it.
struct Clue(Releases, fn(&Source) -> bool);

const CLUES: &[Clue] = &[
    Clue(Releases::until(R::V6_2), has_the_first_counter_layout),
    // The converter can print a missing agent as a bare number too.
    Clue(Releases::until(R::V6_4), |source| {
        !source.is_converted() && is_labelled(source, |label| matches!(label, AgentRef::Logical(_)))
    }),
    Clue(Releases::until(R::V6_4), |source| {
        matches!(source.format, Format::Csv | Format::Perfetto)
            && !source.is_converted()
            && has_column(source, "group_segment_size")
    }),
    Clue(Releases::between(R::V6_3, R::V6_4), |source| {
        source.format == Format::Json
            && source.setting("json_output").is_some()
            && source.setting("rocpd_output").is_none()
            && !source.has_streams
    }),
    Clue(Releases::since(R::V6_3), |source| source.format == Format::Otf2),
    Clue(Releases::since(R::V6_3), |source| {
        has_field(source, &Category::CounterCollection, Field::Start)
            || source.format == Format::Csv
                && has_field(source, &Category::KernelDispatch, Field::DispatchId)
    }),
    Clue(Releases::since(R::V6_4), |source| source.row_count(&Category::MemoryAllocation) > 0),
    Clue(Releases::since(R::V7_0), |source| source.is_from_database() || source.has_streams),
    Clue(Releases::since(R::V7_0), |source| source.setting("rocpd_output").is_some()),
    Clue(Releases::since(R::V7_0), |source| {
        is_labelled(source, |label| matches!(label, AgentRef::Index(_) | AgentRef::Typed(..)))
    }),
    // The SDK's own version became 1 in ROCm 7.0.
    Clue(Releases::since(R::V7_0), |source| {
        let major = source.configuration.as_ref().and_then(|it| it.build_spec.get("version_major"));
        major.and_then(|major| major.as_u64()) >= Some(1)
    }),
    Clue(Releases::since(R::V7_13), |source| has_column(source, "graph_exec_id")),
];

/// Sets the releases of every source.
pub(crate) fn date_sources(sources: &mut [Source]) {
    // One process wrote all the direct files, so what JSON and rocpd say holds for the others too.
    // A converter may be of any other release.
    let describes_itself = |source: &&Source| {
        source.writer == Writer::Direct && matches!(source.format, Format::Json | Format::Rocpd)
    };
    let stated: Vec<_> = sources.iter().filter(describes_itself).flat_map(clues_of).collect();
    for source in sources {
        source.releases = match source.writer {
            _ if source.is_ours() => Releases::ALL,
            Writer::Direct => Releases::fitting(clues_of(source).chain(stated.iter().copied())),
            _ => Releases::fitting(clues_of(source)),
        };
    }
}

fn clues_of(source: &Source) -> impl Iterator<Item = Releases> {
    let traits = CLUES.iter().filter(|Clue(_, shows)| shows(source)).map(|clue| clue.0);
    let databases = source.files.iter().filter(|_| source.format == Format::Rocpd);
    traits.chain(databases.filter_map(|file| of_schema(file.contents.schema_version.as_ref()?)))
}

/// The releases that write this version of rocpd's schema.
fn of_schema(version: &str) -> Option<Releases> {
    let mut numbers = [0; 3];
    for (number, text) in numbers.iter_mut().zip(version.split('.')) {
        *number = text.trim().parse::<u32>().ok()?;
    }
    Some(match numbers {
        [0..3, ..] => return None,
        [3, 0, 0] => Releases::between(R::V7_0, R::V7_14),
        // The changelog lists these under 10.0, and some of their columns under 7.13.
        [3, 0, 1..=3] => Releases::between(R::V7_13, R::V10_0),
        [3, 0, 4] => Releases::between(R::V10_0_1, R::V10_1),
        _ => Releases::since(R::V10_2),
    })
}

pub(super) fn has_column(source: &Source, name: &str) -> bool {
    let tables = source.files.iter().flat_map(|file| file.contents.columns.values());
    tables.flatten().any(|column| column.eq_ignore_ascii_case(name))
}

fn has_field(source: &Source, category: &Category, field: Field) -> bool {
    source.fields_of(category) & field.bit() != 0
}

/// OTF2 is left out, since its labels of ROCm 6 are among those of later releases.
fn is_labelled(source: &Source, test: fn(AgentRef) -> bool) -> bool {
    source.format != Format::Otf2 && source.tallies.agents.keys().any(|(_, label)| test(*label))
}

/// No single loss gives this layout, in which counters have neither times nor a kernel id.
fn has_the_first_counter_layout(source: &Source) -> bool {
    let counters = &Category::CounterCollection;
    source.format == Format::Csv
        && !source.is_converted()
        && source.row_count(counters) > 0
        && source.fields_of(counters) & Field::mask(&[Field::Start, Field::End, Field::KernelId])
            == 0
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_schema_that_is_not_known_yet_is_of_a_late_release() {
        let releases = |version| super::of_schema(version).map(|range| range.to_string());
        assert_eq!(releases("3"), releases("3.0.0"));
        assert_eq!(releases("3.0.4").unwrap(), "10.0.1 to 10.1");
        assert_eq!(releases("4.1.0").unwrap(), "10.2 or later");
        assert_eq!(releases("three"), None);
    }
}
