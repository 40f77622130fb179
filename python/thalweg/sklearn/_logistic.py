"""Logistic regression, for two classes or more."""

from __future__ import annotations

from typing import Any, NoReturn, Self

import numpy as np
import scipy.sparse
from sklearn import linear_model
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from .._arrays import Array, as_matrix, is_sparse
from .._core import Error
from .._result import warn
from ._common import Rows
from ._glm import GlmEstimator, Model
from ._predict import predict

_MOST_PLAIN_CLASSES = 10


class LogisticRegression(GlmEstimator, linear_model.LogisticRegression):
    """Minimises C·Σ log-loss + (1 − l1_ratio)·‖w‖² / 2 + l1_ratio·‖w‖₁, with a softmax past two classes.

    Every `solver` takes every penalty. `liblinear` penalises the intercept, as it does in scikit-learn.
    """

    _family = "logistic"
    _target_kinds = "fiubU"
    _several_targets = False
    _default_max_iter = 100

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits the classes of y. `outcome_` and `message_` then say how that ended."""
        self._fit_linear_model(X, y, sample_weight)
        return self

    def decision_function(self, X: Any) -> Any:
        """The score of each class in each row; of two classes, the log-odds of the second."""
        scores = predict(self, X, "linear")
        if scores is None:
            return super().decision_function(X)
        return scores[:, 0] if scores.shape[1:] == (1,) else scores

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class in each row, in the order of `classes_`."""
        shares = predict(self, X, "logistic")
        return super().predict_proba(X) if shares is None else shares

    @property
    def set_callbacks(self) -> NoReturn:
        """Absent, which is how a search or a pipeline learns not to pass callbacks on."""
        raise AttributeError("Callbacks are not supported. verbose=1 prints each step.")

    def _threads(self) -> int | None:
        if self.__dict__.get("n_jobs") is not None:
            warn(
                "n_jobs has no effect in LogisticRegression since scikit-learn 1.8. Leave it out.",
                FutureWarning,
            )
        return super()._threads()

    def _penalises_intercept(self) -> bool:
        penalised = np.isfinite(self.C) and self.__dict__.get("penalty", "deprecated") is not None
        return bool(self.solver == "liblinear" and self.fit_intercept and penalised)

    def _labels(self, y: Any, reset: bool) -> Any:
        classes = np.unique(y) if y.dtype.kind != "O" else None
        whole = classes is not None and (y.dtype.kind != "f" or all(x.is_integer() for x in classes.tolist()))
        if classes is None or not whole or len(classes) > _MOST_PLAIN_CLASSES:
            check_classification_targets(y)
            classes = np.unique(y)
        if len(classes) < 2:
            raise Error(f"A classifier needs at least two classes, but y has one class: {classes[0]}.")
        if len(classes) > 2 and self.solver == "liblinear":
            raise Error("Only binary classification is supported by the solver liblinear. Leave it out.")
        if reset:
            self.classes_ = classes
        return classes.searchsorted(y)

    def _rows_of(self, X: Any, y: Any, weights: Array | None, reset: bool) -> list[Rows]:
        labels = self._labels(y, reset)
        if self.class_weight is not None:
            by_class = compute_class_weight(
                self.class_weight, classes=self.classes_, y=y, sample_weight=weights
            )
            weights = by_class[labels] if weights is None else by_class[labels] * weights
        if self._penalises_intercept():
            constant = np.full((len(y), 1), self.intercept_scaling, dtype=np.result_type(X.dtype, np.float32))
            if is_sparse(X):  # Blocks that are all CSR are joined without sorting their entries.
                X = scipy.sparse.hstack([X, scipy.sparse.csr_array(constant)], "csr")
            else:
                X = np.hstack([X, constant])
        elif self.intercept_scaling != 1 and not (self.solver == "liblinear" and self.fit_intercept):
            raise Error("intercept_scaling needs fit_intercept=True and the solver liblinear. Leave it out.")
        return [Rows(as_matrix(X, "X"), labels.astype(np.float64), weights)]

    def _l1_share(self) -> float | None:
        """None for no penalty. scikit-learn 1.8 deprecated `penalty` in favour of `l1_ratio` and `C`."""
        penalty, share = self.__dict__.get("penalty", "deprecated"), self.l1_ratio
        if penalty == "deprecated":
            return float(share or 0)
        if penalty == "elasticnet":
            if share is None:
                raise Error("The penalty elasticnet needs an l1_ratio.")
            return float(share)
        if share and (penalty, share) != ("l1", 1):
            warn(f"penalty={penalty!r} overrides l1_ratio={share}. Give only l1_ratio.", UserWarning)
        if penalty is None and self.C not in (1, np.inf):
            warn(f"penalty=None overrides C={self.C}. Give only C.", UserWarning)
        return None if penalty is None else float(penalty == "l1")

    def _penalties(self, total_weight: float, targets: int) -> list[tuple[float, float]]:
        if self.dual and self.solver != "liblinear":
            raise Error("dual=True needs the solver liblinear. Leave it out.")
        share = self._l1_share()
        if not total_weight > 0:
            raise Error("The weights of the rows and their classes must add up to more than zero.")
        strength = 1 / (self.C * total_weight)
        return [(0, 0) if share is None else (share * strength, (1 - share) * strength / 2)]

    def _model(self, l1: float, l2: float) -> Model:
        model = super()._model(l1, l2)
        return model._replace(intercept=False) if self._penalises_intercept() else model

    def _store(
        self, coefficients: Any, intercepts: Any, runs: list[dict[str, Any]], one_target: bool
    ) -> None:
        if self._penalises_intercept():
            intercepts = intercepts * self.intercept_scaling
            runs[0]["x"][-1] *= self.intercept_scaling
        elif self.solver == "liblinear" and not self.fit_intercept:
            intercepts = 0.0
        self.coef_, self.intercept_ = coefficients, intercepts
        self.n_iter_ = np.array([runs[0]["nit"]], dtype=np.int32)
