//! Why a format may lack a record that another has.

use rocprof_oracle_formats::{Category, Format, Writer};

use super::{Difference, SINCE_7_0, best_for};
use crate::evidence::{Evidence, Field, Row, Source, first_value, sources_of};
use crate::provenance::{Release, Releases};
use crate::rules;

/// A record, and a source that lacks it.
pub(crate) struct Case<'a> {
    pub(crate) evidence: &'a Evidence,
    pub(crate) category: &'a Category,
    pub(crate) source: &'a Source,
    pub(crate) record: &'a [Row],
}

pub(crate) struct Absence {
    pub(crate) difference: Difference,
    explains: fn(&Case) -> bool,
}

impl Case<'_> {
    pub(crate) fn explanation(&self) -> Option<&'static Difference> {
        let explaining = ABSENCES.iter().filter(|entry| (entry.explains)(self));
        best_for(self.source, explaining.map(|entry| &entry.difference))
    }

    fn has_none(&self) -> bool {
        self.source.row_count(self.category) == 0
    }

    fn text(&self, field: Field) -> Option<&str> {
        first_value(self.record, field).map(|key| self.evidence.text(key))
    }

    fn is_held_only_by(&self, test: impl Fn(&Source) -> bool) -> bool {
        self.record.iter().all(|row| test(&self.evidence.sources[row.source]))
    }
}

/// Whether `source` has no records of `category` because its writer keeps none.
pub(crate) fn cannot_hold(source: &Source, category: &Category) -> bool {
    // Our CSV bears no mark of its writer, but holds all that its origin does.
    let is_complete_copy = source.format == Format::Csv && source.is_our_conversion;
    source.row_count(category) == 0
        && category.may_be_absent_from(source.format, source.writer)
        && !(is_complete_copy && Category::KNOWN.contains(category))
        && !source.declares(category)
}

/// Whether rocpd keeps a record of `category` that takes no time as a sample, not as a region.
fn may_be_a_sample(category: &Category) -> bool {
    (category.is_region() && *category != Category::Kfd) || matches!(category, Category::Other(_))
}

pub(crate) static ABSENCES: &[Absence] = &[
    Absence {
        difference: Difference::intended(
            "category-not-kept",
            "Perfetto has no slices, and OTF2 no regions, for scratch memory, counters and PC \
             samples; Perfetto has none for allocations; direct CSV, Perfetto and OTF2 lack the \
             categories after ROCm 7.0; JSON and rocpd lack those that they have no array or table \
             for; and any format may lack an unknown one",
        ),
        explains: |case| cannot_hold(case.source, case.category),
    },
    Absence {
        difference: Difference::intended("marks-not-in-otf2", "OTF2 leaves out roctxMarkA")
            .only_in(Releases::since(Release::V6_3)),
        explains: |case| {
            // Converted Perfetto has a marker's text for its operation, and our convert may have none.
            let operation = case
                .text(Field::Operation)
                .filter(|name| name.starts_with("roctx") && !case.source.is_our_conversion);
            case.source.format == Format::Otf2
                && *case.category == Category::MarkerApi
                && operation.map_or(case.record[0].is_zero_length(), |name| name == "roctxMarkA")
        },
    },
    Absence {
        difference: Difference::defect(
            "zero-length-lost",
            "rocpd convert drops the calls that took no time, which the database keeps as samples",
            &rules::UPSTREAM_ZERO_LENGTH,
        )
        .only_in(SINCE_7_0),
        explains: |case| {
            let source = case.source;
            let keeps_markers =
                source.format == Format::Csv && source.writer == Writer::ConvertedCpp;
            source.is_converted()
                && source.format != Format::Perfetto
                && may_be_a_sample(case.category)
                && case.record[0].is_zero_length()
                && !(keeps_markers && *case.category == Category::MarkerApi)
        },
    },
    Absence {
        difference: Difference::defect(
            "rocjpeg-not-in-rocpd",
            "rocprofv3 does not write rocJPEG calls to the database",
            &rules::UPSTREAM_ROCJPEG,
        )
        .only_in(SINCE_7_0),
        explains: |case| {
            *case.category == Category::RocjpegApi
                && case.has_none()
                && case.source.is_from_database()
                && case.source.writer != Writer::Oracle
                && case.is_held_only_by(|holder| {
                    !holder.is_from_database() || holder.writer == Writer::Oracle
                })
        },
    },
    Absence {
        difference: Difference::intended(
            "kernels-from-counters",
            "without a kernel trace, rocpd makes up kernels from the counter records",
        ),
        explains: |case| {
            let has_counters = |source: &Source| {
                let categories = [Category::CounterCollection, Category::SpmCounterCollection];
                categories.iter().any(|category| source.row_count(category) > 0)
            };
            *case.category == Category::KernelDispatch
                && case.has_none()
                && !case.source.is_from_database()
                && case
                    .is_held_only_by(|holder| holder.is_from_database() || holder.is_our_conversion)
                && case.evidence.sources.iter().any(has_counters)
        },
    },
    Absence {
        difference: Difference::defect(
            "repeated-dispatch-id",
            "rocpd keeps only the first kernel of each dispatch id",
            &rules::UPSTREAM_REPEATED_DISPATCH,
        )
        .only_in(SINCE_7_0),
        explains: |case| {
            let has_another = |id| case.source.kept_repeated_dispatches.contains(&id);
            *case.category == Category::KernelDispatch
                && first_value(case.record, Field::DispatchId).is_some_and(has_another)
        },
    },
    Absence {
        difference: Difference::intended(
            "not-in-source",
            "our convert lacks what the format that it read lacks",
        ),
        explains: |case| {
            let could_be_source = |source: &Source| {
                source.is_origin
                    && sources_of(case.record) & source.bit() == 0
                    && Case { source, ..*case }.explanation().is_some()
            };
            case.source.is_our_conversion && case.evidence.sources.iter().any(could_be_source)
        },
    },
];
