"""The table of coefficients that `summary()` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _core
from .._arrays import Array
from .._display import Table, shown, table_html, table_text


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

    def _table(self) -> Table:
        known = {title: column for title, column in self._columns().items() if not np.isnan(column).all()}
        body = zip(self.names, *known.values(), strict=True)
        return [["", *known], *([name, *map(shown, row)] for name, *row in body)]

    def __repr__(self) -> str:
        return f"{table_text(self._table())}\n{self.note}".rstrip()

    def _repr_html_(self) -> str:
        return table_html(self.note, self._table())
