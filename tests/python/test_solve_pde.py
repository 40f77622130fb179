import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from thalweg import ConvergenceWarning, Error, solve_pde

pytestmark = pytest.mark.filterwarnings("error")
DECAY = {"unknowns": "u", "equations": "u_t = -k*u", "conditions": "t=0: u = 1", "domain": {"t": (0, 2)}}
T = np.linspace(0, 2, 9)


def test_a_file_gives_a_function_of_its_coordinates(tmp_path):
    path = tmp_path / "heat.toml"
    path.write_text(
        'unknowns = ["u"]\nequations = ["u_t = u_xx"]\n'
        'conditions = ["t=0: u = sin(x)", "x=0: u = 0", "x=pi: u = 0"]\n'
        '[domain]\nx = [0, "pi"]\nt = [0, 2]\n'
    )
    heat = solve_pde(path, tolerance=1e-3)
    assert heat.success
    assert_allclose(heat(T[:, None], t=T), np.outer(np.sin(T), np.exp(-T)), atol=2e-3)
    with pytest.raises(Error, match="x, t"):
        heat(t=1)


def test_several_unknowns_come_by_name_and_survive_pickling():
    spring = solve_pde(
        unknowns=["q", "p"],
        equations=["q_t = p", "p_t = -k*q"],
        conditions=["t=0: q = 1", "t=0: p = 0"],
        constants={"w": 2, "k": "w^2"},
        domain={"t": (0, "w")},
    )
    values = pickle.loads(pickle.dumps(spring))(T)
    assert_allclose([values["q"], values["p"]], [np.cos(2 * T), -2 * np.sin(2 * T)], atol=1e-3)
    assert "<img" in spring._repr_html_()


@pytest.mark.parametrize("from_file", [False, True])
def test_a_constant_is_found_from_data(from_file, tmp_path):
    data = {"t": T, "u": np.exp(-0.7 * T)}
    np.savetxt(
        tmp_path / "data.csv", np.column_stack(list(data.values())), delimiter=",", header="t,u", comments=""
    )
    found = solve_pde({**DECAY, "parameters": {"k": 2}, "data": tmp_path / "data.csv" if from_file else data})
    assert found.parameters == {"k": pytest.approx(0.7, rel=1e-3)}


def test_a_run_that_diverges_warns():
    with pytest.warns(ConvergenceWarning):
        assert not solve_pde(**DECAY, constants={"k": 1}, method="gd", rate=1e6).success


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "k"),
        ({"domain": {"t": 2}}, "two ends"),
        ({"periodic": "x"}, "names x"),
        ({"data": {"t": T}}, "t and u"),
    ],
)
def test_bad_input_is_named(changes, words):
    with pytest.raises(Error, match=words):
        solve_pde(**DECAY | changes)
