"""PyTorch's side of bench_network.py; it takes the arguments of network_benchmark."""

import importlib
import json
import sys
import time
from itertools import pairwise

torch = importlib.import_module("torch")  # Not among the project's typed dependencies.
BATCH = 128


def fastest_epoch(threads: int, rows: int, epochs: int, *widths: int) -> float:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    layers = [part for pair in pairwise(widths) for part in (torch.nn.Linear(*pair), torch.nn.ReLU(True))]
    network = torch.nn.Sequential(*layers[:-1])
    inputs = torch.randn(rows, widths[0])
    classes = widths[-1] > 1
    targets = torch.randint(widths[-1], (rows,)) if classes else torch.randn(rows, 1)
    loss = torch.nn.functional.cross_entropy if classes else torch.nn.functional.mse_loss
    adam = torch.optim.Adam(network.parameters(), lr=1e-3, fused=True)
    times = []
    for _ in range(epochs):
        start = time.perf_counter()
        for batch in torch.randperm(rows).split(BATCH):
            adam.zero_grad()
            loss(network(inputs.index_select(0, batch)), targets.index_select(0, batch)).backward()
            adam.step()
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    print(json.dumps({"epoch": fastest_epoch(*map(int, sys.argv[1:])), "version": torch.__version__}))
