"""SciPy's names for methods and options, and its two kinds of callback."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, NamedTuple

from ._arrays import Array
from ._core import Error

METHODS = {"l-bfgs-b": "lbfgs", "newton-cg": "newton"}
# In each case the rule that is applied is as strict as SciPy's, or stricter.
OPTIONS = {"maxiter": "steps", "max_nfev": "steps", "gtol": "gradient_tolerance", "ftol": "loss_tolerance"}
# What to do in place of the keywords of SciPy and NumPy that are not supported.
ADVICE = {
    ("ftol", "xtol", "gtol"): "A run goes on until its answer is checked, so leave it out.",
    ("maxfun", "maxfev"): "Limit the steps or the seconds instead.",
    ("eps", "epsfcn", "diff_step", "x_scale", "maxcor", "maxls"): "It is chosen for you, so leave it out.",
    ("loss", "f_scale"): "Only squared errors are fitted. For a robust loss, use minimize.",
    ("cond", "rcond"): "To damp small singular values, give damp.",
    ("check_finite",): "The data are always checked, so leave it out.",
}


class Step(NamedTuple):
    """What a callback gets whose one parameter is named `intermediate_result`."""

    x: Array
    fun: float
    nit: int


def method_named(method: str | None) -> str | None:
    return METHODS.get(method.lower(), method.lower()) if isinstance(method, str) else method


def refuse_unsupported(settings: Mapping[str, object]) -> None:
    for names, advice in ADVICE.items():
        for name in settings.keys() & names:
            raise TypeError(f"There is no option '{name}'. {advice}")


def add_options(settings: dict[str, Any], options: Mapping[str, Any]) -> None:
    for given, value in options.items():
        name = OPTIONS.get(given, given)
        if value is None:
            continue
        if settings.get(name) is not None:
            raise Error(f"{name} is set already, so leave out the option {given}.")
        settings[name] = value


def on_step_for(
    callback: Callable[..., object], step_type: Callable[..., object] = Step
) -> Callable[..., None]:
    wants_result = list(parameters_of(callback)) == ["intermediate_result"]

    def on_step(step: int, x: Array, loss: float, _validation_loss: float | None) -> None:
        if step > 0 and wants_result:
            callback(intermediate_result=step_type(x=x, fun=loss, nit=step))
        elif step > 0:
            callback(x)

    return on_step


def parameters_of(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # Some built-in functions have no signature.
        return {}


def positional_names(function: Callable[..., object]) -> list[str]:
    if type(function) is FunctionType and not vars(function):  # `inspect` is as slow as a small fit.
        return list(function.__code__.co_varnames[: function.__code__.co_argcount])
    by_position = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [name for name, parameter in parameters_of(function).items() if parameter.kind in by_position]
