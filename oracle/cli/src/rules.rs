//! The rules of the command itself, and the catalogue of all rules.

use rocprof_oracle_findings::{Rule, rules};

use crate::suggest::did_you_mean;

rules! {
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
        meaning: "`--require` names a format and there is no run, or names `native` and a trace was not compared with one of AMD's libraries.",
        cause: "The library was not given or found, or the profiler wrote no such output. A recording and this project's own drop-in library do not count as native.",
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
    EXPIRED_WAIVER = Warning "policy/expired-waiver" {
        meaning: "A waiver is past its last day, and no longer applies.",
        cause: "Fix what it waived, or decide again and move the date.",
    }
}

/// Every rule of every part, sorted by id.
pub(crate) fn catalogue() -> Vec<&'static Rule> {
    let mut all = [
        RULES,
        crate::commands::diff::RULES,
        crate::golden::RULES,
        rocprof_oracle_catalog::rules::RULES,
        rocprof_oracle_derived::rules::RULES,
        rocprof_oracle_fuzz::rules::RULES,
        rocprof_oracle_runs::rules::RULES,
        rocprof_oracle_traces::rules::RULES,
    ]
    .concat();
    all.sort_by_key(|rule| rule.id);
    all
}

/// The rule that a user named.
pub(crate) fn find(id: &str) -> anyhow::Result<&'static Rule> {
    let all = catalogue();
    all.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        let hint = did_you_mean(id, all.iter().map(|rule| rule.id));
        anyhow::anyhow!("there is no rule `{id}`{hint} (`rocprof-oracle explain` lists them)")
    })
}

/// The part of a rule's id before the slash.
pub(crate) fn area(rule: &Rule) -> &'static str {
    rule.id.split('/').next().unwrap_or_default()
}
