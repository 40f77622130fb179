"""Multilayer perceptrons. scikit-learn checks the input and draws the first weights; the library trains."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn import neural_network
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import train_test_split

from .. import _core
from .._arrays import Array, as_matrix, as_vector, is_sparse
from .._core import Error
from ._common import Rows, Verdict, default_threads, print_step


class Recipe(NamedTuple):
    """As in <thalweg/network/recipe.hpp>."""

    widths: list[int]
    activation: str
    link: str
    alpha: float
    solver: str
    rate: float
    course: str
    power: float
    momentum: float
    square_memory: float
    floor: float
    batch: int
    shuffle: bool
    epochs: int
    evaluations: int
    tolerance: float
    patience: float
    validation: Rows | None
    on_epoch: Callable[[float, float | None], None] | None


@dataclass
class Memory:
    """What `partial_fit` needs in order to go on. The library fills it in."""

    steps: int = 0
    rows_seen: int = 0
    rate: float | None = None
    mean: Array = field(default_factory=lambda: np.empty(0))
    mean_square: Array = field(default_factory=lambda: np.empty(0))
    best: float = -np.inf
    idle_epochs: int = 0


class Perceptron(Verdict, BaseEstimator):
    """Replaces the two methods to which scikit-learn's `fit` and `partial_fit` hand the training."""

    coefs_: list[Any]
    intercepts_: list[Any]
    n_iter_: int
    t_: int
    _no_improvement_count: int

    def _fit_lbfgs(self, X: Any, y: Any, sample_weight: Any, *_: object) -> None:
        run = self._train(self._rows_of(X, y, sample_weight), self._recipe(X.shape[0], None), Memory())
        self.n_iter_, self.loss_ = run["nit"], run["fun"]
        self._report(run)

    def _fit_stochastic(self, X: Any, y: Any, sample_weight: Any, *rest: object) -> None:
        incremental = bool(rest[-1])
        if self.early_stopping and incremental:
            raise Error("partial_fit does not support early_stopping=True")
        training, validation = self._split(X, y, sample_weight)
        recipe = self._recipe(len(training.targets), validation)
        # As in scikit-learn, `warm_start` keeps the count of idle epochs, and `partial_fit` the moments too.
        memory = self._memory if incremental and hasattr(self, "_memory") else Memory()
        best = self.best_validation_score_ if self.early_stopping else self.best_loss_
        memory.best = -np.inf if best is None else best if self.early_stopping else -best
        memory.rows_seen, memory.idle_epochs = self.t_, self._no_improvement_count
        run = self._train(training, recipe._replace(epochs=1) if incremental else recipe, memory)

        self._memory: Memory = memory
        self.t_, self._no_improvement_count = memory.rows_seen, memory.idle_epochs
        losses = [] if run["losses"] is None else run["losses"].tolist()
        self.n_iter_, self.loss_ = len(losses), run["fun"]
        self.loss_curve_.extend(losses)
        if self.early_stopping:
            self.validation_scores_.extend(run["validation_scores"].tolist())
            self.best_validation_score_: float | None = memory.best
        else:
            self.best_loss_: float | None = -memory.best
        self._report(run, more_may_help=not incremental)

    def _rows_of(self, X: Any, y: Any, sample_weight: Any = None) -> Rows:
        y = y.toarray() if is_sparse(y) else y
        targets = y.argmax(axis=1)[:, None] if self.out_activation_ == "softmax" else y
        weights = None if sample_weight is None else as_vector(sample_weight, "sample_weight")
        return Rows(as_matrix(X, "X"), np.array(targets, dtype=np.float64, order="C"), weights)

    def _split(self, X: Any, y: Any, sample_weight: Any) -> tuple[Rows, Rows | None]:
        if not self.early_stopping:
            return self._rows_of(X, y, sample_weight), None
        parts = train_test_split(
            *(array for array in (X, y, sample_weight) if array is not None),
            random_state=self._random_state,
            test_size=self.validation_fraction,
            stratify=y if is_classifier(self) and self.n_outputs_ == 1 else None,
        )
        if parts[1].shape[0] < 2:
            raise Error("The validation set is too small. Increase validation_fraction, or give more rows.")
        return self._rows_of(*parts[::2]), self._rows_of(*parts[1::2])

    def _recipe(self, rows: int, validation: Rows | None) -> Recipe:
        sgd = self.solver == "sgd"
        return Recipe(
            widths=[len(self.coefs_[0]), *map(len, self.intercepts_)],
            activation=self.activation,
            link=self.out_activation_,
            alpha=self.alpha,
            solver=self.solver if not sgd else "nesterov" if self.nesterovs_momentum else "momentum",
            rate=self.learning_rate_init,
            course=self.learning_rate if sgd else "constant",
            power=self.power_t,
            momentum=self.momentum if sgd else self.beta_1,
            square_memory=self.beta_2,
            floor=self.epsilon,
            batch=min(rows, 200 if self.batch_size == "auto" else self.batch_size),
            shuffle=bool(self.shuffle),
            epochs=self.max_iter,
            evaluations=self.max_fun,
            tolerance=self.tol,
            patience=self.n_iter_no_change,
            validation=validation,
            on_epoch=_epoch_printer() if self.verbose else None,
        )

    def _train(self, rows: Rows, recipe: Recipe, memory: Memory) -> dict[str, Any]:
        # The attributes become views of one array, so that Ctrl-C leaves the weights trained so far.
        layers = zip(self.coefs_, self.intercepts_, strict=True)
        parameters = np.concatenate([part.ravel() for layer in layers for part in layer])
        self.coefs_, self.intercepts_, first = [], [], 0
        for inputs, units in pairwise(recipe.widths):
            layer = parameters[first : first + (inputs + 1) * units].reshape(-1, units)
            self.coefs_.append(layer[:-1])
            self.intercepts_.append(layer[-1])
            first += layer.size
        descent: dict[str, Any] = {"threads": default_threads(), "seed": self._random_state.randint(2**31)}
        if self.verbose and recipe.solver == "lbfgs":
            descent["on_step"] = print_step
        return _core.train_perceptron(parameters, rows, recipe, memory, descent)


def _epoch_printer() -> Callable[[float, float | None], None]:
    epoch = 0

    def show(loss: float, score: float | None) -> None:
        nonlocal epoch
        epoch += 1
        print(f"Iteration {epoch}, loss = {loss:.8f}")
        if score is not None:
            print(f"Validation score: {score:f}")

    return show


class MLPRegressor(Perceptron, neural_network.MLPRegressor):
    """A network that minimises half the squared error or the Poisson deviance, with an L2 penalty."""


class MLPClassifier(Perceptron, neural_network.MLPClassifier):
    """A network that minimises the log-loss of two classes, of more, or of several labels at once."""
