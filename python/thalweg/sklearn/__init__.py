"""scikit-learn's estimators, fitted by Thalweg.

Each is a subclass of its namesake, with the same parameters, defaults, objective and methods of prediction.

>>> from thalweg.sklearn import LinearRegression
>>> model = LinearRegression().fit([[0], [1], [2], [3]], [0, 4, 6, 6])
>>> model.predict([[4]]).round(9), model.summary().standard_errors.round(3)
(array([9.]), array([0.632, 1.183]))
"""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError("thalweg.sklearn needs scikit-learn: pip install scikit-learn", name="sklearn")

from ._common import ConvergenceWarning
from ._linear import Lasso, LinearRegression, PoissonRegressor, Ridge
from ._logistic import LogisticRegression
from ._perceptron import MLPClassifier, MLPRegressor
from ._summary import Summary

__all__ = [
    "ConvergenceWarning",
    "Lasso",
    "LinearRegression",
    "LogisticRegression",
    "MLPClassifier",
    "MLPRegressor",
    "PoissonRegressor",
    "Ridge",
    "Summary",
]
