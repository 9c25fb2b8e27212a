//! The rules for catalogs (`catalog/`), and for a run's counters (`counters/`).

rocprof_oracle_findings::rules! {
    UNREADABLE = Error "catalog/unreadable" {
        meaning: "A saved listing of counters cannot be read.",
        cause: "It was cut off or edited. Save the listing again.",
    }
    LIBRARY_FAILED = Error "catalog/library-failed" {
        meaning: "The library that lists the counters crashed, hung or stopped early.",
        cause: "A defect in that library, or a GPU driver that it cannot use.",
    }
    EMPTY = Error "catalog/empty" {
        meaning: "A listing has no GPU, or a GPU has no hardware counter.",
        cause: "The GPU's architecture is missing from the release's counter definitions.",
    }
    DUPLICATE = Error "catalog/duplicate" {
        meaning: "A GPU has two counters of one name.",
        cause: "The release defines the counter twice for one architecture.",
    }
    EXPRESSION = Error "catalog/expression" {
        meaning: "The expression of a derived counter does not parse.",
        cause: "A slip in the release's counter definitions.",
    }
    UNKNOWN_INPUT = Error "catalog/unknown-input" {
        meaning: "An expression names a counter that its GPU does not have.",
        cause: "The input was not defined for this architecture, or only some counters were listed.",
    }
    CYCLE = Error "catalog/cycle" {
        meaning: "A derived counter depends on itself.",
        cause: "A slip in the release's counter definitions.",
    }
    DIMENSION = Error "catalog/dimension" {
        meaning: "A counter has a dimension of size 0, or the same dimension twice.",
        cause: "The release does not know how many instances of the block this GPU has.",
    }
    INTERVAL = Error "catalog/interval" {
        meaning: "A sampling configuration's least interval is 0, or above its greatest.",
        cause: "The driver or the profiler reports the bounds wrongly.",
    }
    CHANGED = Error "catalog/changed" {
        meaning: "Two catalogs differ.",
        cause: "The releases define other counters. A changed dimension or expression changes results.",
    }
    UNKNOWN_COUNTER = Error "counters/unknown" {
        meaning: "A run holds a counter that the catalog does not list for its GPU.",
        cause: "The listing is from another release, or the counter was defined by the user.",
    }
    UNLISTED_GPU = Note "counters/unlisted-gpu" {
        meaning: "The listing beside a run does not have the run's GPU, so it was not used.",
        cause: "The listing was saved on another machine.",
    }
    INSTANCES = Error "counters/instances" {
        meaning: "A dispatch holds more or fewer values of a counter than its dimensions give.",
        cause: "Hardware instances were missed or read twice, so the counter's sum is wrong.",
    }
    DERIVED_VALUE = Error "counters/derived-value" {
        meaning: "A derived counter differs from its expression over the collected inputs.",
        cause: "The profiler evaluated it wrongly, or the listing is from another release.",
    }
    ALWAYS_ZERO = Note "counters/always-zero" {
        meaning: "A counter is 0 in every dispatch.",
        cause: "The workload never causes the event, or the GPU's power state stops the counter.",
    }
    WAVES = Warning "counters/waves" {
        meaning: "SQ_WAVES, under any of its names, is not the number of waves that the dispatch launched.",
        cause: "Preempted waves count again, other work counts too, and some engines may go unread.",
    }
    IMPOSSIBLE_WAVES = Error "counters/impossible-waves" {
        meaning: "SQ_WAVES is over 100,000 and over 100 times the waves that the dispatch launched.",
        cause: "The value is another counter's. Collect SQ_WAVES alone and compare.",
    }
}
