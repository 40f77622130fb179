from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ._arrays import Array, Floats, SparseRows
from ._display import Panel
from ._least_squares import Products
from ._loss import Loss
from ._result import Result

_Fields: TypeAlias = dict[str, Any]

__version__: str

class Error(ValueError): ...

def variables(formula: str, /) -> list[str]: ...
def minimize(loss: Loss, start: Array, options: _Fields, /) -> _Fields: ...
def analyze(
    loss: Loss,
    point: Array,
    groups: Sequence[tuple[str, int]],
    within: float,
    seek_minimum: bool,
    products: int,
    options: _Fields,
    /,
) -> _Fields: ...
def solve(
    matrix: Floats | SparseRows | Products,
    b: Array,
    start: Array | None,
    l2: float,
    check: bool,
    options: _Fields,
    /,
) -> _Fields: ...
def solve_each(
    matrix: Floats | SparseRows | Products,
    b: Floats | SparseRows,
    start: Array | None,
    l2: float,
    check: bool,
    options: _Fields,
    /,
) -> tuple[int, Array, Array, Array, Array, list[dict[str, Any]], list[int]]: ...
def fit_traced(
    formula: str,
    columns: dict[str, Array],
    values: Callable[[Array], object],
    observed: Array,
    start: Array,
    weights: Array,
    absolute_weights: bool,
    options: _Fields,
    /,
) -> _Fields | None: ...
def fit_function(
    values: Callable[[Array], object],
    jacobian: Callable[[Array], object] | None,
    inputs: dict[str, Array],
    observed: Array,
    start: Array,
    weights: Array,
    absolute_weights: bool,
    options: _Fields,
    /,
) -> _Fields: ...
def fit_equation(
    equation: str,
    columns: dict[str, Array],
    start: Array,
    weights: Array,
    absolute_weights: bool,
    options: _Fields,
    /,
) -> _Fields: ...
def formula_values(
    formula: str, columns: dict[str, Array], names: Sequence[str], parameters: Array, /
) -> Array: ...
def sides(equation: str, /) -> tuple[str, str]: ...
def solve_pde_file(path: str, tolerance: float | None, options: _Fields, /) -> _Fields: ...
def solve_pde(problem: _Fields, tolerance: float | None, options: _Fields, /) -> _Fields: ...
def evaluate_pde(network: _Fields, coordinates: list[Array], /) -> list[Array]: ...
def draw(title: str, panels: list[Panel], /) -> str: ...
def draw_losses(result: Result, /) -> str: ...
def draw_descent(title: str, result: Result, loss: Loss, options: _Fields, /) -> str: ...
def write_text(name: bytes, text: str) -> None: ...
def explore(loss: Loss | str, title: str, names: Sequence[str], options: _Fields, /) -> str: ...

class Canceller:
    def __init__(
        self,
        sample_rate: float,
        channels: int,
        method: str,
        tail_ms: float | None,
        suppress: bool,
        rate: float | None,
        /,
    ) -> None: ...
    def process(self, far: Floats, mic: Floats, /) -> Floats: ...
    def report(self, channel: int, /) -> _Fields: ...
    def latency(self) -> int: ...

def fit_linear_model(rows: object, model: object, start: object, descent: _Fields, /) -> _Fields: ...
def fit_together(rows: object, model: object, descent: _Fields, /) -> list[_Fields]: ...
def predict_linear_model(
    family: str, coefficients: object, inputs: object, out: object, threads: int | None, /
) -> bool: ...
def row_loss(rows: object, model: object, coefficients: object, /) -> float: ...
def infer_linear_model(rows: object, model: object, descent: _Fields, /) -> _Fields: ...
def wald(estimates: object, errors: object, freedom: float | None, confidence: float, /) -> _Fields: ...
def train_perceptron(
    parameters: object, rows: object, recipe: object, memory: object, descent: _Fields, /
) -> _Fields: ...
