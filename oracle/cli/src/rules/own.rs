//! The rules about inputs, goldens and whole jobs.

rocprof_oracle_findings::rules! {
    NOTHING_FOUND = Error "input/nothing-found" {
        meaning: "One of several PATHs holds no thread trace, run, catalog or fixture.",
        cause: "The profiler wrote nothing there, or the path is not the one that it wrote to.",
    }
    UNREADABLE = Error "input/unreadable" {
        meaning: "A folder could not be listed, so what it holds was not checked.",
        cause: "Missing permissions, or a file system that went away.",
    }
    LEFT_OUT = Warning "input/left-out" {
        meaning: "A broken symbolic link, or a link or device inside an archive, was not followed.",
        cause: "The data was copied without what its links point to. `tar -h` stores the targets.",
    }
    OTHER_TOOL = Note "input/other-tool" {
        meaning: "Files are output of rocprof v1 or v2, rocprof-compute or rocprofiler-systems, or tables that are only named like those of rocprofv3. The Perfetto traces and databases of rocprofiler-systems get the rules for one file, and the rest is not checked.",
        cause: "Several profilers wrote to one folder.",
    }
    EXCLUDED = Note "input/excluded" {
        meaning: "Files or folders were left out by `--exclude`.",
        cause: "That was asked for. If too much is gone, a pattern is too wide.",
    }
    COPY = Note "input/copy" {
        meaning: "A trace or a file of a run was left out, since it has the name of another with a further ending, and the same bytes once unpacked.",
        cause: "`gzip -k`, or a backup such as `*.bak`. A copy that differs from its original is checked as an input of its own.",
    }
    ARCHIVE_UNREAD = Warning "archive/unread" {
        meaning: "An archive that was not named as a PATH is damaged, and what can be read of it shows no profiler's file. Or an archive or a profiler's file is packed by a method that is not read, such as zstd.",
        cause: "An unrelated download that was cut. If it should hold profiles, name it as a PATH or unpack it; if not, use `--exclude`.",
    }
    ARCHIVE_DAMAGED = Error "archive/damaged" {
        meaning: "An archive is cut, corrupt, encrypted or packed by a method that is not supported.",
        cause: "An interrupted upload or a full disk. The members before the fault are still checked.",
    }
    ARCHIVE_ESCAPE = Error "archive/escaping-path" {
        meaning: "A member's name is absolute or holds `..`, so it was not unpacked.",
        cause: "The archive was made with `tar -P`, or to overwrite files. Pack it with relative names.",
    }
    ARCHIVE_LIMIT = Error "archive/limit" {
        meaning: "An archive expands past the limit on size, members or nesting, and was not checked.",
        cause: "Large zero-filled buffers, or a decompression bomb. Raise `--unpack-limit`, or unpack it yourself.",
    }
    REQUIRED = Error "check/required" {
        meaning: "`--require` names a format and there is no run, or names `native` or `recording` and a trace was not compared with one of AMD's libraries or with a recording.",
        cause: "The library or recording was not given or found, or the profiler wrote no such output. A recording and this project's own drop-in library do not count as native.",
    }
    NOT_CROSS_CHECKED = Note "check/traces-not-cross-checked" {
        meaning: "Thread traces were decoded by the Rust decoder alone.",
        cause: "There was no library, recording or viewer output to compare with. Give `--decoder LIB`; `--require native` makes this a failure.",
    }
    UNFINISHED = Error "check/unfinished" {
        meaning: "The check of one input stopped early, so the exit status is 2.",
        cause: "The scratch folder (`TMPDIR`) is full, or this is a defect in rocprof-oracle. The other inputs are still checked.",
    }
    MISSING_SHARD = Error "merge/missing-shard" {
        meaning: "A shard has no report, or did not finish, so part of the corpus was not checked.",
        cause: "Its job was lost, cancelled or timed out, or its report was not collected.",
    }
    UNUSED_WAIVER = Warning "policy/unused-waiver" {
        meaning: "A waiver matched no finding.",
        cause: "The defect is fixed and the waiver can go, or its scope is mistyped.",
    }
    EXCEEDED_WAIVER = Warning "policy/exceeded-waiver" {
        meaning: "A finding stands for more records than its waiver's `max_count`, so it counts.",
        cause: "The known defect got worse, or another has joined it.",
    }
    BASELINE_GROWN = Note "baseline/grown" {
        meaning: "Findings of the baseline stand for more records than it allows, so they count.",
        cause: "The known defect got worse, or the workload is larger.",
    }
    BASELINE_SHRUNK = Note "baseline/shrunk" {
        meaning: "Findings of the baseline stand for fewer records, or are gone.",
        cause: "A defect was fixed, or an input is missing. `--write-baseline` keeps the gain.",
    }
    EXPIRED_WAIVER = Warning "policy/expired-waiver" {
        meaning: "A waiver is past its last day, and no longer applies.",
        cause: "Fix what it waived, or decide again and move the date.",
    }
    DECODERS_DIFFER = Error "diff/decoders" {
        meaning: "Two decoders give different records for the same trace and ISA.",
        cause: "A fix or a regression in the newer one. Compare with its changelog.",
    }
    GOLDEN_MISMATCH = Error "golden/mismatch" {
        meaning: "A result differs from its golden.",
        cause: "The profiler, the decoder or the workload changed. If that is intended, run \
                `golden update` and review the difference.",
    }
    GOLDEN_MISSING = Error "golden/missing" {
        meaning: "A capture, run or catalog has no golden.",
        cause: "It is new or was renamed. `golden update` writes one.",
    }
    GOLDEN_ORPHAN = Error "golden/orphan" {
        meaning: "A golden has no capture, run or catalog.",
        cause: "That output is no longer produced, or PATH is not the one that the goldens were \
                made from. `golden update` removes the goldens that it wrote.",
    }
    GOLDEN_UNREADABLE = Error "golden/unreadable" {
        meaning: "A golden is damaged, or was written by a newer rocprof-oracle.",
        cause: "A bad merge or edit, or an old command. Restore the file or upgrade.",
    }
    UNUSABLE_INPUT = Error "golden/unusable-input" {
        meaning: "An input cannot be read or holds nothing, so a golden of it would prove nothing.",
        cause: "The profiler failed. `check` says more.",
    }
}
