"""The package as a guest in a Python process: signals, threads, forks, exceptions and imports."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import thalweg

ROOT = Path(__file__).resolve().parents[2]
WITH_PACKAGE = os.environ | {"PYTHONPATH": str(Path(thalweg.__file__).parents[1])}


class Trouble(Exception):
    pass


@pytest.mark.parametrize(
    "call",
    [
        lambda fail: thalweg.minimize(fail, [1]),
        lambda fail: thalweg.minimize("x^2", [1], callback=fail),
        lambda fail: thalweg.gradient_descent(fail, [1], 0.1, 3),
        lambda fail: thalweg.analyze(None, [1], hvp=fail),
        lambda fail: thalweg.curve_fit(fail, [1, 2], [1, 2], [1]),
        lambda fail: thalweg.lstsq(SimpleNamespace(shape=(2, 2), matvec=fail, rmatvec=fail), [1, 2]),
        lambda fail: thalweg.explore(fail, [1, 2]),
    ],
)
def test_an_exception_in_a_callback_comes_through_whole(call):
    trouble = Trouble("mine")

    def fail(*_):
        raise trouble

    with pytest.raises(Trouble) as caught:
        call(fail)
    assert caught.value is trouble
    assert traceback.extract_tb(trouble.__traceback__)[-1].name == "fail"


def test_another_thread_runs_during_a_long_run_and_can_send_ctrl_c():
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        thalweg.minimize("x^2", [1], rate=1e-12, steps=10**12, seconds=10, record_path=False)
    assert time.monotonic() - began < 10, "the run went on to its time limit"


def large_solve(seed):
    a = np.random.default_rng(seed).normal(size=(20000, 40))
    return thalweg.lstsq(a, a.sum(axis=1), threads=2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_do_not_hang_after_the_parent_has_used_threads():
    large_solve(0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for result in pool.map_async(large_solve, [1, 2]).get(timeout=60):
            np.testing.assert_allclose(result.x, 1)
        with pytest.raises(thalweg.Error, match="position"):
            pool.apply_async(thalweg.minimize, ("x +", [1])).get(timeout=60)


def test_the_import_needs_only_numpy_and_the_exit_is_silent():
    code = "import sys, thalweg; kept = thalweg.EchoCanceller(8000); print('scipy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], env=WITH_PACKAGE, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False\n", "")


def test_the_pytorch_example_finds_the_limit_that_training_shows():
    python = os.environ.get("THALWEG_TORCH", sys.executable)
    finder = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))"
    if subprocess.run([python, "-c", finder]).returncode != 0:
        pytest.skip("PyTorch is absent; THALWEG_TORCH may name a Python that has it")
    example = ROOT / "examples/pytorch_rate_limit.py"
    done = subprocess.run([python, example], env=WITH_PACKAGE, capture_output=True, text=True, check=True)
    *_, layer, too_fast, within_limit = done.stdout.splitlines()
    assert "It diverges" in " ".join(done.stdout.split())
    assert layer == "The stiffest layer is 2.weight."
    first, last = (float(within_limit.rstrip(".").split()[place]) for place in (-3, -1))
    assert last < first
    assert not float(too_fast.rstrip(".").split()[-1]) < first


def test_running_out_of_memory_is_a_memory_error_and_the_next_call_works():
    program = """
import resource, numpy as np, thalweg
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20),) * 2)
try:
    thalweg.minimize(lambda x: x @ x, np.ones(10_000), jac=lambda x: 2 * x, method="bfgs")
except MemoryError:
    print(thalweg.lstsq(np.eye(300), np.ones(300)).outcome)
"""
    done = subprocess.run([sys.executable, "-c", program], env=WITH_PACKAGE, capture_output=True, text=True)
    assert done.stdout == "converged\n", done.stderr
