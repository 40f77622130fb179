"""What every estimator shares: its threads, its verdict, and quick checks of plain input."""

from __future__ import annotations

import os
import sys
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import sklearn.exceptions
from sklearn.base import BaseEstimator

from .. import _result
from .._analysis import Analysis
from .._arrays import Array, Floats, SparseRows, as_vector


class ConvergenceWarning(_result.ConvergenceWarning, sklearn.exceptions.ConvergenceWarning):
    """A fit failed or ran out of iterations. A filter for either package's warning catches it."""


class Rows(NamedTuple):
    """Training data as the library reads it."""

    inputs: Floats | SparseRows
    targets: Array
    weights: Array | None

    @property
    def total_weight(self) -> float:
        return len(self.targets) if self.weights is None else float(self.weights.sum())

    def contiguous(self) -> Rows:
        """Until it is needed by itself, one of several targets is only a view of their table."""
        return Rows(self.inputs, as_vector(self.targets, "y"), self.weights)


_MOST_REMEMBERED = 1000
_valid_parameters: set[tuple[object, ...]] = set()


@cache
def _parameter_reader(kind: type[BaseEstimator]) -> attrgetter[tuple[object, ...]]:
    return attrgetter(*kind._get_param_names())


def check_parameters(estimator: BaseEstimator) -> None:
    """scikit-learn's check takes longer than a small fit, so plain values that have passed are remembered."""
    kind: type = type(estimator)
    values = _parameter_reader(kind)(estimator)
    types = tuple(map(type, values))
    if not {bool, int, float, str, type(None), np.float64, np.int64}.issuperset(types):
        estimator._validate_params()
    elif (key := (kind, values, types)) not in _valid_parameters:
        estimator._validate_params()
        if len(_valid_parameters) >= _MOST_REMEMBERED:
            _valid_parameters.clear()
        _valid_parameters.add(key)


def plain_inputs(X: Any) -> tuple[Any, list[str] | None] | None:
    """X and its column names, if scikit-learn's checks could only find a value that is not finite."""
    names = None
    if (pandas := sys.modules.get("pandas")) and type(X) is pandas.DataFrame:
        names = X.columns.tolist()
        numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in X.dtypes.tolist())
        if not numeric or set(map(type, names)) != {str} or len(set(names)) < len(names):
            return None
        X = X.to_numpy()
    if type(X) not in (np.ndarray, scipy.sparse.csr_array, scipy.sparse.csr_matrix):
        return None
    return (X, names) if X.ndim == 2 and X.dtype.char in "dfl" and min(X.shape) > 0 else None


def plain_targets(y: Any, kinds: str, several: bool) -> Any:
    """Likewise y as an array, or None."""
    pandas = sys.modules.get("pandas")
    if pandas and type(y) is pandas.Series and isinstance(y.dtype, np.dtype):
        y = y.to_numpy()
    plain = type(y) is np.ndarray and (y.ndim == 1 or (several and y.ndim == 2 and y.size > 0))
    return y if plain and y.dtype.kind in kinds else None


def default_threads() -> int | None:
    """joblib shares the cores among its workers through this variable."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else None


def print_step(step: int, _point: object, loss: float, _validation_loss: object) -> None:
    print(f"Iteration {step}, loss = {loss:.8f}")


class Verdict:
    """The attributes that say how a fit ended."""

    outcome_: str
    message_: str
    diagnosis_: Analysis | None

    def _report(self, run: dict[str, Any], more_may_help: bool = True) -> None:
        self.outcome_, self.message_ = run["outcome"], run["message"]
        self.diagnosis_ = Analysis.of(run["diagnosis"]) if "diagnosis" in run else None
        if self.outcome_ == "converged":
            return
        name = type(self).__name__
        if self.outcome_ != "stopped":
            _result.warn(f"{name} ended as {self.outcome_}. {self.message_}", ConvergenceWarning)
        elif run["stopped_by"] == "steps" and more_may_help:
            _result.warn(f"{name} has not converged, so raise max_iter. {self.message_}", ConvergenceWarning)
