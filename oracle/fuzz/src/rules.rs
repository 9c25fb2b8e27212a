//! The rules on generated traces and on fixtures.

rocprof_oracle_findings::rules! {
    UNTRUE = Error "fuzz/untrue" {
        meaning: "A decoder's records are not what a generated execution did.",
        cause: "The decoder has a bug in time, place or stitching. The fixture holds the program, \
                its packets and the truth.",
    }
    INVARIANT = Error "fuzz/invariant" {
        meaning: "On an orderly trace, waves do not match occupancy, a timeline does not add up, \
                  or time runs backwards.",
        cause: "The decoder has a bug in its wave states.",
    }
    UNSTABLE = Error "fuzz/unstable" {
        meaning: "Two decodes of one trace by one decoder differ.",
        cause: "The decoder reads memory that it never set, or keeps state between calls.",
    }
    NO_WAVES = Error "fuzz/no-waves" {
        meaning: "No case of an architecture yielded a wave, so that agreement proves nothing.",
        cause: "The budget was too small, the given traces hold no wave, or the decoder finds none.",
    }
    KNOWN_DEFECT = Note "fuzz/known-defect" {
        meaning: "Some cases met a defect that this release of AMD's decoder is known to have.",
        cause: "docs/fuzzing.md lists each, with a fixture. Another build is never excused.",
    }
    FIXTURE_UNUSABLE = Error "fixture/unusable" {
        meaning: "A fixture cannot be read, or holds nothing to check.",
        cause: "A file is missing or was edited, or a newer rocprof-oracle wrote it.",
    }
    FIXTURE_NEEDS_LIBRARY = Error "fixture/needs-library" {
        meaning: "A fixture holds a failure that no recording can show, such as a crash.",
        cause: "Name the library, or a build that should be free of the fault, with --decoder.",
    }
}
