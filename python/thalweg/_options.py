"""The options that every run takes."""

from collections.abc import Sequence
from typing import Literal, TypedDict


class Options(TypedDict, total=False):
    """Keyword arguments of every run. None is the default, and a setting that would do nothing is refused."""

    rate: float | None
    """The learning rate. Alone, it selects the method `gd`."""
    momentum: float | None
    """The share of the last move that is kept, from 0 to under 1."""
    weight_decay: float | None
    schedule: Literal["constant", "step", "cosine", "warmup"] | None
    steps: int | None
    """Stop after this many moves."""
    gradient_tolerance: float | None
    """Stop once the gradient's Euclidean norm is within this."""
    loss_tolerance: float | None
    """Stop once a step changes the loss by no more than this."""
    seconds: float | None
    """Stop after this much wall time."""
    names: Sequence[str] | None
    """Of the parameters, for messages and pictures."""
    record_path: bool | None
    """Keep every point and loss in the result."""
    threads: int | None
    """Every core by default."""
    seed: int | None
