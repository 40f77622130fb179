"""Networks against scikit-learn and PyTorch.

THALWEG_TORCH names a Python that has PyTorch, if this one lacks it.
"""

from harness import ROOT, THREADS, Row, main, run_json, scratch, shared_data  # isort: skip

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

SEEDS = range(5)
Trial = tuple[float, float]  # Seconds and score.


def ours(train: Path, test: Path, words: list[str], seed: int) -> tuple[float, Any]:
    """The seconds of the whole command, with reading and saving, and its predictions."""
    model, out = scratch() / "network.json", scratch() / "network-predictions.csv"
    start = time.perf_counter()
    run_json(
        "thalweg",
        "fit",
        train,
        *words,
        "--model=network",
        f"--seed={seed}",
        f"--threads={THREADS}",
        "--save",
        model,
        "--json",
    )
    seconds = time.perf_counter() - start
    run_json("thalweg", "predict", model, test, "--out", out, "--json")
    return seconds, pd.read_csv(out)["prediction"]


def theirs(model: Any, inputs: Any, targets: Any, test_inputs: Any) -> tuple[float, Any]:
    """The seconds of `fit` alone, on scaled single-precision arrays, and the predictions."""
    scaler = StandardScaler().fit(inputs)
    scaled = scaler.transform(inputs).astype("float32")
    start = time.perf_counter()
    model.fit(scaled, targets)
    return time.perf_counter() - start, model.predict(scaler.transform(test_inputs).astype("float32"))


def row_of(work: str, own: list[Trial], peer: str, peers: list[Trial], form: str) -> Row:
    def scores(trials: list[Trial]) -> str:
        values = [score for _, score in trials]
        return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"

    note = f"Test score {scores(own)} against {scores(peers)}; medians of {len(SEEDS)} seeds"
    return Row(work, median(t for t, _ in own), {peer: median(t for t, _ in peers)}, 3, note=note)


def digits() -> Iterator[Row]:
    if (shared := shared_data()) is None:
        return
    files = [shared / f"data/tables/optdigits_{part}.csv" for part in ("train", "test")]
    train, test = (pd.read_csv(file, header=None).to_numpy() for file in files)
    own, peer = [], []
    for seed in SEEDS:
        seconds, predicted = ours(files[0], files[1], ["--target=65", "--categorical=65"], seed)
        own.append((seconds, accuracy_score(test[:, -1], predicted)))
        seconds, predicted = theirs(
            MLPClassifier(random_state=seed), train[:, :-1], train[:, -1], test[:, :-1]
        )
        peer.append((seconds, accuracy_score(test[:, -1], predicted)))
    yield row_of("Optical digits at the defaults, accuracy", own, "MLPClassifier", peer, ".1%")


def housing() -> Iterator[Row]:
    if (shared := shared_data()) is None:
        return
    target = "median_house_value"
    table = pd.read_csv(shared / "data/tables/california_housing.csv").dropna().reset_index(drop=True)
    held = table.index % 5 == 4
    train, test = scratch() / "housing-train.csv", scratch() / "housing-test.csv"
    table[~held].to_csv(train, index=False)
    table[held].to_csv(test, index=False)
    inputs = pd.get_dummies(table.drop(columns=target), drop_first=True).to_numpy(float)
    scaled = ((table[target] - table[target].mean()) / table[target].std()).to_numpy("float32")
    own, peer = [], []
    for seed in SEEDS:
        seconds, predicted = ours(train, test, [f"--target={target}"], seed)
        own.append((seconds, r2_score(table[target][held], predicted)))
        model = MLPRegressor(hidden_layer_sizes=(64, 64), early_stopping=True, random_state=seed)
        seconds, predicted = theirs(model, inputs[~held], scaled[~held], inputs[held])
        peer.append((seconds, r2_score(scaled[held], predicted)))
    yield row_of("California housing at the defaults, R²", own, "MLPRegressor (64, 64)", peer, ".3f")


def epochs() -> Iterator[Row]:
    python = os.environ.get("THALWEG_TORCH", sys.executable)
    for rows, widths, target in (
        (16_384, (12, 64, 64, 1), 3),
        (60_000, (784, 128, 64, 10), 2),
        (4_096, (100, 512, 512, 512, 20), None),
    ):
        words = [str(number) for number in (THREADS, rows, 4, *widths)]
        own = run_json("network_benchmark", *words)
        done = subprocess.run(
            [python, ROOT / "benchmarks/torch_epoch.py", *words], stdout=subprocess.PIPE, check=True
        )
        peer = json.loads(done.stdout)
        # Three products for each layer, but the first needs no gradient by its inputs.
        work = rows * (6 * sum(a * b for a, b in pairwise(widths)) - 2 * widths[0] * widths[1]) / 1e9
        yield Row(
            f"One epoch of Adam, batch 128, layers {'-'.join(map(str, widths))}, {rows:,} rows",
            own["epoch"],
            {f"PyTorch {peer['version']} with fused Adam": peer["epoch"]},
            target,
            note=f"{work / own['epoch']:.0f} against {work / peer['epoch']:.0f} GFLOP/s; "
            "the fastest of 4 epochs, without set-up",
        )


if __name__ == "__main__":
    main(__file__, digits, housing, epochs)
