import pytest

from .harness import KINDS, module_of, run


@pytest.mark.parametrize("kind", KINDS)
def test_a_slice_has_no_false_success_and_reaches_its_answers(kind):
    trials = {seed: run(kind, seed) for seed in range(module_of(kind).COUNT // 20)}
    assert {seed: trial for seed, trial in trials.items() if trial.false_success} == {}
    missed = {seed: trial for seed, trial in trials.items() if trial.missed}
    assert len(missed) <= 0.01 * sum(trial.has_answer for trial in trials.values()), missed
