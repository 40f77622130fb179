"""Gradient descent that needs no tuning, says why a run fails, and never claims false success."""

from ._analysis import Analysis, Curvature
from ._core import Error, __version__
from ._options import Options
from ._result import ConvergenceWarning, Result

__all__ = ["Analysis", "ConvergenceWarning", "Curvature", "Error", "Options", "Result", "__version__"]
