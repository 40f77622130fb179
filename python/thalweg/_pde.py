"""Differential equations."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from . import _core
from ._arrays import NOTHING, as_real, as_vector, column_names
from ._core import Error
from ._display import Table, shown
from ._options import Options
from ._result import Result, warn_if_failed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Texts: TypeAlias = str | Sequence[str]
Number: TypeAlias = float | str


@dataclass(kw_only=True, eq=False, repr=False)
class PdeSolution(Result):
    """The answer of `solve_pde`. Call it for values. `parameters` has the constants that were to be found."""

    residual: float
    """The largest of `residuals`."""
    residuals: dict[str, float]
    """How well each equation and condition holds at fresh points, relative to the size of its terms."""
    misfit: float | None
    """Of the measurements, over the spread of their unknown."""
    _network: dict[str, Any]
    _figure: str

    def __call__(self, *in_order: ArrayLike, **by_name: ArrayLike) -> Any:
        """The unknown at points whose coordinates broadcast together; of several unknowns, a dictionary."""
        names = list(self._network["domain"])
        if len(in_order) > len(names) or set(by_name) != set(names[len(in_order) :]):
            raise Error(f"Give each of the coordinates once: {', '.join(names)}.")
        given = dict(zip(names, in_order, strict=False)) | by_name
        grids = np.broadcast_arrays(*(as_real(given[name], name) for name in names))
        columns = _core.evaluate_pde(self._network, [as_vector(grid.ravel(), "A point") for grid in grids])
        values = [column.reshape(grids[0].shape)[()] for column in columns]
        return values[0] if len(values) == 1 else dict(zip(self._network["unknowns"], values, strict=True))

    def _table(self) -> Table:
        found = [[name, shown(value)] for name, value in self.parameters.items()]
        return [*found, *([f"residual of {text}", shown(size, 2)] for text, size in self.residuals.items())]

    def _picture(self) -> str | None:
        return self._figure


def solve_pde(
    problem: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    *,
    unknowns: Texts = (),
    equations: Texts = (),
    conditions: Texts = (),
    domain: Mapping[str, Sequence[Number]] | None = None,
    periodic: Texts = (),
    constants: Mapping[str, Number] | None = None,
    parameters: Mapping[str, Number] | None = None,
    data: Any = None,
    tolerance: float | None = None,
    method: str | None = None,
    **settings: Unpack[Options],
) -> PdeSolution:
    """Trains a network until it meets a differential equation at fresh points, and warns if it cannot.

    Args:
        problem: The name of a TOML file, or a dictionary with its keys. Or give those keys as keywords:
        unknowns: Their names.
        equations: Such as "u_t + u*u_x = nu*u_xx".
        conditions: Such as "x=1: u = 0".
        domain: The two ends of each coordinate.
        periodic: The coordinates that wrap around.
        constants: Numbers, or formulas such as "0.01/pi".
        parameters: Constants to be found from `data`, with their first guesses.
        data: Measurements, as a dictionary, a data frame or the name of a table, with a column for each
            coordinate and each unknown that was measured.
        tolerance: On the relative residual; 1e-4 by default.

    >>> cooling = solve_pde(unknowns="T", equations="T_t = -T", conditions="t=0: T = 1", domain={"t": (0, 2)})
    >>> cooling(t=[0, 1]).round(3)
    array([1.   , 0.368])
    """
    parts = (unknowns, equations, conditions, domain, periodic, constants, parameters, data is not None)
    if problem is not None and any(parts):
        raise Error("Give a problem, or its parts as keywords, but not both.")
    if isinstance(problem, Mapping):
        return solve_pde(None, **problem, tolerance=tolerance, method=method, **settings)
    options = {**settings, "method": method}
    tolerance = None if tolerance is None else float(tolerance)
    if problem is not None:
        found = _core.solve_pde_file(os.fspath(problem), tolerance, options)
    else:
        given = {
            "unknowns": _texts(unknowns),
            "equations": _texts(equations),
            "conditions": _texts(conditions),
            "domain": _ranges(domain or {}, _texts(periodic)),
            "constants": {name: _number(value) for name, value in (constants or {}).items()},
            "parameters": {name: _number(value) for name, value in (parameters or {}).items()},
            "data": _measurements(data, list(domain or ()), _texts(unknowns)),
        }
        found = _core.solve_pde(given, tolerance, options)
    solution = PdeSolution.of(found)
    warn_if_failed(solution)
    return solution


def _texts(given: Texts) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


def _number(value: Number) -> Number:
    return value if isinstance(value, str) else float(value)


def _ranges(
    domain: Mapping[str, Sequence[Number]], periodic: list[str]
) -> dict[str, tuple[Number, Number, bool]]:
    if strays := [name for name in periodic if name not in domain]:
        raise Error(f"periodic names {strays[0]}, which is not a coordinate of the domain.")
    if wrong := [name for name, ends in domain.items() if np.shape(ends) != (2,)]:
        raise Error(f"The range of {wrong[0]} needs two ends, such as (0, 1).")
    return {name: (_number(low), _number(high), name in periodic) for name, (low, high) in domain.items()}


def _measurements(data: Any, coordinates: list[str], unknowns: list[str]) -> object:
    if data is None or isinstance(data, str | os.PathLike):
        return data and os.fspath(data)
    known = column_names(data) or []
    if not set(coordinates) <= set(known) or not set(unknowns) & set(known):
        raise Error(f"data needs the columns {', '.join(coordinates)} and {' or '.join(unknowns)}.")
    return (
        [as_vector(data[name], name) for name in coordinates],
        [as_vector(data[name], name) if name in known else NOTHING for name in unknowns],
    )
