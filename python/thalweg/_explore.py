"""The interactive map, in a notebook or as a file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

from . import _core
from ._arrays import as_vector
from ._core import Error
from ._display import write_text
from ._loss import Function, Jac, Start, loss_of, quiet_probes, start_of
from ._scipy_habits import method_named

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(repr=False)
class Explorer:
    """A page that needs no server and no network. A notebook shows it inline."""

    html: str
    height: int = 760
    """Of its frame in a notebook, in pixels."""

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page to a file that any browser opens."""
        write_text(path, self.html)

    def __repr__(self) -> str:
        return "An interactive map. Show it in a notebook, or call .save('map.html') and open that file."

    def _repr_html_(self) -> str:
        from html import escape

        return (
            '<iframe title="Thalweg explorer" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: {int(self.height)}px; border: 0" '
            f'srcdoc="{escape(self.html)}"></iframe>'
        )


def explore(
    fun: Function | str | None = None,
    x0: Start | None = None,
    jac: Jac = None,
    *,
    rates: ArrayLike = (),
    methods: str | Sequence[str] = (),
    momentum: float | None = None,
    steps: int | None = None,
    within: float | None = None,
    names: Sequence[str] | None = None,
    preset: str = "",
) -> Explorer:
    """Maps a loss, with runs that race down it and a slider for the rate.

    The page holds the ground and a run for each stop of the slider, which takes about 100,000 evaluations.

    Args:
        fun: A formula or a function. With neither, and no preset, it shows a bowl.
        x0: The start, as an array or by name. A function needs one.
        jac: The gradient, or True if `fun` returns (loss, gradient).
        rates: Each method runs at each. By default, gd runs at four rates around its limit.
        within: A run has arrived once it stays this near the bottom.
        preset: One of the page's own landscapes, such as "stretched-bowl".

    >>> page = explore("x^2 + 5*y^2", {"x": 4, "y": 1}, rates=[0.02, 0.18], steps=20)
    >>> page.html[:15]
    '<!doctype html>'
    """
    loss = loss_of(fun, jac)
    start: list[tuple[str, float]] = []
    if x0 is not None:
        values, names = start_of(x0, names, fun, "x0")
        if fun is None and names is None:
            raise Error("Give the start of a preset by name, as in {'x': 1, 'y': 2}.")
        names = names or [f"x[{i}]" for i in range(len(values))]
        start = list(zip(names, values.tolist(), strict=True))
    elif callable(fun) or names is not None:
        raise Error("Give a start, x0.")
    if fun is None and jac:
        raise Error("A map needs the loss as well as its gradient.")
    options = {
        "preset": preset,
        "start": start,
        "methods": [method_named(name) for name in ([methods] if isinstance(methods, str) else methods)],
        "rates": as_vector(rates, "rates"),
        "within": within,
        "descent": {"momentum": momentum, "steps": steps},
    }
    with quiet_probes():
        ground = loss if callable(fun) else fun or ""
        return Explorer(_core.explore(ground, loss.title or "Your function", names or [], options))
