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


def write_rows(job: str, rows: list[Row]) -> None:
    """Replaces the rows of the same work between the job's marks on the page, and adds the others."""
    begin, end = f"<!-- {job} -->\n", f"<!-- /{job} -->\n"
    page = PAGE.read_text()
    block = re.search(f"{begin}(.*?){end}", page, re.DOTALL)
    if block is None:
        raise RuntimeError(f"{PAGE.name} has no section marked {begin}")
    lines = {line.split(" | ")[0]: line for line in block[1].strip().splitlines()[2:]}
    lines.update({line.split(" | ")[0]: line for line in map(Row.markdown, rows)})
    head = "| Work | Thalweg | Peers | Ratio | Target | Notes |\n|---|---|---|---|---|---|\n"
    table = head + "".join(f"{line}\n" for line in lines.values())
    with tempfile.NamedTemporaryFile("w", dir=PAGE.parent, delete=False) as file:
        file.write(page.replace(block[0], f"{begin}\n{table}\n{end}"))
    os.chmod(file.name, PAGE.stat().st_mode)
    os.replace(file.name, PAGE)


def main(script: str, *measurements: Callable[[], Iterable[Row]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("only", nargs="*", help=", ".join(part.__name__ for part in measurements))
    parser.add_argument("--write", action="store_true", help="put the rows into docs/performance.md")
    arguments = parser.parse_args()
    for measure in measurements:
        if arguments.only and measure.__name__ not in arguments.only:
            continue
        for row in measure():
            print(row.markdown(), flush=True)
            if arguments.write:
                write_rows(Path(script).stem.removeprefix("bench_"), [row])
