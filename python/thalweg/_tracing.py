"""Reads a function that is plain arithmetic as a formula.

The function itself is never shown a symbol. A copy of its code runs in a world that holds only numbers,
stand-ins for NumPy's elementary functions, and copies of other such functions. So the copy changes nothing,
and whatever else it reaches for, or any branch on a symbol, raises an exception that ends the attempt.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from opcode import opmap
from types import CellType, CodeType, FunctionType, SimpleNamespace
from typing import Any, NoReturn, cast

import numpy as np

LONGEST_TEXT = 200_000
DEEPEST_CALL = 4
NUMBERS = frozenset({int, bool, float, np.float64, np.float32, np.int64, np.int32})
# What the copy would do to no effect, and the handlers that would hide from us what it lacks.
EFFECTS = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "DELETE_DEREF", "PUSH_EXC_INFO")
REFUSED = frozenset(opmap[name] for name in EFFECTS)


class Symbol:
    """A parameter, an input, or what is computed from them."""

    __slots__ = ("_is_array", "_is_input", "_text")
    __array_ufunc__ = None  # NumPy's numbers then leave their operators to this class.

    def __init__(self, text: str, is_array: bool = False, is_input: bool = False):
        if len(text) > LONGEST_TEXT:
            raise OverflowError
        self._text, self._is_array, self._is_input = text, is_array, is_input

    def __neg__(self) -> Symbol:
        return _written("(-{})", self)

    def __abs__(self) -> Symbol:
        return _written("abs({})", self)

    def __bool__(self) -> NoReturn:
        raise TypeError

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError


class Inputs:
    """The rows of an array, as in `x[0]` or `u, v = x`."""

    def __init__(self, count: int):
        self._rows = range(count)

    def __getitem__(self, index: int) -> Symbol:
        if type(index) is not int:
            raise TypeError
        return Symbol(f"x{self._rows[index]}", True, True)


def _written(form: str, *operands: object) -> Symbol:
    texts, is_array = [], False
    for operand in operands:
        if isinstance(operand, Symbol):
            texts.append(operand._text)
            is_array |= operand._is_array
        elif type(operand) in NUMBERS and math.isfinite(number := float(operand)):  # type: ignore[arg-type]
            texts.append(f"({number!r})")
        else:
            raise TypeError
    return Symbol(form.format(*texts), is_array)


def _add_operator(name: str, form: str) -> None:
    def in_place(self: Symbol, other: object) -> Symbol:
        if self._is_input:
            raise TypeError
        if not self._is_array:
            return _written(form, self, other)
        self._text = _written(form, self, other)._text
        return self

    setattr(Symbol, f"__{name}__", lambda self, other: _written(form, self, other))
    setattr(Symbol, f"__r{name}__", lambda self, other: _written(form, other, self))
    setattr(Symbol, f"__i{name}__", in_place)


def _elementary(real: np.ufunc, form: str) -> Callable[..., object]:
    def stand_in(*operands: object) -> object:
        if len(operands) != real.nin:
            raise TypeError
        return _written(form, *operands) if Symbol in map(type, operands) else real(*operands)

    return stand_in


def _array(symbol: object) -> Symbol:
    if not (isinstance(symbol, Symbol) and symbol._is_array):
        raise TypeError
    return symbol


for _name, _sign in {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "pow": "^"}.items():
    _add_operator(_name, f"({{}}{_sign}{{}})")

ALIKE = ("exp", "expm1", "log", "log1p", "log10", "sqrt", "abs", "sin", "cos", "tan", "sinh", "cosh", "tanh")
FORMS = {name: name + "({})" for name in ALIKE} | {
    "absolute": "abs({})",
    "arctan": "atan({})",
    "log2": "(log({})/log(2))",
    "square": "({}^2)",
    "power": "({}^{})",
    "minimum": "min({},{})",
    "maximum": "max({},{})",
}
NUMPY: dict[str, object] = {name: _elementary(getattr(np, name), form) for name, form in FORMS.items()} | {
    "asarray": _array,
    "zeros_like": lambda like: Symbol("0", _array(like)._is_array),
    "ones_like": lambda like: Symbol("1", _array(like)._is_array),
}
# The functions of `math` take no symbol, but serve for constants.
PURE = (abs, enumerate, len, pow, range, sum, zip, math, math.exp, math.log, math.sqrt)
STAND_INS = {
    id(np): SimpleNamespace(**NUMPY, pi=np.pi, e=np.e),
    **{id(getattr(np, name)): stand_in for name, stand_in in NUMPY.items()},
    **{id(pure): pure for pure in PURE},
}


def _stand_in(value: Any, depth: int) -> Any:
    """Raises LookupError for what could change, or do more than arithmetic."""
    if type(value) in NUMBERS or type(value) is str or value is None:
        return value
    if type(value) is tuple:
        return tuple(_stand_in(item, depth) for item in value)
    if type(value) is FunctionType and depth < DEEPEST_CALL and id(value) not in STAND_INS:
        return _copy_of(value, depth + 1)
    return STAND_INS[id(value)]


def _names_in(code: CodeType) -> tuple[str, ...]:
    steps = code.co_code[::2]
    if not REFUSED.isdisjoint(steps) or (code.co_freevars and opmap["STORE_DEREF"] in steps):
        raise LookupError
    names = code.co_names
    for constant in code.co_consts:
        if type(constant) is CodeType:
            names += _names_in(constant)
    return names


def _copy_of(function: FunctionType, depth: int) -> FunctionType:
    world: dict[str, object] = {"__builtins__": {}}
    built_in = cast(Any, function).__builtins__
    for name in _names_in(function.__code__):
        scope = function.__globals__ if name in function.__globals__ else built_in
        if name in scope:
            try:
                world[name] = _stand_in(scope[name], depth)
            except LookupError:  # It may be the name of an attribute, or on a path that is not taken.
                continue
    cells = tuple(CellType(_stand_in(cell.cell_contents, depth)) for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, world, None, _stand_in(function.__defaults__, depth), cells)
    if function.__kwdefaults__:
        copy.__kwdefaults__ = {
            name: _stand_in(value, depth) for name, value in function.__kwdefaults__.items()
        }
    return copy


def formula_of(function: object, input_count: int | None, parameter_count: int) -> str | None:
    """`function(x, *parameters)` in p0, p1, … and x0, or in x0, x1, … if x is `input_count` arrays."""
    if type(function) is not FunctionType:
        return None
    inputs = Symbol("x0", True, True) if input_count is None else Inputs(input_count)
    try:
        result = _copy_of(function, 0)(inputs, *[Symbol(f"p{j}") for j in range(parameter_count)])
    except Exception:  # A fault of the function's own shows when it is really called.
        return None
    return result._text if isinstance(result, Symbol) else None
