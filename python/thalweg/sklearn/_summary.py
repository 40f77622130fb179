"""The table of coefficients that `summary()` returns."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any, Self

import numpy as np

from .. import _core
from .._arrays import Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Summary:
    """Wald statistics, in the order of `names`. An entry that does not apply is NaN, and `note` says why."""

    names: list[str]
    coefficients: Array
    standard_errors: Array
    statistics: Array
    """t, or z where there are no `degrees_of_freedom`."""
    p_values: Array
    lower: Array
    """With `upper`, the interval at this `confidence`."""
    upper: Array
    confidence: float
    degrees_of_freedom: float | None
    note: str

    @classmethod
    def of(cls, names: list[str], parts: list[dict[str, Any]], confidence: float) -> Self:
        """Joins what the library found for each target."""

        def joined(tables: list[dict[str, Any]], key: str) -> Array:
            absent = np.full(len(names) // len(tables), np.nan)
            return np.concatenate([absent if table.get(key) is None else table[key] for table in tables])

        coefficients, errors = joined(parts, "coefficients"), joined(parts, "standard_errors")
        freedom = next(filter(None, (part.get("degrees_of_freedom") for part in parts)), None)
        wald = _core.wald(coefficients, errors, freedom, confidence)
        return cls(
            names=names,
            coefficients=coefficients,
            standard_errors=errors,
            **{key: joined([wald], key) for key in ("statistics", "p_values", "lower", "upper")},
            confidence=confidence,
            degrees_of_freedom=freedom,
            note=" ".join(dict.fromkeys(part["note"] for part in parts)).strip(),
        )

    def to_frame(self) -> Any:
        """The table as a pandas data frame."""
        import pandas

        return pandas.DataFrame(self._columns(), index=self.names)

    def _columns(self) -> dict[str, Array]:
        return {
            "coefficient": self.coefficients,
            "standard error": self.standard_errors,
            "t" if self.degrees_of_freedom else "z": self.statistics,
            "p": self.p_values,
            f"{100 * self.confidence:g}% from": self.lower,
            "to": self.upper,
        }

    def _cells(self) -> list[list[str]]:
        shown = {title: column for title, column in self._columns().items() if not np.isnan(column).all()}
        body = zip(self.names, *shown.values(), strict=True)
        return [
            ["", *shown],
            *([name, *("" if np.isnan(x) else f"{x:.6g}" for x in row)] for name, *row in body),
        ]

    def __repr__(self) -> str:
        rows = self._cells()
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
        return "\n".join([*map(str.rstrip, lines), self.note]).rstrip()

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head, *body = self._cells()
        table = line("th", head) + "".join(line("td", cells) for cells in body)
        return f"<table>{table}</table><p>{escape(self.note)}</p>"
