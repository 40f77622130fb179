"""The usual recipe for a physics-informed network on Burgers' equation: Adam, and then L-BFGS.

Usage: torch_burgers.py REFERENCE.csv THREADS SECONDS ERROR. Prints the training time and the lowest relative
error as JSON, once that is under ERROR or the time is up. Measuring the error is not timed.
"""

import json
import math
import sys
import time

import numpy as np
import torch

ADAM_STEPS = 1000


def main(reference: str, threads: int, seconds: float, wanted: float) -> None:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    table = torch.tensor(np.loadtxt(reference, delimiter=",", skiprows=1), dtype=torch.float32)
    layers: list[torch.nn.Module] = []
    for inputs in (2, 20, 20, 20):
        linear = torch.nn.Linear(inputs, 20)
        torch.nn.init.xavier_normal_(linear.weight)
        layers += [linear, torch.nn.Tanh()]
    network = torch.nn.Sequential(*layers, torch.nn.Linear(20, 1))

    def solution(x: torch.Tensor, t: torch.Tensor) -> torch.Tensor:
        """The conditions are built in, as they are for Thalweg."""
        return -torch.sin(math.pi * x) + t * (1 - x * x) * network(torch.stack([x, 2 * t - 1], 1))[:, 0]

    points = torch.quasirandom.SobolEngine(2, scramble=True, seed=0).draw(10_000)
    x, t = (2 * points[:, 0] - 1).requires_grad_(), points[:, 1].clone().requires_grad_()

    def loss() -> torch.Tensor:
        network.zero_grad()
        u = solution(x, t)
        u_x, u_t = torch.autograd.grad(u.sum(), (x, t), create_graph=True)
        (u_xx,) = torch.autograd.grad(u_x.sum(), x, create_graph=True)
        value = (u_t + u * u_x - 0.01 / math.pi * u_xx).square().mean()
        value.backward(inputs=list(network.parameters()))
        return value

    adam = torch.optim.Adam(network.parameters(), lr=3e-3)
    lbfgs = torch.optim.LBFGS(
        network.parameters(),
        max_iter=50,
        history_size=50,
        tolerance_grad=0,
        tolerance_change=0,
        line_search_fn="strong_wolfe",
    )
    spent, error, steps = 0.0, math.inf, 0
    while spent < seconds and error > wanted:
        start = time.perf_counter()
        if steps < ADAM_STEPS:
            for _ in range(50):
                adam.step(loss)
        else:
            lbfgs.step(loss)
        spent += time.perf_counter() - start
        steps += 50
        with torch.no_grad():
            error = min(
                error, float((solution(table[:, 0], table[:, 1]) - table[:, 2]).norm() / table[:, 2].norm())
            )
    print(json.dumps({"seconds": spent, "error": error, "steps": steps}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4]))
