import numpy as np
import pytest

from . import losses
from .harness import KINDS, module_of, run


@pytest.mark.parametrize("kind", KINDS)
def test_a_slice_has_no_false_success_and_reaches_its_answers(kind):
    trials = {seed: run(kind, seed) for seed in range(module_of(kind).COUNT // 20)}
    assert {seed: trial for seed, trial in trials.items() if trial.false_success} == {}
    missed = {seed: trial for seed, trial in trials.items() if trial.missed}
    assert len(missed) <= 0.01 * sum(trial.has_answer for trial in trials.values()), missed


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", [187, 1726])
def test_the_rounding_of_columns_far_from_zero_does_not_hide_a_separation(seed):
    trial = module_of("tables").nearly_certain(np.random.default_rng(seed))
    assert "There is no finite fit" in trial.story


@pytest.mark.filterwarnings("ignore")
def test_a_run_that_shoots_far_out_along_a_tail_has_not_converged():
    assert losses.separable_classes(np.random.default_rng(1249)).outcome == "stalled"
