"""The command's JSON report, as objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Finding:
    """Everything in one input that broke one rule for one reason."""

    rule: str
    severity: str
    message: str
    count: int
    missed_by: int | None = None
    path: str | None = None
    examples: Sequence[str] = ()
    detail: str | None = None
    reproduce: str | None = None
    reason: str | None = None
    """Why a waived finding does not count."""


@dataclass(frozen=True, repr=False)
class Report:
    """The result of a job. It is true if it passed."""

    json: Mapping[str, Any]
    """All of it, as `docs/report.schema.json` describes."""
    text: str
    """What the command printed."""

    @property
    def verdict(self) -> str:
        """`pass` or `fail`."""
        return str(self.json["verdict"])

    @property
    def passed(self) -> bool:
        """Whether the command exited 0."""
        return self.verdict == "pass"

    @property
    def findings(self) -> list[Finding]:
        """The findings that count, errors first."""
        return [_finding(keys) for keys in self.json["findings"]]

    @property
    def waived(self) -> list[Finding]:
        """Those that a waiver or a baseline covers."""
        return [_finding(keys) for keys in self.json["waived"]]

    def assert_passed(self) -> None:
        """Raise `AssertionError`, with the findings as its message, unless it passed."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(f"rocprof-oracle failed:\n{self.text}")

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {[finding.rule for finding in self.findings]}>"


def _finding(keys: Mapping[str, Any]) -> Finding:
    """Keys that a later version adds are left to `Report.json`."""
    return Finding(
        **{
            known.name: keys[known.name]
            for known in fields(Finding)
            if known.name in keys
        }
    )
