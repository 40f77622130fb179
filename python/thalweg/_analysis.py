"""What the curvature at a point means for the learning rate."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ._arrays import Array
from ._display import Shown, Table, shown


@dataclass(kw_only=True, eq=False)
class Curvature:
    """The Hessian's extreme eigenvalues at one point, and the rates that follow from them."""

    curvature_min: float
    curvature_max: float
    min_is_bound: bool
    """The smallest curvature is at most `curvature_min`: there were too many parameters to find it."""
    condition_number: float | None
    """Only where every direction curves up."""
    rate_limit: float | None
    """The method diverges above this rate."""
    best_rate: float | None
    """The fixed rate that shrinks the slowest error fastest."""
    stiffest: dict[str, float]
    """The shares that parameters, or groups, have in the stiffest direction; the largest first."""
    gentlest: dict[str, float]


@dataclass(kw_only=True, eq=False, repr=False)
class Analysis(Shown, Curvature):
    """The answer of `analyze`, and the diagnosis of a run that did not converge."""

    message: str
    loss: float
    gradient: Array | None
    """None if the analysis was of `hvp` alone."""
    exact: bool
    """The loss is quadratic, so the figures hold everywhere."""
    minimum: Array | None = None
    at_minimum: Curvature | None = None
    miss_angle_degrees: float | None
    """Between straight down and straight to the minimum."""
    rate: float | None
    factors: Array | None
    """What a step at `rate` multiplies the error by in each direction, gentlest first."""
    regime: Literal["gliding", "one_step", "zigzagging", "bouncing", "diverging"] | None = None
    """Of the stiffest direction."""
    steps_needed: int | None
    products: int
    """Hessian-vector products that were spent."""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Analysis:
        if "at_minimum" in fields:
            fields["at_minimum"] = Curvature(**fields["at_minimum"])
        return cls(**fields)

    def _table(self) -> Table:
        places: dict[str, Curvature] = {"everywhere" if self.exact else "here": self}
        if self.at_minimum:
            places["at the minimum"] = self.at_minimum
        figures = ("curvature_min", "curvature_max", "condition_number", "rate_limit", "best_rate")
        rows = [
            [name, *(shown(getattr(place, name)) or "none" for place in places.values())] for name in figures
        ]
        return [["", *places], *rows]
