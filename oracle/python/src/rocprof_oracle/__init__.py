"""A test oracle for AMD's ROCm profilers: the `rocprof-oracle` command, as functions.

    >>> check("out", strict=True, require=["json", "rocpd"]).assert_passed()

A keyword is the command's flag of that name, with `_` for `-`. `True` gives the bare flag, `False`
and `None` leave it out, and a list repeats it. Findings are in the report; a job that could not be
done raises `Error`.
"""

from __future__ import annotations

import json
from typing import Any

from ._command import Error, Option, StrPath, report, run
from ._report import Finding, Report

__all__ = [
    "Error",
    "Finding",
    "Report",
    "check",
    "check_built_in",
    "diff",
    "golden",
    "query",
]


def check(path: StrPath, *more: StrPath, **options: Option) -> Report:
    """Apply every rule that fits to the runs and thread traces under the paths."""
    return report(["check"], [path, *more], options)


def check_built_in(**options: Option) -> Report:
    """Check the built-in corpus, as a test of a `decoder` library."""
    return report(["check"], [], options)


def golden(path: StrPath, *, update: bool = False, **options: Option) -> Report:
    """Compare the results of `path` with the goldens in `dir`, or `update` those."""
    return report(["golden", "update" if update else "check"], [path], options)


def diff(path: StrPath, *more: StrPath, **options: Option) -> Report:
    """Tell what changed between two runs or catalogs, or between decoders `old` and `new`."""
    return report(["diff"], [path, *more], options)


def query(path: StrPath, *more: StrPath, **options: Option) -> list[dict[str, Any]]:
    """The rows of one read-only statement, which follows the paths or is given as `sql`."""
    done = run(["query"], [path, *more], {**options, "format": "json"})
    if done.returncode != 0:
        raise Error.of(done)
    rows: list[dict[str, Any]] = json.loads(done.stdout)
    return rows
