"""A user's loss, its start and its bounds, in the one form that the library's bindings take."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, as_names, as_vector
from ._core import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Function: TypeAlias = Callable[..., Any]
Start: TypeAlias = "ArrayLike | Mapping[str, float]"
Jac: TypeAlias = Function | bool | Literal["2-point", "3-point", "cs"] | None


class Loss(NamedTuple):
    fun: Function | str | None
    jac: Function | Literal[True] | None = None
    hessp: Function | None = None
    hess: Function | None = None

    @property
    def title(self) -> str:
        name = self.fun if isinstance(self.fun, str) else getattr(self.fun, "__name__", "")
        return "" if name == "<lambda>" else name


def loss_of(
    fun: Function | str | None,
    jac: Jac = None,
    hessp: Function | None = None,
    hess: Function | None = None,
    args: object = (),
) -> Loss:
    if jac is False or (isinstance(jac, str) and jac in ("2-point", "3-point", "cs")):
        jac = None
    extra = args if isinstance(args, tuple) else (args,)
    if isinstance(fun, str):
        if jac or hessp or hess or extra:
            raise Error("A formula has exact derivatives of its own, and takes no args.")
        return Loss(fun)
    if isinstance(jac, tuple):
        raise TypeError("The third argument is jac. Give the function's other arguments as args=(...).")
    return Loss(
        _bound(fun, "fun", extra),
        True if jac is True and fun is not None else _bound(jac, "jac", extra),
        _bound(hessp, "hessp", extra),
        _bound(hess, "hess", extra),
    )


def _bound(function: object, name: str, extra: tuple[object, ...]) -> Function | None:
    if function is None:
        return None
    if not callable(function):
        raise TypeError(f"{name} must be a function, but it is {function!r}.")
    return (lambda *arrays: function(*arrays, *extra)) if extra else function


def start_of(
    start: Start, names: Sequence[str] | None, fun: object, name: str
) -> tuple[Array, list[str] | None]:
    """The values, and their names if they have any. A formula's variables go in sorted order by default."""
    if isinstance(start, Mapping):
        if names is not None:
            raise Error(f"{name} names the parameters already, so leave out names.")
        return as_vector(list(start.values()), name), list(start)
    values, names = as_vector(start, name), as_names(names)
    if names is None and isinstance(fun, str):
        names = in_order(_core.variables(fun))
    if names is None:
        return values, None
    if len(names) != len(values):
        raise Error(f"{name} needs one value for each of {', '.join(names)}, but it has {len(values)}.")
    return values, names


def in_order(names: Sequence[str]) -> list[str]:
    """Sorted so that x2 comes before x10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def box_of(bounds: Any, names: Sequence[str] | None, size: int) -> dict[str, Array]:
    """The options `lower` and `upper`, from SciPy's `Bounds`, or from pairs in order or by name."""
    if bounds is None:
        return {}
    if hasattr(bounds, "lb"):
        return box_between(bounds.lb, bounds.ub, size)
    if isinstance(bounds, Mapping):
        if unknown := [name for name in bounds if name not in (names or ())]:
            raise Error(f"bounds names {unknown[0]!r}, which is not the name of a parameter.")
        bounds = [bounds.get(name, (None, None)) for name in names or ()]
    try:
        pairs = [(-np.inf if low is None else low, np.inf if high is None else high) for low, high in bounds]
    except (TypeError, ValueError):
        raise Error("bounds must hold a pair (low, high) for each parameter.") from None
    return box_between([low for low, _ in pairs], [high for _, high in pairs], size) if pairs else {}


def box_between(lower: ArrayLike, upper: ArrayLike, size: int) -> dict[str, Array]:
    """As in SciPy, one value serves every parameter."""
    box = {"lower": as_vector(lower, "bounds"), "upper": as_vector(upper, "bounds")}
    for values in box.values():
        if len(values) not in (1, size):
            raise Error(f"The bounds are for {len(values)} parameters, but the start has {size}.")
    return {side: np.resize(values, size) for side, values in box.items()}


def quiet_probes() -> np.errstate:
    """Turns off NumPy's warnings of overflow and the like: the library tries such points, and backs away."""
    state: dict[str, Any] = {kind: "ignore" for kind, action in np.geterr().items() if action == "warn"}
    return np.errstate(**state)
