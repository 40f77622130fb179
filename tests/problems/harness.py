import importlib
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

KINDS = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"harness", "test_problems"})


@dataclass
class Trial:
    outcome: str
    right: bool  # The point is an answer, by construction or by an independent method.
    has_answer: bool = True
    story: str = ""  # What helps to understand a failure: sizes, the error, the message.

    @property
    def false_success(self):
        return self.outcome == "converged" and not (self.has_answer and self.right)

    @property
    def missed(self):
        return bool(self.has_answer) and not (self.outcome == "converged" and self.right)


def module_of(kind):
    return importlib.import_module(f"{__package__}.{kind}")


def family_of(kind, seed):
    families = module_of(kind).FAMILIES
    return families[seed % len(families)]


def run(kind, seed):
    with warnings.catch_warnings(action="ignore"):
        return family_of(kind, seed)(np.random.default_rng(seed))


def rotation(random, size):
    """A random orthogonal matrix."""
    return np.linalg.qr(random.normal(size=(size, size)))[0]


def powers_of_ten(random, low, high, size=None):
    return 10.0 ** random.uniform(low, high, size)
