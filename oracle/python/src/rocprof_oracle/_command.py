"""Running the command."""

from __future__ import annotations

import importlib.metadata
import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Union

from ._report import Report

NAME = "rocprof-oracle"

StrPath = Union[str, "os.PathLike[str]"]
Option = Union[None, bool, float, StrPath, Iterable[StrPath]]


class Error(Exception):
    """The job could not be done: bad usage, a missing path, or nothing to check."""

    @classmethod
    def of(cls, done: subprocess.CompletedProcess[str]) -> Error:
        """The error of a command that gave no result."""
        return cls(done.stderr.strip() or f"{NAME} ended with status {done.returncode}")


def program() -> str:
    """The command that came with this package, even if its environment is not on `PATH`."""
    try:
        files = importlib.metadata.files(NAME) or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    installed = (Path(file.locate()) for file in files if file.name == NAME)
    return next((str(path) for path in installed if path.is_file()), NAME)


def flags(options: Mapping[str, Option]) -> Iterator[str]:
    """Each value is joined to its flag, so that none is taken for another flag."""
    for keyword, value in options.items():
        flag = "--" + keyword.replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, Iterable) and not isinstance(value, str):
            yield from (f"{flag}={os.fspath(item)}" for item in value)
        elif value is not None and value is not False:
            yield f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}"


def run(
    words: Sequence[str], paths: Sequence[StrPath], options: Mapping[str, Option]
) -> subprocess.CompletedProcess[str]:
    """Run the subcommand `words`, whatever its exit status."""
    return subprocess.run(
        [program(), *words, *flags(options), "--", *paths],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def report(
    words: Sequence[str], paths: Sequence[StrPath], options: Mapping[str, Option]
) -> Report:
    """Run a subcommand that gives a report."""
    with tempfile.TemporaryDirectory() as folder:
        file = options.get("report_json")
        file = (
            Path(file)
            if isinstance(file, (str, os.PathLike))
            else Path(folder, "report.json")
        )
        done = run(words, paths, {**options, "report_json": file})
        if done.returncode not in (0, 1):
            raise Error.of(done)
        return Report(json.loads(file.read_bytes()), done.stdout)
