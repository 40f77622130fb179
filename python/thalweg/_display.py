"""How results show themselves: a message, a table and a picture, as text or in a notebook."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fsencode
from typing import NamedTuple, TypeAlias

from . import _core
from ._arrays import Array
from ._core import Error

Table: TypeAlias = list[list[str]]
MOST_ROWS = 20


class Series(NamedTuple):
    label: str
    x: Array
    y: Array
    points: bool = False


class Panel(NamedTuple):
    title: str
    x: str
    y: str
    series: list[Series]


def shown(value: float | None, digits: int = 6) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.{digits}g}"


def parameter_table(names: Sequence[str] | None, columns: Mapping[str, Iterable[str]], size: int) -> Table:
    """A row for each of the first parameters, whose cells are taken from the columns as needed."""
    labels = names or [f"x[{i}]" for i in range(min(size, MOST_ROWS))]
    rows = [["", *columns], *map(list, zip(labels[:MOST_ROWS], *columns.values(), strict=False))]
    return [*rows, [f"and {size - MOST_ROWS:,} more"]] if size > MOST_ROWS else rows


def table_text(rows: Table) -> str:
    count = max(map(len, rows), default=0)
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(count)]
    lines = (["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "\n".join("  ".join(cells).rstrip() for cells in lines)


def table_html(message: str, rows: Table) -> str:
    from html import escape

    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    # The classes keep Jupyter from reading a $ in a name as the start of an equation.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(message)}</p><table>{body}</table></div>'


class Shown:
    """Prints as its message and table. A notebook adds its picture."""

    message: str

    def _table(self) -> Table:
        raise NotImplementedError

    def _picture(self) -> str | None:
        return None

    def svg(self) -> str:
        """The picture that a notebook shows, as an SVG document."""
        picture = self._picture()
        if picture is None:
            raise Error(f"This {type(self).__name__} has nothing to draw.")
        return picture

    def plot(self, path: str | PathLike[str]) -> None:
        """Writes the picture to an SVG file."""
        if not str(path).lower().endswith(".svg"):
            raise Error(f"The picture is an SVG document, so {path} must end in .svg.")
        write_text(path, self.svg())

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [textwrap.fill(self.message, 100), table_text(self._table())]))

    def _repr_html_(self) -> str:
        from base64 import b64encode

        text = table_html(self.message, self._table())
        if picture := self._picture():
            source = "data:image/svg+xml;base64," + b64encode(picture.encode()).decode()
            text += f'<img alt="A picture of the result" style="max-width: 100%" src="{source}">'
        return text


def write_text(path: str | PathLike[str], text: str) -> None:
    """A write that fails leaves the old file as it was."""
    _core.write_text(fsencode(path), text)
