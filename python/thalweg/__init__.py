"""Gradient descent that needs no tuning, says why a run fails, and never claims false success.

>>> result = minimize(lambda x: (x[0] - 2) ** 2 + 5 * (x[1] - 1) ** 2, [-2, 3])
>>> result.outcome, result.x.round(6)
('converged', array([2., 1.]))

The estimators for scikit-learn are in `thalweg.sklearn`.
"""

from ._analysis import Analysis, Curvature
from ._analyze import analyze
from ._core import Error, __version__
from ._curve_fit import CurveFit, curve_fit
from ._echo import EchoCanceller, EchoReport
from ._explore import Explorer, explore
from ._least_squares import LeastSquares, lstsq
from ._minimize import MinimizeResult, gradient_descent, minimize, scipy_method
from ._options import Options
from ._pde import PdeSolution, solve_pde
from ._result import ConvergenceWarning, Result
from ._scipy_habits import Step

__all__ = [
    "Analysis",
    "ConvergenceWarning",
    "Curvature",
    "CurveFit",
    "EchoCanceller",
    "EchoReport",
    "Error",
    "Explorer",
    "LeastSquares",
    "MinimizeResult",
    "Options",
    "PdeSolution",
    "Result",
    "Step",
    "__version__",
    "analyze",
    "curve_fit",
    "explore",
    "gradient_descent",
    "lstsq",
    "minimize",
    "scipy_method",
    "solve_pde",
]
