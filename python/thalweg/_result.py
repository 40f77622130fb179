"""The result of a run, and the warning for one that fails."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any, Literal, Self

from . import _core
from ._analysis import Analysis
from ._arrays import Array
from ._display import Shown, Table, parameter_table, shown


class ConvergenceWarning(UserWarning):
    """A run failed. The text says why, and what to do."""


@dataclass(kw_only=True, eq=False, repr=False)
class Result(Shown):
    """How a run ended, under SciPy's names where it has them."""

    x: Array
    fun: float
    """The loss at `x`."""
    outcome: Literal["converged", "stopped", "stalled", "diverged", "unbounded", "separable", "invalid_start"]
    message: str
    """The verdict in plain words: what happened, why, and what to do."""
    stopped_by: Literal["auto", "steps", "gradient", "loss_change", "validation", "time", "interrupt"]
    method: str
    nit: int
    nfev: int
    start_loss: float
    seconds: float
    path: Array | None
    """With `record_path`, a row for each step from the start."""
    losses: Array | None
    validation_losses: Array | None
    diagnosis: Analysis | None = None
    """The curvature at `x`, where the run did not converge."""
    names: Sequence[str] | None = None

    @classmethod
    def of(cls, fields: dict[str, Any], **more: Any) -> Self:
        """Takes over the dictionary."""
        if "diagnosis" in fields:
            fields["diagnosis"] = Analysis.of(fields["diagnosis"])
        # Twenty keywords would take as long to pass as a small problem to solve.
        result = object.__new__(cls)
        fields.update(more)
        result.__dict__ = fields
        return result

    @property
    def success(self) -> bool:
        """Whether `x` was checked to be a local minimum. A run that was only `stopped` claims none."""
        return self.outcome == "converged"

    @property
    def status(self) -> int:
        """0 for success, 1 if the run was stopped short of it, and 2 if it failed."""
        return 0 if self.success else 1 if self.outcome == "stopped" else 2

    @property
    def parameters(self) -> dict[str, float]:
        """`x` by name."""
        names = self.names or [f"x[{i}]" for i in range(len(self.x))]
        return dict(zip(names, self.x.tolist(), strict=True))

    def _table(self) -> Table:
        rows = parameter_table(self.names, {"value": (shown(value, 8) for value in self.x)}, len(self.x))
        return [*rows[1:], ["loss", shown(self.fun, 8)]]

    def _picture(self) -> str | None:
        return None if self.losses is None else _core.draw_losses(self)


def warn_if_failed(result: Result, category: type[Warning] = ConvergenceWarning) -> None:
    """Warns with the diagnosis, unless the run converged or one of the user's rules stopped it."""
    if result.outcome not in ("converged", "stopped"):
        warn(result.message, category)


def warn(message: str, category: type[Warning] = ConvergenceWarning) -> None:
    """Warns at the line that called the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "thalweg":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
