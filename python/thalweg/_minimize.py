"""Minimising a function or a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _core
from ._arrays import Array, as_real, as_vector, check_layout
from ._core import Error
from ._loss import Function, Jac, Loss, Start, box_of, loss_of, quiet_probes, start_of
from ._options import Options
from ._result import Result, warn_if_failed
from ._scipy_habits import add_options, method_named, on_step_for, refuse_unsupported

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Up to this many parameters, the path is kept unless the user says otherwise.
MOST_RECORDED = 10
# A map takes several hundred evaluations, so only a loss that is this quick gets one.
SLOWEST_MAPPED_SECONDS = 2e-3
SCIPY_FIELDS = (
    "message",
    "success",
    "status",
    "outcome",
    "fun",
    "x",
    "jac",
    "nit",
    "nfev",
    "method",
    "diagnosis",
)


@dataclass(kw_only=True, eq=False, repr=False)
class MinimizeResult(Result):
    """The answer of `minimize`. As in SciPy, `result["x"]` is `result.x`."""

    jac: Array | None = None
    """The gradient at `x`, with zero for a parameter that a bound holds."""
    _ground: tuple[Loss, dict[str, Any]] | None = None
    _within_tolerance: bool = False

    @property
    def success(self) -> bool:
        """Whether the run converged, or met the user's tolerance where every direction curves up."""
        return super().success or self._within_tolerance

    def keys(self) -> tuple[str, ...]:
        """The fields that `dict(result)` holds."""
        return SCIPY_FIELDS

    def __iter__(self) -> Iterator[str]:
        return iter(SCIPY_FIELDS)

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self, name)
        except AttributeError:
            raise KeyError(name) from None

    def __getstate__(self) -> dict[str, Any]:
        # The loss is only for the picture, and a lambda would not pickle.
        return vars(self) | {"_ground": None}

    def _picture(self) -> str | None:
        slow = self.seconds > 0.1 and self.seconds > SLOWEST_MAPPED_SECONDS * self.nfev
        if self._ground is None or self.path is None or self.outcome == "invalid_start" or slow:
            return super()._picture()
        loss, options = self._ground
        with quiet_probes():
            return _core.draw_descent(loss.title, self, loss, options)


def gradient_descent(grad: Callable[[Array], ArrayLike], theta0: ArrayLike, eta: float, steps: int) -> Array:
    """The textbook loop, theta <- theta - eta * grad(theta). Returns the path, of shape (steps + 1, n).

    If `theta0` is a matrix, such as a column, each point of the path has its shape.
    A run that diverges warns with the rate limit, and its rows are NaN from where it overflows.
    `grad` is also called near the two ends of the path, to measure that limit.

    >>> gradient_descent(lambda theta: 2 * (theta - 3), [0.0], eta=0.25, steps=3).ravel()
    array([0.   , 1.5  , 2.25 , 2.625])
    """
    if eta is None or steps is None:
        raise TypeError("gradient_descent needs both eta and steps. To have them chosen, use minimize.")
    start = np.atleast_1d(as_real(theta0, "theta0"))

    def flat_grad(theta: Array) -> object:
        return check_layout(grad(theta.reshape(start.shape)), start.shape, "grad")

    loss = loss_of(None, grad if start.ndim == 1 else flat_grad)
    settings = {"method": "gd", "rate": eta, "steps": steps, "record_path": True}
    with quiet_probes():
        result = MinimizeResult.of(_core.minimize(loss, as_vector(start.ravel(), "theta0"), settings))
    warn_if_failed(result)
    assert result.path is not None
    unreached = np.full((int(steps) + 1 - len(result.path), start.size), np.nan)
    return np.vstack([result.path, unreached]).reshape(-1, *start.shape)


def minimize(
    fun: Function | str | None,
    x0: Start,
    jac: Jac = None,
    bounds: Any = None,
    *,
    args: object = (),
    method: str | None = None,
    hess: Function | None = None,
    hessp: Function | None = None,
    constraints: tuple[()] | None = (),
    tol: float | None = None,
    callback: Callable[..., object] | None = None,
    options: Mapping[str, Any] | None = None,
    **settings: Unpack[Options],
) -> MinimizeResult:
    """Minimises a loss, and checks that the point which it reaches is a local minimum.

    A run that fails gives a `ConvergenceWarning` with its diagnosis.

    Args:
        fun: `fun(x, *args)`, or a formula. With a `jac`, it may be None.
        x0: The start, as an array or by name. An array gives a formula's variables in sorted order.
        jac: The gradient `jac(x, *args)`, or True if `fun` returns (loss, gradient). Without it, finite
            differences serve.
        bounds: A pair (low, high) for each parameter, in order or by name, with None for an open side;
            or a `scipy.optimize.Bounds`. `fun` is never called outside them.
        method: By default it is chosen. Otherwise gd, adaptive, momentum, nesterov, adam, cg, lbfgs,
            bfgs or newton.
        hess: The Hessian `hess(x, *args)`.
        hessp: Its product with a vector, `hessp(x, v, *args)`.
        tol: The same as `gradient_tolerance`.
        callback: `callback(x)` or `callback(intermediate_result)`, after each step. It may raise
            StopIteration to end the run.
        options: SciPy's maxiter, gtol, ftol and disp, or any of the `Options`.

    >>> def valley(x):
    ...     return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2
    >>> minimize(valley, [-1.2, 1]).x.round(6)
    array([1., 1.])
    >>> minimize("(x-2)^2 + 5*(y-1)^2", {"x": -2, "y": 3}, bounds={"x": (None, 0)}).x.round(6)
    array([0., 1.])
    """
    if constraints:
        raise Error("Constraints are not supported, but bounds are.")
    loss = loss_of(fun, jac, hessp, hess, args)
    given: dict[str, Any] = {**settings, "method": method_named(method)}
    # As in SciPy, gtol overrides tol.
    add_options(given, {"gtol": tol, **(options or {})})
    refuse_unsupported(given)
    start, given["names"] = start_of(x0, given.get("names"), fun, "x0")
    box = box_of(bounds, given["names"], len(start))
    add_options(given, box)
    ground = {"names": given["names"], **box}
    if given.get("record_path") is None:
        given["record_path"] = len(start) <= MOST_RECORDED
    if callback is not None:
        given["on_step"] = on_step_for(callback)
    display = given.pop("disp", False)
    with quiet_probes():
        found = _core.minimize(loss, start, given)
    if fun is None:  # There is no loss to report or to draw.
        found |= {"fun": np.nan, "start_loss": np.nan, "losses": None}
    result = MinimizeResult.of(found, names=given["names"], _ground=None if fun is None else (loss, ground))
    if _is_within_tolerance(result, given.get("loss_tolerance")):
        why_it_stopped = result.message.partition(". ")[0]
        some = " that was measured" if result.diagnosis and result.diagnosis.min_is_bound else ""
        result.message = f"{why_it_stopped}. Every direction{some} curves up there."
        result._within_tolerance = True
    if display:
        print(result)
    warn_if_failed(result)
    return result


def _is_within_tolerance(result: Result, loss_tolerance: float | None) -> bool:
    bowl = result.diagnosis
    if result.outcome != "stopped" or bowl is None or not bowl.curvature_min > 0:
        return False
    if result.stopped_by != "loss_change" or loss_tolerance is None:
        return result.stopped_by == "gradient"
    # A crawl also changes the loss little. In a bowl, at most ‖g‖² / 2λ is left to gain.
    if bowl.gradient is None or bowl.min_is_bound:
        return False
    return bool(bowl.gradient @ bowl.gradient <= 2 * bowl.curvature_min * loss_tolerance)


def scipy_method(fun: Function, x0: ArrayLike, args: tuple[object, ...] = (), **keywords: Any) -> Any:
    """`minimize` as a method of `scipy.optimize.minimize`, whose `options` may hold any of the `Options`.

    >>> from scipy import optimize
    >>> result = optimize.minimize(optimize.rosen, [-1.2, 1], method=scipy_method)
    >>> result.success, result.x.round(6)
    (True, array([1., 1.]))
    """
    from scipy.optimize import OptimizeResult

    own = ("jac", "hess", "hessp", "bounds", "constraints", "tol", "method")
    arguments = {name: keywords.pop(name) for name in own if name in keywords}
    if (callback := keywords.pop("callback", None)) is not None:
        keywords["on_step"] = on_step_for(callback, OptimizeResult)
    result = minimize(fun, x0, args=args, options=keywords, **arguments)
    names = [*result, *(["path", "losses"] if keywords.get("record_path") else [])]
    return OptimizeResult({name: result[name] for name in names})
