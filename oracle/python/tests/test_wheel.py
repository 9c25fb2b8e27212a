"""The installed wheel. `ci/check-wheel.sh` runs these in a fresh environment."""

import shutil
from pathlib import Path

import pytest

from rocprof_oracle import Error
from rocprof_oracle.pytest_plugin import Oracle

pytest_plugins = ["pytester"]

SOUND = Path(__file__).parents[3] / "fixtures/runs/basic"


@pytest.fixture
def faulty(tmp_path: Path) -> Path:
    """A run whose CSV has lost a kernel."""
    folder = shutil.copytree(SOUND, tmp_path / "-a run")
    (kernels,) = folder.glob("*_kernel_trace.csv")
    kernels.write_text("".join(kernels.read_text().splitlines(keepends=True)[:-1]))
    return folder


def test_a_test_passes_on_a_sound_run_and_fails_with_the_findings(
    pytester: pytest.Pytester, faulty: Path
) -> None:
    pytester.makepyfile(f"""
        def test_sound(oracle):
            oracle.check({str(SOUND)!r}).assert_passed()

        def test_faulty(oracle):
            oracle.check({str(faulty)!r}).assert_passed()
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.re_match_lines([r"E +error\[formats/count\].*kernel_dispatch"])


def test_the_built_in_corpus_passes_without_the_command_on_path(
    oracle: Oracle, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PATH", "")
    report = oracle.check_built_in(decoder="rust")
    assert report and report.json["traces"]


def test_keywords_are_flags(
    oracle: Oracle, faulty: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(faulty.parent)
    report = oracle.check(
        faulty.name, require={"json", "native"}, jobs=1, strict=False, policy=None
    )
    assert not report
    assert {"check/required", "formats/count"} <= {
        finding.rule for finding in report.findings
    }
    report = oracle.check(
        faulty, strict=True, write_baseline=Path("known"), report_json="kept.json"
    )
    assert report.passed and report.waived[0].reason == "in the baseline"
    assert Path("kept.json").exists()


def test_a_job_that_cannot_be_done_raises(oracle: Oracle, tmp_path: Path) -> None:
    with pytest.raises(Error, match="nothing recognised"):
        oracle.check(tmp_path)
    with pytest.raises(Error, match="--stirct"):
        oracle.check(SOUND, stirct=True)
    with pytest.raises(Error, match="no such table"):
        oracle.query(SOUND, sql="SELECT * FROM absent")


def test_goldens_and_diffs_tell_a_change(
    oracle: Oracle, faulty: Path, tmp_path: Path
) -> None:
    oracle.golden(SOUND, dir=tmp_path / "golden", update=True).assert_passed()
    oracle.golden(SOUND, dir=tmp_path / "golden").assert_passed()
    assert (
        oracle.golden(faulty, dir=tmp_path / "golden").findings[0].rule
        == "golden/mismatch"
    )
    assert not oracle.diff(SOUND, SOUND).findings
    assert oracle.diff(SOUND, faulty).findings[0].rule.startswith("run-diff/")


def test_a_query_gives_rows(oracle: Oracle) -> None:
    assert oracle.query(SOUND, "SELECT count(*) AS n FROM kernels") == [{"n": 4}]
