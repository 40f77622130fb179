import csv
import io
import math
from pathlib import Path
from xml.etree import ElementTree

import pytest

COOLING = ["--formula", "temperature = room + rise*exp(-minutes/tau)", "--start", "room=20,rise=50,tau=10"]
LINE = ["--formula", "y = a + b*x", "--start", "a=0,b=0"]


@pytest.fixture
def cooling(examples):
    return examples / "cooling.csv"


def predictions(text):
    return [float(row[0]) if row and row[0] else None for row in list(csv.reader(io.StringIO(text)))[1:]]


def test_a_line_has_the_errors_of_the_linear_model(thalweg):
    table = "x,y,w\n0,1,1\n1,3,2\n2,NA,1\n2,2,2\n3,5,1\n4,4,3\n"
    curve = thalweg.json("fit", "-", *LINE, "--weights", "w", stdin=table)
    line = thalweg.json("fit", "-", "--target", "y", "--weights", "w", stdin=table)
    for key in ("parameters", "standard_errors", "p_values", "confidence_lower"):
        assert curve[key] == pytest.approx({"a": line[key]["intercept"], "b": line[key]["x"]}, rel=1e-7)
    assert curve["loss"] == pytest.approx(line["loss"])
    assert (curve["rows_used"], curve["rows_dropped"]) == (5, 1)


def test_the_report_for_people_has_the_estimates_and_the_verdict(thalweg, cooling):
    done = thalweg.run("fit", cooling, *COOLING)
    assert done.returncode == 0
    assert all(words in done.stdout for words in ("tau", "std. error", "R² 0.999", "Converged"))


@pytest.mark.parametrize("method", ["lm", "lbfgs", "bfgs", "newton"])
def test_other_methods_reach_the_same_fit(thalweg, cooling, method):
    default = thalweg.json("fit", cooling, *COOLING)
    other = thalweg.json("fit", cooling, *COOLING, "--method", method)
    assert (other["outcome"], other["method"]) == ("converged", method)
    assert other["standard_errors"] == pytest.approx(default["standard_errors"], rel=1e-4)


def test_a_bound_holds_and_is_named(thalweg, cooling):
    report = thalweg.json("fit", cooling, *COOLING, "--bound", "room=:19")
    assert (report["parameters"]["room"], report["at_bound"]) == (19, ["room"])
    assert report["standard_errors"]["room"] is None


def test_a_run_cut_short_claims_nothing(thalweg, cooling):
    report = thalweg.json("fit", cooling, *COOLING, "--steps", "1", "--path", "-")
    assert (report["outcome"], report["standard_errors"], len(report["path"])) == ("stopped", None, 2)
    assert report["diagnosis"]["curvature_max"] > 0


def test_a_saved_curve_predicts_by_column_name(thalweg, cooling):
    found = thalweg.json("fit", cooling, *COOLING, "--save", "model.json")["parameters"]
    done = thalweg.run("predict", "model.json", "-", stdin="cup,Minutes\na,5\nb,NA\n")
    wanted = found["room"] + found["rise"] * math.exp(-5 / found["tau"])
    assert predictions(done.stdout) == [pytest.approx(wanted), None]


def test_a_curve_saved_by_the_first_release_still_opens(thalweg):
    done = thalweg.run("predict", Path(__file__).parent / "saved/curve.json", "-", stdin="x\n0\n4\n")
    assert predictions(done.stdout) == pytest.approx([0, 16])


def test_a_failed_fit_names_the_line_and_saves_nothing(thalweg):
    words = ["--formula", "y = log(x - a)", "--start", "a=2", "--save", "model.json"]
    report = thalweg.json("fit", "-", *words, stdin="x,y\n3,1\n1,2\n4,3\n", status=1)
    assert report["outcome"] == "invalid_start"
    assert "line 3" in report["message"]
    assert not (thalweg.folder / "model.json").exists()


@pytest.mark.parametrize("model", ["a*`<x>`^b", "a*`<x>` + b*z"])
def test_the_plot_keeps_names_as_text(thalweg, model):
    words = ["--formula", f"y = {model}", "--start", "a=1,b=1", "--plot", "fit.svg"]
    thalweg.json("fit", "-", *words, stdin="<x>,z,y\n1,0,2\n2,1,5\n3,0,8\n4,1,13\n")
    text = "".join(ElementTree.parse(thalweg.folder / "fit.svg").getroot().itertext())
    assert "<x>" in text
    assert "Residuals" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--formula", "y = a*x + b", "--start", "a=1"], "'b' is neither a column nor a parameter"),
        (["--formula", "y = a*x", "--start", "a=1,b=2"], "gives b"),
        (["--formula", "a*x", "--start", "a=1"], "equation is needed"),
        (["--formula", "y/a = x", "--start", "a=1"], "left side"),
        (["--formula", "log(y) = a*x", "--start", "a=1"], "line 3: log(y) is NaN"),
        (["--formula", "y = a*name", "--start", "a=1"], "holds text"),
        (["--formula", "y = 2*x"], "no parameter"),
        ([*LINE, "--weights", "y"], "line 3: The weight is negative"),
        (["--formula", "y = a*x", "--start", "a=1,x=1"], "'x' is a column"),
        ([*LINE, "--target", "y"], "whose left side is the target"),
        ([*LINE, "--l2", "1"], "--l2 does not apply"),
        ([*LINE, "--method", "lm", "--rate", "1"], "takes no rate"),
    ],
)
def test_bad_input_is_named(thalweg, words, cause):
    assert cause in thalweg.error("fit", "-", *words, stdin="x,y,name\n1,2,p\n2,-1,q\n3,5,r\n")
