"""Predictions of the linear, logistic and Poisson estimators, in one pass over the rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._arrays import as_matrix
from ._common import default_threads, plain_inputs

# With more targets or classes, the matrix product in scikit-learn's own prediction is quicker.
_MOST_OUTPUTS = 12


def predict(estimator: Any, X: Any, family: str) -> Any:
    """The means by `coef_` and `intercept_`. None leaves unusual or bad input to scikit-learn."""
    known, plain = estimator.__dict__, plain_inputs(X)
    slopes, intercepts = known.get("coef_"), known.get("intercept_")
    if not plain or type(slopes) is not np.ndarray or slopes.dtype.char not in "df" or intercepts is None:
        return None
    X, names = plain
    fitted_names = known["feature_names_in_"].tolist() if "feature_names_in_" in known else None
    (rows, columns), outputs = X.shape, len(slopes) if slopes.ndim == 2 else 1
    if names != fitted_names or slopes.shape[-1:] != (columns,) or known.get("n_features_in_") != columns:
        return None
    if not 0 < outputs <= _MOST_OUTPUTS or np.shape(intercepts) not in ((), (outputs,)):
        return None
    # With so few values, copying the coefficients would take longer than the product.
    if columns > 2000 and X.size < 8 * columns:
        return None
    table = np.empty((outputs, columns + 1))
    table[:, :-1], table[:, -1] = slopes, intercepts
    single = X.dtype == slopes.dtype == np.float32 and getattr(intercepts, "dtype", X.dtype) == np.float32
    width = 2 if family == "logistic" and outputs == 1 else outputs
    means = np.empty((rows, width), np.float32 if single else np.float64)
    inputs = as_matrix(X, "X", allow_repeats=True)
    if not _core.predict_linear_model(family, table, inputs, means, default_threads()):
        return None
    return means if slopes.ndim == 2 or width > 1 else means[:, 0]
