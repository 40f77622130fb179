"""Measuring the curvature, and with it the limit of the learning rate."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from inspect import Parameter
from typing import TypeAlias

import numpy as np

from . import _core
from ._analysis import Analysis
from ._arrays import as_returned
from ._core import Error
from ._loss import Function, Jac, Start, loss_of, quiet_probes, start_of
from ._scipy_habits import parameters_of, positional_names

Part: TypeAlias = int | slice | Sequence[int]
Groups: TypeAlias = Mapping[str, Part] | Iterable[tuple[str, Part]]

# Up to this many parameters, what takes many evaluations is done without being asked for.
FEW_PARAMETERS = 50


def analyze(
    fun: Function | str | None,
    x: Start,
    jac: Jac = None,
    hvp: Function | None = None,
    rate: float | None = None,
    method: str = "gd",
    momentum: float | None = None,
    groups: Groups | None = None,
    *,
    names: Sequence[str] | None = None,
    seek_minimum: bool | None = None,
    within: float = 0.01,
    products: int = 300,
    threads: int | None = None,
) -> Analysis:
    """Measures the curvature at `x`, and says which rates diverge and which parameters set that limit.

    Args:
        fun: `fun(x)` or a formula. It may be None if there is a `jac` or an `hvp`.
        x: The point, as an array or by name.
        jac: The gradient `jac(x)`, or True if `fun` returns (loss, gradient).
        hvp: The Hessian at `x` times a vector, as `hvp(x, v)` or `hvp(v)`, not counting parameters that
            have defaults. It may return a PyTorch tensor or a JAX array. Without it, differences of
            gradients serve.
        rate: A learning rate to judge.
        method: gd, momentum, nesterov or adam.
        momentum: With gd, it selects the method momentum. For the others it is 0.9 by default.
        groups: Names for runs of parameters, such as layers, in order. Each has a size or a slice.
        seek_minimum: Whether to find the minimum too, and count the steps to it. By default, only for a
            formula, or for a `fun` of up to 50 parameters that has no `hvp`.
        within: `steps_needed` counts until every parameter is this near the minimum.
        products: The most Hessian-vector products to spend. With no more parameters, the figures are exact.

    >>> bowl = analyze("(x-2)^2 + 5*(y-1)^2", {"x": -2, "y": 3}, rate=0.15)
    >>> bowl.rate_limit, bowl.regime, bowl.stiffest
    (0.2, 'zigzagging', {'y': 1.0})
    """
    point, names = start_of(x, names, fun, "x")
    few = len(point) <= FEW_PARAMETERS
    loss = loss_of(fun, jac, _with_point(hvp))
    # The curvature needs no gradient, and differences would take two evaluations for each parameter.
    skip_gradient = hvp is not None and loss.jac is None and (fun is None or not (few or seek_minimum))
    if skip_gradient:
        if method == "adam":
            raise Error("The rate limit of adam depends on the gradient, so give jac too.")
        loss = loss_of(None, np.zeros_like, loss.hessp)
    if seek_minimum is None:
        seek_minimum = isinstance(fun, str) or (few and fun is not None and hvp is None)
    if seek_minimum and skip_gradient:
        raise Error("To seek the minimum, give fun or jac.")
    method = "momentum" if method == "gd" and momentum else method
    options = {"method": method, "rate": rate, "momentum": momentum, "names": names, "threads": threads}
    sizes = _sizes_of(groups or {}, len(point))
    with quiet_probes():
        analysis = Analysis.of(
            _core.analyze(loss, point, sizes, within, bool(seek_minimum), max(products, 0), options)
        )
    if skip_gradient:
        analysis.gradient = None
        if callable(fun):
            analysis.loss = as_returned(fun(point.copy()), "fun").item()
    return analysis


def _with_point(hvp: Function | None) -> Function | None:
    if not callable(hvp):
        return hvp
    # An optional parameter, such as the `out` of `H.dot`, must not be taken for the vector.
    parameters = parameters_of(hvp)
    required = [name for name in positional_names(hvp) if parameters[name].default is Parameter.empty]
    return (lambda _x, v: hvp(v)) if len(required) == 1 or not parameters else hvp


def _sizes_of(groups: Groups, count: int) -> list[tuple[str, int]]:
    sizes, first = [], 0
    for name, part in groups.items() if isinstance(groups, Mapping) else groups:
        if isinstance(part, slice):
            part = range(count)[part]
        indices = np.asarray(part)
        size = len(indices) if indices.ndim else operator.index(indices.item())
        if size < 0 or (indices.ndim and not np.array_equal(indices, np.arange(first, first + size))):
            raise Error(f"The group {name} must be a run of parameters that begins at {first}.")
        sizes.append((str(name), size))
        first += size
    return sizes
