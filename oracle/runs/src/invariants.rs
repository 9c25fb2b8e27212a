//! The invariants of a run, which each source has checked as it was read.

use rocprof_oracle_findings::Finding;
use rocprof_oracle_invariants::{Settings, findings};

use crate::Options;
use crate::evidence::{Evidence, Source};

pub(crate) fn check_invariants(evidence: &Evidence, options: &Options) -> Vec<Finding> {
    let settings = Settings::read(|key| evidence.sources.iter().find_map(|it| it.setting(key)));
    // A database beside the converted files is whole.
    let is_cut = options.time_window && evidence.sources.iter().all(Source::is_converted);
    let checked: Vec<_> = evidence.sources.iter().map(|source| &source.invariants).collect();
    findings(&checked, &settings.with_time_window(is_cut), &evidence.name)
}
