import csv
import json
import math
import random
import xml.etree.ElementTree as ElementTree

import pytest

PI = math.pi


def pressure(x, t):
    return 2 * math.exp(math.sin(2 * PI * (x - 343 * t) / 3))


def wall(x, t):
    return 293 - 100 * x + 15 * math.sin(5 * PI * x) * math.exp(-1.4 / 2300 / 880 * (5 * PI) ** 2 * t)


def write_table(path, names, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [names, *rows]))
    return path.name


def read_table(text):
    return [
        {name: float(value or "nan") for name, value in row.items()}
        for row in csv.DictReader(text.splitlines())
    ]


def grid(width, height):
    return [(width * i / 8, height * j / 8) for i in range(9) for j in range(9)]


def ode(equation, *conditions, end=1, more=""):
    lists = f'unknowns = ["u"]\nequations = ["{equation}"]\nconditions = {json.dumps(conditions)}\n'
    return f"{lists}{more}\n[domain]\nt = [0, {end}]\n"


@pytest.mark.parametrize(
    ("name", "columns", "size", "exact", "allowed"),
    [
        ("wall", "x t T", (0.2, 21600), lambda x, t: [wall(x, t)], 1e-6),
        ("plate", "x y u", (1, 1), lambda x, y: [math.cos(PI * x) * math.cosh(PI * y) / math.cosh(PI)], 3e-4),
        ("sound", "x t p v", (3, 0.005), lambda x, t: [pressure(x, t), pressure(x, t) / 1.2 / 343], 1e-4),
    ],
)
def test_the_defaults_solve_the_examples(thalweg, examples, tmp_path, name, columns, size, exact, allowed):
    table = write_table(tmp_path / "exact.csv", columns.split(), [(*at, *exact(*at)) for at in grid(*size)])
    report = thalweg.json("pde", examples / f"{name}.toml", "--reference", table)
    assert report["outcome"] == "converged"
    assert report["residual"] <= 1e-4
    assert report["relative_error"] < allowed
    assert "one solution of many" not in report["message"]


def test_a_saved_system_predicts_what_out_wrote(thalweg, examples, tmp_path):
    points = write_table(tmp_path / "at.csv", ["t", "x"], [(0.001, 1), (0.001, 7), (0.002, "")])
    files = ["--at", points, "--out", "out.csv", "--save", "m.json", "--plot", "p.svg"]
    assert thalweg.json("pde", examples / "sound.toml", "--steps", 3, *files)["outcome"] == "stopped"
    written = read_table((tmp_path / "out.csv").read_text())
    predicted = read_table(thalweg.run("predict", "m.json", points).stdout)
    assert predicted[0] == {"prediction=p": written[0]["p"], "prediction=v": written[0]["v"]}
    assert written[1]["p"] == pytest.approx(written[0]["p"])  # Two periods on.
    assert math.isnan(written[2]["p"])
    assert {"Solution p", "Residual", "Loss"} <= set(
        ElementTree.parse(tmp_path / "p.svg").getroot().itertext()
    )
    late = write_table(tmp_path / "late.csv", ["t", "x"], [(1, 1)])
    assert "outside the domain" in thalweg.error("predict", "m.json", late)


@pytest.mark.parametrize("unit", [1e-9, 1e6])
def test_an_oscillator_in_any_units(thalweg, tmp_path, unit):
    rows = [(unit * i / 10, math.sin(2 * i) / unit) for i in range(11)]
    problem = ode(f"u_tt = -(20/{unit})^2*u", "t=0: u = 0", f"t=0: u_t = 20/{unit}^2", end=unit)
    report = thalweg.json(
        "pde", "-", "--reference", write_table(tmp_path / "u.csv", "tu", rows), stdin=problem
    )
    assert report["relative_error"] < 1e-3


@pytest.mark.parametrize(("origin", "swing"), [(0, 1), (101325, 1), (293, 0.01)])
def test_the_origin_of_the_units_hides_no_error(thalweg, tmp_path, origin, swing):
    points = write_table(tmp_path / "at.csv", "t", [(2,)])
    problem = ode(f"u_t = {origin} - u + {swing}*sin(5*t)", f"t=0: u = {origin}", end=10)
    thalweg.json("pde", "-", "--at", points, "--out", "out.csv", stdin=problem)
    found = read_table((tmp_path / "out.csv").read_text())[0]["u"]
    exact = (math.sin(10) - 5 * math.cos(10) + 5 * math.exp(-2)) / 26
    assert (found - origin) / swing == pytest.approx(exact, abs=2e-4)


def test_a_narrow_source_is_not_overlooked(thalweg):
    problem = """unknowns = ["u"]
        equations = ["u_xx + u_yy = 4 - 1e6*exp(-((x - 0.5)^2 + (y - 0.5)^2)/0.001^2)"]
        conditions = ["x=0: u = y^2", "x=1: u = 1 + y^2", "y=0: u = x^2", "y=1: u = 1 + x^2"]
        domain = {x = [0, 1], y = [0, 1]}"""
    report = thalweg.json("pde", "-", "--tolerance", 0.01, "--steps", 10, stdin=problem)
    assert report["outcome"] == "stopped"
    assert report["residuals"][0]["worst_point"] == pytest.approx({"x": 0.5, "y": 0.5}, abs=0.01)


def test_growth_from_a_small_start_is_not_given_up(thalweg, tmp_path):
    table = write_table(tmp_path / "u.csv", "tu", [(t, 1 / (1 + 99 * math.exp(-t))) for t in range(13)])
    report = thalweg.json(
        "pde", "-", "--reference", table, stdin=ode("u_t = u*(1 - u)", "t=0: u = 0.01", end=12)
    )
    assert report["relative_error"] < 1e-3


def test_a_constant_is_found_from_noisy_data(thalweg, tmp_path):
    rows = [(i / 100, 5 * math.exp(-3 * i / 100) + 0.03 * (-1) ** i) for i in range(101)]
    write_table(tmp_path / "data.csv", "tu", rows)
    (tmp_path / "p.toml").write_text(ode("u_t = -k*u", more='data = "data.csv"\n[parameters]\nk = 0.2'))
    report = thalweg.json("pde", "p.toml")
    assert report["parameters"]["k"] == pytest.approx(3, rel=0.01)
    assert report["misfit"] == pytest.approx(0.03 / 1.3, rel=0.1)
    assert "overwrite" in thalweg.error("pde", "p.toml", "--save", "data.csv")


def inverse(tmp_path, equation, guesses, curve, noise):
    draw = random.Random(1)
    rows = [(i / 100, curve(i / 100) + draw.gauss(0, noise)) for i in range(101)]
    write_table(tmp_path / "data.csv", "tu", rows)
    (tmp_path / "p.toml").write_text(ode(equation, more=f'data = "data.csv"\n[parameters]\n{guesses}'))
    return "p.toml"


def test_a_solution_that_misses_the_data_is_no_success(thalweg, tmp_path):
    problem = inverse(tmp_path, "u_t = k", "k = 1", lambda t: t + 0.15 * math.sin(60 * t), 0.02)
    report = thalweg.json("pde", problem, status=1)
    assert report["outcome"] == "stalled"
    assert "misses the measurements" in report["message"]


def test_loud_noise_is_no_failure(thalweg, tmp_path):
    report = thalweg.json("pde", inverse(tmp_path, "u_t = k", "k = 1", lambda t: 3 * t, 0.5))
    assert report["outcome"] == "converged"
    assert report["misfit"] > 0.3
    assert report["parameters"]["k"] == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize(("equation", "tied"), [("u_t = -a*b*u", True), ("u_t = a - b*u", False)])
def test_parameters_that_act_only_together_are_noted(thalweg, tmp_path, equation, tied):
    problem = inverse(tmp_path, equation, "a = 1\nb = 2", lambda t: 5 * math.exp(-3 * t), 0.02)
    assert ("Other values of b" in thalweg.json("pde", problem)["message"]) == tied


def test_conditions_that_contradict_stall_and_still_give_values(thalweg, tmp_path):
    points = write_table(tmp_path / "at.csv", "t", [(1,)])
    problem = ode("u_t = 0", "t=0: u = 0", "t=1: u = 1")
    report = thalweg.json("pde", "-", "--at", points, "--out", "out.csv", stdin=problem, status=1)
    assert report["outcome"] == "stalled"
    assert "largest in 'u_t = 0' near t = " in report["message"]
    assert "call for 1 condition, and it has 2" in report["message"]
    assert read_table((tmp_path / "out.csv").read_text()) == [{"t": 1, "u": 1}]


def test_the_zero_solution_is_no_success(thalweg):
    report = thalweg.json("pde", "-", stdin=ode("u_tt + 5*u = 0", "t=0: u = 0", "t=1: u = 0"), status=1)
    assert report["outcome"] == "stalled"
    assert "zero solution" in report["message"]


def test_a_missing_condition_is_noted(thalweg):
    assert "call for 2 conditions" in thalweg.json("pde", "-", stdin=ode("u_tt = 1", "t=0: u = 0"))["message"]


@pytest.mark.parametrize("method", ["gd", "adam", "lbfgs"])
def test_other_methods_descend_and_are_explained(thalweg, method):
    problem = ode("u_t = -3*u", "t=0: u = 1")
    report = thalweg.json("pde", "-", "--method", method, "--steps", 10, stdin=problem)
    assert (report["outcome"], report["method"]) == ("stopped", method)
    assert report["loss"] < report["start_loss"]
    assert report["diagnosis"]["condition_number"] > 1e8


def test_a_rate_that_is_too_large_diverges(thalweg):
    report = thalweg.json(
        "pde", "-", "--rate", 10, "--steps", 20, stdin=ode("u_t = -u", "t=0: u = 1"), status=1
    )
    assert report["outcome"] == "diverged"


def test_a_seed_repeats_its_run(thalweg, examples):
    losses = [
        thalweg.json("pde", examples / "wall.toml", "--steps", 6, "--seed", seed)["loss"]
        for seed in (1, 1, 2)
    ]
    assert losses[0] == losses[1] != losses[2]


@pytest.mark.parametrize(
    ("problem", "line", "words"),
    [
        (ode("u_t = -k*u"), 2, "Unknown name 'k'"),
        (ode("u' = u"), 2, "as u_t and u_tt"),
        (ode("du/dt = u"), 2, "as u_t and u_tt"),
        (ode("u_x = u"), 2, "can be taken by t"),
        (ode("u_tttt = u"), 2, "the limit is 3"),
        (ode("u_t = u", "u = 1"), 3, "begins with where"),
        (ode("u_t = u", "t=2: u = 1"), 3, "outside the domain"),
        (ode("u_t = u", "x=0: u = 1"), 3, "value of a coordinate"),
        (ode("u_t = u", more='periodc = ["t"]'), 4, "Did you mean 'periodic'"),
        (ode("u_t = u", more='data = "absent.csv"'), 4, "no file"),
        (ode("u_t = u", more="[parameters]\nk = 1"), 5, "in no equation"),
        (ode("u_t = u", end=0), 6, "rising"),
        (ode("u_t = u", end="pi"), 6, "not valid TOML"),
        (ode("u_t = u") + 'periodic = ["t"]', 7, "above the first section"),
    ],
)
def test_a_mistake_names_its_line(thalweg, problem, line, words):
    report = thalweg.json("pde", "-", stdin=problem, status=2)
    assert report["line"] == line
    assert words in report["message"]


def test_options_that_cannot_be_honoured_are_refused(thalweg, examples):
    assert "takes no rate" in thalweg.error("pde", examples / "wall.toml", "--method", "lm", "--rate", 1)
    assert "go together" in thalweg.error("pde", examples / "wall.toml", "--out", "values.csv")
    assert "tolerance" in thalweg.error("pde", examples / "wall.toml", "--tolerance", 0)


def heat(*conditions, more=""):
    return ode("u_t = u_xx", *conditions, more=more) + "x = [0, 1]\n"


@pytest.mark.parametrize(
    ("problem", "place"),
    [
        (ode("u_t = -u", "t=0: u = 1", "t=0: 2*u = 3"), "t = 0"),
        (heat("x=1: u_x + 2*u = t", "x=1: u + u_x/2 = t"), "x = 1"),
        (heat("t=0: u = sin(pi*x)", "t=0, x=0.5: u = 0"), "t = 0, x = 0.5"),
        (heat("x=0: u = 0", "x=1: u = 1", more='periodic = ["x"]'), "x = 1"),
    ],
)
def test_conditions_that_contradict_each_other_are_refused(thalweg, problem, place):
    report = thalweg.json("pde", "-", stdin=problem, status=2)
    assert report["message"].endswith(f"contradict each other at {place}.")
    assert report["line"] == 3


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (heat("t=0: u = 1", "x=0: u = 0"), "'x=0: u = 0' contradict each other at t = 0, x = 0."),
        (heat("t=0: u = x", more='periodic = ["x"]'), "'t=0: u = x' differs at the two ends of x"),
        (heat("t=0: u = sin(3.1416*x)", "t=0, x=1: u = 0", "x=1: u = 0"), None),
        (heat("t=0: u = 1", "t=0: u_t = 0", "t=0: u^2 = 1", "t=0: 2*u = 2"), None),
        (heat("x=0: u_x + u = 1", "x=0: u_x - u = 2"), None),
    ],
)
def test_a_jump_is_named_and_nothing_else_is(thalweg, problem, words):
    message = thalweg.json("pde", "-", "--steps", 0, stdin=problem)["message"]
    assert words in message if words else "jump" not in message


def test_predict_names_the_line_of_a_point_outside_the_domain(thalweg):
    thalweg.json("pde", "-", "--steps", 0, "--save", "u.json", stdin=ode("u_t = -u", "t=0: u = 1"))
    report = thalweg.json("predict", "u.json", "-", stdin="t\n0.5\nNA\n3\n", status=2)
    assert (report["line"], report["column"]) == (4, 1)
    assert "t = 3 is outside the domain" in report["message"]


def test_the_report_cuts_a_long_equation_short(thalweg):
    done = thalweg.run("pde", "-", "--steps", 0, stdin=ode("u_t = -u" + " + 0*t" * 200, "t=0: u = 1"))
    assert done.returncode == 0
    assert max(map(len, done.stdout.splitlines())) < 500


def test_an_equation_may_have_thousands_of_terms(thalweg, tmp_path):
    terms = "".join(f"+u/{k * (k + 1)}" for k in range(1, 3000))  # They add up to (1 - 1/3000) u.
    (tmp_path / "long.toml").write_text(ode(f"u_t = u/3000{terms}", "t=0: u = 1"))
    exact = write_table(tmp_path / "exact.csv", "tu", [(t / 8, math.exp(t / 8)) for t in range(9)])
    assert thalweg.json("pde", "long.toml", "--reference", exact)["relative_error"] < 1e-4


def test_a_saved_model_may_have_a_condition_as_long_as_a_formula(thalweg, examples, tmp_path):
    thalweg.json("pde", examples / "wall.toml", "--steps", 1, "--save", "wall.json")
    saved = json.loads((tmp_path / "wall.json").read_text())
    modes = range(1, 36_000)
    saved["model"]["conditions"] = ["t=0: T = " + "+".join(f"sin({k}*pi*x)/{k * k}" for k in modes)]
    (tmp_path / "long.json").write_text(json.dumps(saved))
    [row] = read_table(thalweg.run("predict", "long.json", "-", stdin="x,t\n0.1,0\n").stdout)
    assert row["prediction"] == pytest.approx(sum(math.sin(k * PI / 10) / k**2 for k in modes))
