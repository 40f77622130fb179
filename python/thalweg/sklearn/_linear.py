"""Least squares with and without a penalty, and Poisson regression."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn import linear_model

from .._arrays import as_vector
from .._core import Error
from ._glm import GlmEstimator
from ._predict import predict


class _LeastSquares(GlmEstimator):
    def _decision_function(self, X: Any) -> Any:
        scores = predict(self, X, "linear")
        return super()._decision_function(X) if scores is None else scores


class LinearRegression(_LeastSquares, linear_model.LinearRegression):
    """Minimises ‖y − Xw‖². Of several solutions it finds the shortest. `n_jobs` limits the threads."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits each column of y. `outcome_` and `message_` then say how that ended."""
        self._fit_linear_model(X, y, sample_weight)
        return self

    def _threads(self) -> int | None:
        return super()._threads() if self.n_jobs is None else int(effective_n_jobs(self.n_jobs))

    def _penalties(self, total_weight: float, targets: int) -> list[tuple[float, float]]:
        return [(0, 0)] * targets

    def _store(
        self, coefficients: Any, intercepts: Any, runs: list[dict[str, Any]], one_target: bool
    ) -> None:
        self.coef_ = coefficients[0] if one_target else coefficients
        self.intercept_ = _intercept(self, intercepts, one_target)


class Ridge(_LeastSquares, linear_model.Ridge):
    """Minimises ‖y − Xw‖² + alpha·‖w‖²."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits each column of y. `outcome_` and `message_` then say how that ended."""
        self._fit_linear_model(X, y, sample_weight)
        return self

    def _penalties(self, total_weight: float, targets: int) -> list[tuple[float, float]]:
        alphas = (
            [self.alpha] if type(self.alpha) is float else as_vector(np.ravel(self.alpha), "alpha").tolist()
        )
        if len(alphas) not in (1, targets):
            raise Error(
                f"alpha has {len(alphas)} values. It needs one, or one for each of {targets} targets."
            )
        return [(0.0, float(alpha) / total_weight) for alpha in alphas] * (targets // len(alphas))

    def _store(
        self, coefficients: Any, intercepts: Any, runs: list[dict[str, Any]], one_target: bool
    ) -> None:
        self.coef_ = coefficients[0] if len(runs) == 1 else coefficients
        self.intercept_ = _intercept(self, intercepts, one_target)
        self.n_iter_ = np.array([run["nit"] for run in runs], dtype=np.int32)
        self.solver_ = runs[0]["method"]


class Lasso(_LeastSquares, linear_model.Lasso):
    """Minimises ‖y − Xw‖² / 2n + alpha·‖w‖₁, for n rows."""

    _default_max_iter = 1000

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Fits each column of y. The input is always checked, as that costs next to nothing."""
        if not isinstance(self.precompute, bool | np.bool_ | str | int):
            raise Error("A Gram matrix as precompute is not supported. Leave it out.")
        self._fit_linear_model(X, y, sample_weight)
        return self

    def _penalties(self, total_weight: float, targets: int) -> list[tuple[float, float]]:
        return [(2 * self.alpha, 0)] * targets

    def _store(
        self, coefficients: Any, intercepts: Any, runs: list[dict[str, Any]], one_target: bool
    ) -> None:
        self.coef_ = coefficients[0] if len(runs) == 1 else coefficients
        self.intercept_ = _intercept(self, intercepts, one_target)
        self.n_iter_ = runs[0]["nit"] if len(runs) == 1 else [run["nit"] for run in runs]


class PoissonRegressor(GlmEstimator, linear_model.PoissonRegressor):
    """Minimises half the mean deviance + alpha·‖w‖² / 2, with a log link."""

    _family = "poisson"
    _several_targets = False
    _default_max_iter = 100

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits counts or rates. `outcome_` and `message_` then say how that ended."""
        if isinstance(self.solver, type):
            raise Error("A class as the solver is not supported. Leave it out.")
        self._fit_linear_model(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        """The mean count of each row."""
        means = predict(self, X, "poisson")
        return super().predict(X) if means is None else means

    @property
    def _base_loss(self) -> Any:
        """scikit-learn's `predict` and `score` ask for it."""
        return self._get_loss()

    def _penalties(self, total_weight: float, targets: int) -> list[tuple[float, float]]:
        return [(0, self.alpha / 2)]

    def _store(
        self, coefficients: Any, intercepts: Any, runs: list[dict[str, Any]], one_target: bool
    ) -> None:
        self.coef_, self.intercept_ = coefficients[0], _intercept(self, intercepts, one_target)
        self.n_iter_ = runs[0]["nit"]


def _intercept(estimator: GlmEstimator, intercepts: Any, one_target: bool) -> Any:
    return 0.0 if not estimator.fit_intercept else intercepts[0] if one_target else intercepts
