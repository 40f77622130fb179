import subprocess
import sys

import pytest


@pytest.mark.parametrize("suite", ["textbook", "hard", "nist", "tables", "matrices"])
def test_every_reference_case_passes(thalweg, shared, suite):
    cases = shared / "cases"
    command = [sys.executable, cases / "check", cases / suite / "cases.json", thalweg.program]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
