"""Why a PyTorch model diverges: its Hessian-vector product gives the rate limit and the stiffest layer."""

import copy
from collections.abc import Callable

import numpy as np
import thalweg
import torch

Loss = Callable[[torch.nn.Module], torch.Tensor]


def analyze_model(
    model: torch.nn.Module, loss_of: Loss, rate: float, momentum: float = 0
) -> thalweg.Analysis:
    """The analysis of SGD on one batch, with a group for each tensor of parameters."""
    named = {name: tensor for name, tensor in model.named_parameters() if tensor.requires_grad}
    tensors = list(named.values())

    def slopes(of: torch.Tensor, create_graph: bool = False) -> torch.Tensor:
        parts = torch.autograd.grad(
            of, tensors, create_graph=create_graph, retain_graph=True, materialize_grads=True
        )
        return torch.cat([part.reshape(-1) for part in parts])

    gradient = slopes(loss_of(model), create_graph=True)

    def hvp(_x: np.ndarray, v: np.ndarray) -> torch.Tensor:
        return slopes(gradient @ torch.from_numpy(v).to(gradient))

    return thalweg.analyze(
        None,
        torch.nn.utils.parameters_to_vector(tensors),
        hvp=hvp,
        rate=rate,
        momentum=momentum,
        groups={name: tensor.numel() for name, tensor in named.items()},
    )


def losses_in_training(model: torch.nn.Module, loss_of: Loss, rate: float, steps: int) -> list[float]:
    model = copy.deepcopy(model)
    losses = []
    for _ in range(steps):
        model.zero_grad()
        loss = loss_of(model)
        losses.append(loss.item())
        loss.backward()
        with torch.no_grad():
            for tensor in model.parameters():
                tensor -= rate * tensor.grad
    return losses


def main() -> None:
    torch.manual_seed(0)
    inputs = torch.randn(256, 10)
    targets = inputs[:, :1] - inputs[:, 1:2]
    inputs[:, 2] *= 40  # A column that nobody scaled.
    model = torch.nn.Sequential(torch.nn.Linear(10, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))

    def loss_of(model: torch.nn.Module) -> torch.Tensor:
        return torch.nn.functional.mse_loss(model(inputs), targets)

    analysis = analyze_model(model, loss_of, rate=0.01)
    print(analysis)
    print(f"\nThe stiffest layer is {next(iter(analysis.stiffest))}.")
    assert analysis.rate_limit is not None
    for rate in (0.01, analysis.rate_limit / 2):
        losses = losses_in_training(model, loss_of, rate, steps=50)
        print(f"At rate {rate:.3g}, the loss goes from {losses[0]:.3g} to {losses[-1]:.3g}.")


if __name__ == "__main__":
    main()
