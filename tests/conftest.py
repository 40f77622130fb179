import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


class Command:
    """The built `thalweg`, run in a scratch folder."""

    def __init__(self, folder):
        self.program = Path(os.environ.get("THALWEG", ROOT / "build/release/thalweg")).resolve()
        self.folder = folder

    def run(self, *words, stdin=None):
        command = [self.program, *map(str, words)]
        return subprocess.run(
            command, cwd=self.folder, input=stdin or "", capture_output=True, text=True, timeout=120
        )

    def json(self, *words, status=0, stdin=None):
        done = self.run(*words, "--json", stdin=stdin)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    def error(self, *words, stdin=None):
        """The message of a refusal."""
        report = self.json(*words, status=2, stdin=stdin)
        assert report["outcome"] == "error"
        return report["message"]


@pytest.fixture
def thalweg(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the public data in ../shared is absent")
    return folder
