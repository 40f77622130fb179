"""The fit and the summary of the linear, logistic and Poisson estimators."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from .. import _core
from .._arrays import Array, as_matrix, as_vector, is_sparse
from .._core import Error
from ._common import Rows, Verdict, check_parameters, default_threads, plain_inputs, plain_targets, print_step
from ._summary import Summary

# In rows × coefficients²: a summary that takes less is worked out when the estimator is pickled.
_CHEAP_SUMMARY = 1e9


class Model(NamedTuple):
    """The library's loss is a weighted mean over rows, plus l1·Σ|w| + l2·Σw². A squared error has no half."""

    family: str
    intercept: bool
    l1: float
    l2: float
    positive: bool
    accuracy: float
    column_names: list[str]
    class_names: list[str]


class Fit(NamedTuple):
    """What is kept of the fit to one target."""

    model: Model
    coefficients: Array
    rows: int
    total_weight: float
    row_loss: float
    start_loss: float


class GlmEstimator(Verdict, BaseEstimator):
    """A subclass gives the family, the penalties and the fitted attributes."""

    _family = "linear"
    _target_kinds = "fiub"
    _several_targets = True
    _default_max_iter: int | None = None

    _fits: list[Fit]
    _rows: list[Rows] | None
    """The training data, only where `summary` has standard errors to find."""
    _inferences: list[dict[str, Any]] | None

    def _penalties(self, total_weight: float, targets: int) -> list[tuple[float, float]]:
        """l1 and l2 for each target."""
        raise NotImplementedError

    def _store(
        self, coefficients: Any, intercepts: Any, runs: list[dict[str, Any]], one_target: bool
    ) -> None:
        """Sets the fitted attributes, from a row of coefficients for each target or class."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _threads(self) -> int | None:
        return default_threads()

    def _check_data(self, X: Any, y: Any, reset: bool, thorough: bool = False) -> tuple[Any, Any]:
        """Unless `thorough`, it leaves values that are not finite to the library, which saves a pass."""
        plain = plain_inputs(X) if reset and not thorough else None
        targets = plain_targets(y, self._target_kinds, self._several_targets)
        if plain and targets is not None and len(targets) == plain[0].shape[0]:
            (X, names), y = plain, targets
            self.n_features_in_ = X.shape[1]
            if names is None:
                self.__dict__.pop("feature_names_in_", None)
            else:
                self.feature_names_in_ = np.array(names, dtype=object)
            return X, y
        X, y = validate_data(
            self,
            X,
            y,
            reset=reset,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=thorough,
            multi_output=self._several_targets,
            y_numeric=self._family != "logistic",
        )
        return X, y.toarray() if is_sparse(y) else y

    def _rows_of(self, X: Any, y: Any, weights: Array | None, reset: bool) -> list[Rows]:
        """One for each target."""
        inputs = as_matrix(X, "X")
        return [Rows(inputs, target, weights) for target in (y.T if y.ndim == 2 else [y])]

    def _prepare(self, X: Any, y: Any, sample_weight: Any, reset: bool) -> list[Rows]:
        if sample_weight is not None:
            checked = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
            sample_weight = as_vector(checked, "sample_weight")
        return self._rows_of(X, y, sample_weight, reset)

    def _model(self, l1: float, l2: float) -> Model:
        known = self.__dict__
        columns = known["feature_names_in_"].tolist() if "feature_names_in_" in known else []
        classes = list(map(str, known["classes_"].tolist())) if "classes_" in known else []
        positive = bool(known.get("positive"))
        return Model(self._family, bool(self.fit_intercept), l1, l2, positive, self.tol, columns, classes)

    def _starts(self, targets: int) -> list[Array] | list[None]:
        if not self.__dict__.get("warm_start") or not hasattr(self, "coef_"):
            return [None] * targets
        start = np.atleast_2d(self.coef_.toarray() if is_sparse(self.coef_) else self.coef_)
        if self.fit_intercept:
            start = np.column_stack([start, np.broadcast_to(self.intercept_, len(start))])
        if len(start) != targets and self._several_targets:
            raise Error(f"warm_start needs as many targets as before: {len(start)}, not {targets}.")
        return [as_vector(part, "coef_") for part in start.reshape(targets, -1)]

    def _run(self, rows: list[Rows], models: list[Model], targets: Any) -> list[dict[str, Any]]:
        # The default was chosen for other solvers' iterations, and must not cut a fit short.
        limit = self.__dict__.get("max_iter")
        descent = {"steps": None if limit == self._default_max_iter else limit, "threads": self._threads()}
        if self.__dict__.get("verbose"):
            descent["on_step"] = print_step
        (inputs, _, weights), first = rows[0], models[0]
        shared = (
            first.family == "linear"
            and not (first.positive or first.l1)
            and models.count(first) == len(models)
        )
        if shared:
            table = as_matrix(np.asarray(targets, dtype=np.float64).reshape(len(targets), -1), "y")
            if runs := _core.fit_together((inputs, table, weights), first, descent):
                return runs
        parts = zip(rows, models, self._starts(len(rows)), strict=True)
        return [
            _core.fit_linear_model(part.contiguous(), model, start, descent) for part, model, start in parts
        ]

    def _fit_linear_model(self, X: Any, y: Any, sample_weight: Any) -> None:
        check_parameters(self)
        inputs, targets = self._check_data(X, y, reset=True)
        rows = self._prepare(inputs, targets, sample_weight, reset=True)
        count, total_weight = len(targets), rows[0].total_weight
        penalties = self._penalties(total_weight, len(rows))
        models = [self._model(*penalty) for penalty in penalties]
        try:
            runs = self._run(rows, models, targets)
        except Error:
            self._check_data(X, y, reset=True, thorough=True)  # Prefer the words that users know.
            raise
        fits = [
            Fit(model, run["x"], count, total_weight, run["row_loss"], run["start_loss"])
            for model, run in zip(models, runs, strict=True)
        ]
        columns, intercept = inputs.shape[1], models[0].intercept
        dtype = np.float32 if inputs.dtype == np.float32 else np.float64
        table = np.array([fit.coefficients for fit in fits], dtype).reshape(
            -1, rows[0].inputs.shape[1] + intercept
        )
        intercepts = table[:, columns] if table.shape[1] > columns else np.zeros(len(table), dtype)
        self._store(np.ascontiguousarray(table[:, :columns]), intercepts, runs, targets.ndim == 1)
        self._fits, self._inferences = fits, None
        self._rows = None
        self._report(next((run for run in runs if run["outcome"] != "converged"), runs[0]))
        if not self._why_no_errors():
            self._rows = rows

    def _why_no_errors(self) -> str:
        for fit in self._fits:
            if fit.model.l1 > 0 or fit.model.l2 > 0:
                off = "C=numpy.inf" if self._family == "logistic" else "alpha=0"
                return f"a penalty pulls the coefficients towards zero; {off} turns it off"
            if fit.model.positive:
                return "the coefficients are bounded"
        return "" if self.outcome_ == "converged" else f"the fit ended as {self.outcome_}"

    def _infer(self, rows: list[Rows] | None) -> list[dict[str, Any]]:
        if rows is None:
            raise Error("The training rows are not pickled with a model. Call summary(X, y) with them.")
        if len(rows) != len(self._fits) or not all(map(_was_fitted_to, self._fits, rows)):
            raise Error(
                "These are not the rows and weights of the fit. Call summary(X, y, sample_weight) with those."
            )
        descent = {"threads": self._threads()}
        return [
            _core.infer_linear_model(part.contiguous(), fit.model, descent)
            for fit, part in zip(self._fits, rows, strict=True)
        ]

    def _coefficient_names(self) -> list[str]:
        model, columns = self._fits[0].model, range(self.n_features_in_)
        names = [*(model.column_names or (f"x[{j}]" for j in columns)), "intercept"]
        owners = (
            model.class_names if len(model.class_names) > 2 else [f"y[{k}]" for k in range(len(self._fits))]
        )
        names = names[: sum(len(fit.coefficients) for fit in self._fits) // len(owners)]
        return names if len(owners) == 1 else [f"{owner}: {name}" for owner in owners for name in names]

    def summary(
        self, X: Any = None, y: Any = None, sample_weight: Any = None, *, confidence: float = 0.95
    ) -> Summary:
        """The coefficients with their standard errors, p-values and intervals, which a penalised fit lacks.

        They are worked out at the first call. Pass the training data only if it has changed in place since
        the fit, or if a large model has been pickled.
        """
        check_is_fitted(self, "_fits")
        if reason := self._why_no_errors():
            note = f"There are no standard errors or p-values, as {reason}."
            parts = [{"coefficients": fit.coefficients, "note": note} for fit in self._fits]
        else:
            if X is not None or y is not None or sample_weight is not None:
                given = self._prepare(
                    *self._check_data(X, y, reset=False, thorough=True), sample_weight, False
                )
                self._inferences = self._infer(given)
            parts = self._inferences = self._inferences or self._infer(self._rows)
            self._rows = None
        return Summary.of(self._coefficient_names(), parts, confidence)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle never holds the training rows."""
        state = dict(super().__getstate__())
        if state.get("_rows") is None:
            return state
        work = sum(fit.rows * len(fit.coefficients) ** 2 for fit in self._fits)
        if work <= _CHEAP_SUMMARY and self._rows and all(map(_was_fitted_to, self._fits, self._rows)):
            state["_inferences"] = self._infer(self._rows)
        return state | {"_rows": None}


def _was_fitted_to(fit: Fit, rows: Rows) -> bool:
    try:
        loss = _core.row_loss(rows.contiguous(), fit.model, fit.coefficients)
    except Error:
        return False
    same_loss = math.isclose(loss, fit.row_loss, rel_tol=1e-6, abs_tol=1e-12 * fit.start_loss)
    return same_loss and len(rows.targets) == fit.rows and math.isclose(rows.total_weight, fit.total_weight)
