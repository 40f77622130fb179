import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

# Containers run as root and have few cores. The ranks talk through shared memory alone.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


class Launcher:
    def __init__(self, thalweg):
        self.thalweg = thalweg

    def start(self, ranks, *words):
        command = ["mpirun", "-q", "-n", ranks, self.thalweg.program, *words, "--mpi", "--json"]
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.thalweg.folder,
            env=os.environ | SETTINGS,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, status):
        """The report, which must be the only one."""
        try:
            output = process.communicate(timeout=60)[0]
        finally:
            process.terminate()
        assert process.returncode == status, output
        return json.loads(output)

    def json(self, ranks, *words, status=0):
        return self.finish(self.start(ranks, *words), status)


@pytest.fixture
def mpirun(thalweg):
    if not shutil.which("mpirun") or not thalweg.program.with_name("thalweg-mpi").exists():
        pytest.skip("Open MPI is absent")
    return Launcher(thalweg)


@pytest.fixture
def system(tmp_path):
    """Columns in mixed units, one of them repeated, in a file that lists them in turn."""
    random = np.random.default_rng(0)
    a = random.normal(size=(601, 60)) * (random.random((601, 60)) < 0.1) * np.logspace(-2, 2, 60)
    a[:, 59] = a[:, 58]
    scipy.io.mmwrite(tmp_path / "a.mtx", scipy.sparse.csc_array(a))
    np.savetxt(tmp_path / "b.txt", random.normal(size=601))
    return "solve", "a.mtx", "b.txt"


@pytest.fixture
def table(tmp_path):
    """One level shows only in the last rows, and most bytes lie within quoted line breaks."""
    random = np.random.default_rng(0)
    note = '"' + "1,2,a,b,c\n" * 5 + '"'
    lines = ["y,x,group,passed,note"]
    for i, (x, noise) in enumerate(random.normal(size=(300, 2))):
        group = "late" if i > 280 else "ab"[i % 2]
        lines.append(f"{2 * x + noise},{x},{group},{'yes' if x + 2 * noise > 0 else 'no'},{note}")
    (tmp_path / "table.csv").write_text("\n".join(lines) + "\n")
    return "fit", "table.csv", "--features", "x,group"


@pytest.mark.parametrize(("ranks", "options"), [(2, ()), (3, ("--no-factor",))])
def test_solve_agrees_with_one_process(thalweg, mpirun, system, ranks, options):
    alone = thalweg.json(*system, *options)
    shared = mpirun.json(ranks, *system, *options, "--out", "x.mtx")
    assert (shared["outcome"], shared["rank"]) == ("converged", 59)
    assert scipy.io.mmread(thalweg.folder / "x.mtx").ravel() == pytest.approx(alone["solution"], rel=1e-8)


def test_a_symmetric_array_with_fewer_rows_than_ranks(mpirun, tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix array real symmetric\n2 2\n2\n1\n3\n")
    (tmp_path / "b.txt").write_text("4\n7\n")
    assert mpirun.json(3, "solve", "a.mtx", "b.txt")["solution"] == pytest.approx([1, 2])


@pytest.mark.parametrize(("ranks", "target"), [(2, "y"), (3, "passed")])
def test_fit_agrees_with_one_process(thalweg, mpirun, table, ranks, target):
    alone = thalweg.json(*table, "--target", target)
    shared = mpirun.json(ranks, *table, "--target", target, "--save", "model.json")
    assert shared["rows_used"] == 300
    for key in ("parameters", "standard_errors", "metrics"):
        assert shared[key] == pytest.approx(alone[key], rel=1e-7)
    assert json.loads((thalweg.folder / "model.json").read_text())


def test_a_fault_on_the_last_rank_is_reported_once(thalweg, mpirun, system, table):
    for file, words in (("a.mtx", system), ("table.csv", (*table, "--target", "y"))):
        with (thalweg.folder / file).open("a") as text:
            text.write("1,2,3,4,5,6,7\n")
        report = mpirun.json(3, *words, status=2)
        assert report == thalweg.json(*words, status=2)
        assert report["line"] == (thalweg.folder / file).read_text().count("\n")


def test_a_fault_that_only_rank_zero_meets_ends_all(mpirun, system):
    assert "absent" in mpirun.json(2, *system, "--out", "absent/x.mtx", status=2)["message"]


def test_ranks_agree_on_the_time_limit(mpirun, system):
    report = mpirun.json(2, *system, "--rate", 1e-9, "--steps", 10**9, "--time", 0.05)
    assert (report["outcome"], report["stopped_by"]) == ("stopped", "time")


def catches_interrupt(process):
    caught = Path(f"/proc/{process}/status").read_text().split("SigCgt:")[1].split()[0]
    return (
        Path(f"/proc/{process}/comm").read_text() == "thalweg-mpi\n"
        and int(caught, 16) >> (signal.SIGINT - 1) & 1
    )


def test_an_interrupt_of_one_rank_stops_all(mpirun, system):
    launcher = mpirun.start(2, *system, "--rate", 1e-9, "--steps", 10**9, "--time", 30)
    running = []
    while len(running) < 2 and launcher.poll() is None:
        time.sleep(0.02)
        lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
        running = [
            int(child) for file in lists for child in file.read_text().split() if catches_interrupt(child)
        ]
    os.kill(running[-1], signal.SIGINT)
    assert mpirun.finish(launcher, 130)["stopped_by"] == "interrupt"


def test_copies_without_the_option_get_a_note(thalweg, system, monkeypatch):
    for rank in (0, 1):
        monkeypatch.setenv("OMPI_COMM_WORLD_RANK", str(rank))
        assert ("With --mpi" in thalweg.run(*system).stderr) == (rank == 1)


def test_the_plain_command_does_not_load_mpi(thalweg):
    assert "libmpi" not in subprocess.run(["ldd", thalweg.program], capture_output=True, text=True).stdout


def test_the_commands_of_the_manual_run(mpirun, examples, tmp_path):
    given = {"A.mtx": "levelling.mtx", "b.mtx": "levelling_rises.txt", "big.csv": "line.csv"}
    for name, example in given.items():
        (tmp_path / name).symlink_to(examples / example)
    page = (examples.parent / "docs/several-machines.md").read_text()
    for ranks, words in re.findall(r"^mpirun -n (\d+) thalweg (.*)", page, re.MULTILINE):
        assert mpirun.json(ranks, *words.replace("--mpi", "").split())["outcome"] == "converged"
    assert (tmp_path / "x.mtx").exists()
    assert (tmp_path / "model.json").exists()
