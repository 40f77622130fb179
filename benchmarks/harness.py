"""What the benchmarks share. Each bench_JOB.py ends with `main(__file__, part, ...)`; a part yields rows.

Run one alone with `python benchmarks/bench_JOB.py`; `--write` puts its rows into docs/performance.md.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("THALWEG_BUILD", ROOT / "build/release"))
PAGE = ROOT / "docs/performance.md"
THREADS = 2

# These must be set before NumPy loads, so import this module first.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They halve the speed of the peers' BLAS.
    os.environ.pop(_name, None)
for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"):
    os.environ[_name] = str(THREADS)


@dataclass
class Row:
    """One comparison. The ratio is the best peer's figure over ours, so above 1 is a win."""

    work: str
    ours: float
    peers: dict[str, float]
    target: float | None = None
    unit: str = "s"
    note: str = ""  # The accuracy that both reached, the memory, or whatever else the row rests on.

    def markdown(self) -> str:
        peers = ", ".join(f"{name} {shown(value, self.unit)}" for name, value in self.peers.items())
        ratio = min(self.peers.values()) / self.ours if self.peers else None
        target = "" if self.target is None else f"{self.target:g}×"
        if ratio is not None and self.target is not None and ratio < self.target:
            target += ", **missed**"
        ratio_text = "" if ratio is None else f"{ratio:.3g}×"
        cells = [self.work, shown(self.ours, self.unit), peers, ratio_text, target, self.note]
        return f"| {' | '.join(cells)} |"


def shown(value: float, unit: str) -> str:
    if unit == "s":
        for name, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
            if value >= 0.9995 * size and value < 999.5 * size:
                return f"{value / size:.3g} {name}"
    return f"{float(f'{value:.3g}'):g} {unit}".strip()


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds_each(work: Callable[[], object]) -> float:
    """For work in this process, which may be too brief to time once."""
    time.sleep(0.15)  # The idle threads of whoever ran last spin for a while, and take a core.
    once = best_seconds(work, 1)
    if once > 0.3:
        return once if once > 1 else min(once, best_seconds(work, 1))
    calls = max(1, int(0.01 / once))
    return min(timeit.repeat(work, number=calls, repeat=2 if once > 0.05 else 7)) / calls


def run_json(program: str, *words: object) -> Any:
    """What a program in the build folder prints, such as `thalweg` or `minimize_benchmark`."""
    done = subprocess.run([str(BUILD / program), *map(str, words)], capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")
    return json.loads(done.stdout)


def scratch() -> Path:
    """A folder for generated inputs, which later runs reuse."""
    folder = BUILD / "benchmark-data"
    folder.mkdir(exist_ok=True)
    return folder


def shared_data() -> Path | None:
    """The public data sets, if they are there."""
    folder = ROOT.parent / "shared"
    return folder if folder.is_dir() else None


def block_of(mark: str) -> re.Match[str]:
    block = re.search(f"<!-- {mark} -->\n(.*?)<!-- /{mark} -->\n", PAGE.read_text(), re.DOTALL)
    if block is None:
        raise RuntimeError(f"{PAGE.name} has no section marked <!-- {mark} -->")
    return block


def write_block(mark: str, text: str) -> None:
    """Replaces what stands between two marks on the page."""
    block = block_of(mark)
    with tempfile.NamedTemporaryFile("w", dir=PAGE.parent, delete=False) as file:
        file.write(f"{block.string[: block.start(1)]}\n{text}\n\n{block.string[block.end(1) :]}")
    os.chmod(file.name, PAGE.stat().st_mode)
    os.replace(file.name, PAGE)


def write_rows(job: str, rows: list[Row], keep_others: bool) -> None:
    kept = block_of(job)[1].strip().splitlines()[2:] if keep_others else []
    lines = {line.split(" | ")[0]: line for line in [*kept, *map(Row.markdown, rows)]}
    head = ["| Work | Thalweg | Peers | Ratio | Target | Notes |", "|---|---|---|---|---|---|"]
    write_block(job, "\n".join([*head, *lines.values()]))


def main(script: str, *measurements: Callable[[], Iterable[Row]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("only", nargs="*", help=", ".join(part.__name__ for part in measurements))
    parser.add_argument("--write", action="store_true", help="put the rows into docs/performance.md")
    arguments = parser.parse_args()
    rows = []
    for measure in measurements:
        if arguments.only and measure.__name__ not in arguments.only:
            continue
        for row in measure():
            print(row.markdown(), flush=True)
            rows.append(row)
    if arguments.write:
        # Without the public data some rows cannot be measured, and should stay.
        keep_others = bool(arguments.only) or shared_data() is None
        write_rows(Path(script).stem.removeprefix("bench_"), rows, keep_others)
