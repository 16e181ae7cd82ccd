import json
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped_in_ci((yield))


def fail_if_skipped_in_ci(report):
    """CI has all the data and tools, so a skip there would hide a broken set-up."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"No test may skip when CI=true. {reason}"
    return report


@pytest.fixture
def released(tmp_path):
    """A copy of the files that Coppice 0.1.0 made, whose summary names where they now lie."""
    folder = Path(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "survey"))
    summary = folder / "result" / "summary.json"
    text = summary.read_text("utf-8")
    for then, now in (("/survey", folder), ("/sample", ROOT / "resources/sample")):
        text = text.replace(f'"{then}/', json.dumps(f"{now}/")[:-1])
    summary.write_text(text, "utf-8")
    return folder
