"""SciPy's names for methods and options, and its two kinds of callback."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ._arrays import Array
from ._core import Error

METHODS = {"l-bfgs-b": "lbfgs", "newton-cg": "newton"}
# In each case the rule that is applied is as strict as SciPy's, or stricter.
OPTIONS = {"maxiter": "steps", "gtol": "gradient_tolerance", "ftol": "loss_tolerance"}


class Step(NamedTuple):
    """What a callback gets whose one parameter is named `intermediate_result`."""

    x: Array
    fun: float
    nit: int


def method_named(method: str | None) -> str | None:
    return METHODS.get(method.lower(), method.lower()) if isinstance(method, str) else method


def add_options(settings: dict[str, Any], options: Mapping[str, Any]) -> None:
    for given, value in options.items():
        name = OPTIONS.get(given, given)
        if value is None:
            continue
        if settings.get(name) is not None:
            raise Error(f"The option {given} sets {name}, which is set already.")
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
    by_position = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [name for name, parameter in parameters_of(function).items() if parameter.kind in by_position]
