"""A test that skips on a developer's machine fails in CI."""

import os
import shutil
import subprocess
import sys

import pytest

SKIPS = {
    "fixture": "@pytest.fixture\ndef data(): pytest.skip('absent')\ndef test(data): pass",
    "import": "def test(): pytest.importorskip('absent')",
    "marker": "@pytest.mark.skipif(True, reason='absent')\ndef test(): pass",
    "module": "pytest.importorskip('absent')",
}


@pytest.mark.parametrize(
    ("ci", "status", "counts"), [("", 0, "4 skipped"), ("true", 1, "1 failed, 3 errors")]
)
def test_a_skip_fails_only_in_ci(ci, status, counts, root, tmp_path):
    shutil.copy(root / "tests/conftest.py", tmp_path)
    for name, source in SKIPS.items():
        (tmp_path / f"test_{name}.py").write_text(f"import pytest\n{source}\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env={**os.environ, "CI": ci},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout
    assert counts in done.stdout
