import csv
import io
import json
import math
from pathlib import Path

import pytest
from pytest import approx

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def predict(thalweg):
    def run(model, table, *words):
        done = thalweg.run("predict", model, "-", *words, stdin=table)
        assert done.returncode == 0, done.stderr
        return list(csv.DictReader(io.StringIO(done.stdout)))

    return run


def column(rows, name="prediction"):
    return [float(row[name]) if row[name] else None for row in rows]


def test_version_1_files_still_open(predict):
    assert column(predict(SAVED / "linear.json", "x,town,day\n3,b,1970-01-11\n")) == approx([1 + 6 + 10 + 5])
    assert column(predict(SAVED / "poisson.json", "0 1:1 3:2 9:5\n")) == approx([math.exp(0.5 - 2 + 1)])
    (row,) = predict(SAVED / "logistic.json", "x\n1\n")
    assert (row["prediction"], float(row["probability"])) == ("yes", approx(1 / (1 + math.exp(-1))))
    (row,) = predict(SAVED / "multinomial.json", "x\n0\n")
    assert row["prediction"] == "c"
    assert [float(row[f"probability={name}"]) for name in "abc"] == approx([1 / 6, 2 / 6, 3 / 6])
    assert column(predict(SAVED / "network.json", "x\n3\n-1\n")) == approx([14, 13.25])
    solution = [1 + t / 16 * (3 * math.tanh(t - 1.5) - 1) for t in (0, 1, 3)]
    assert column(predict(SAVED / "pde.json", "t\n0\n1\n3\n")) == approx(solution)


def test_predictions_of_the_training_rows_have_the_fitted_loss(thalweg, examples, tmp_path):
    report = thalweg.json("fit", examples / "flats.csv", "--target", "rent", "--save", "model.json")
    counts = thalweg.json("predict", "model.json", examples / "flats.csv", "--out", "out.csv")
    assert (counts["rows"], counts["rows_with_gaps"]) == (120, report["rows_dropped"])
    rents = column(csv.DictReader((examples / "flats.csv").read_text().splitlines()), "rent")
    guesses = column(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    squares = [(guess - rent) ** 2 for guess, rent in zip(guesses, rents, strict=True) if guess is not None]
    assert sum(squares) / len(squares) == approx(report["loss"])


def test_columns_match_by_name_and_every_row_keeps_its_place(thalweg, predict):
    table = "DAY;extra;town;x\n1 Jan 1970;?;a;0,5\n1 Jan 1970;q;;1\n;;;\n\n1 Jan 1970;q;b;0\n\n"
    assert column(predict(SAVED / "linear.json", table)) == [2, None, None, 11]
    assert thalweg.json("predict", SAVED / "linear.json", "-", stdin=table)["prediction"] == [
        2,
        None,
        None,
        11,
    ]
    assert [row["prediction"] for row in predict(SAVED / "logistic.json", "x\n9\n\n-9\n\n")] == [
        "yes",
        "",
        "no",
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("x,town,day\n1,a,1970-01-01\n1,z,1970-01-01\n", "line 3, column 2: Column 'town' has the level 'z'"),
        ("x,day\n1,1970-01-01\n", "no column 'town'"),
        ("x,town,day\n1,a,1970-01-01\nlow,a,1970-01-01\n", "line 3, column 1: 'low'"),
        ("x,town,day\n1,a,45000\n", "held dates"),
        ("1 1:2 2:3\n", "LIBSVM"),
    ],
)
def test_a_table_that_does_not_fit_is_refused_and_leaves_no_file(thalweg, tmp_path, table, cause):
    assert cause in thalweg.error("predict", SAVED / "linear.json", "-", "--out", "out.csv", stdin=table)
    assert not list(tmp_path.iterdir())


def test_a_last_row_called_total_is_predicted_too(predict):
    assert [row["prediction"] for row in predict(SAVED / "logistic.json", "id,x\na,-9\nb,-9\nTotal,9\n")] == [
        "no",
        "no",
        "yes",
    ]


def test_without_an_intercept_every_level_has_its_mean(thalweg, predict):
    table = "g,y\na,1\na,3\nb,6\nb,8\n"
    report = thalweg.json("fit", "-", "--target", "y", "--no-intercept", "--save", "model.json", stdin=table)
    assert report["parameters"] == approx({"g=a": 2, "g=b": 7})
    assert column(predict("model.json", "g\nb\na\n")) == approx([7, 2])


def test_a_model_remembers_how_its_table_was_spelled(thalweg, predict):
    table = (
        "x;day;y\n1.000;13/01/1970;13,5\n2.000;02/01/1970;3,5\n4.000;03/01/1970;6,5\n5.000;01/01/1970;5,5\n"
    )
    thalweg.json("fit", "-", "--target", "y", "--missing=-999", "--save", "model.json", stdin=table)
    assert column(predict("model.json", "x;day\n8.500;01/02/1970\n-999;01/02/1970\n")) == [approx(40), None]
    assert column(predict("model.json", "x,day\n8.500,1970-01-01\n")) == approx([0.5085])
    assert column(predict("model.json", "x;day\n500.0;01/13/1970\n")) == approx([13])


def test_a_code_matches_without_its_leading_zeros(thalweg, predict):
    table = "zip,y\n00123,1\n00123,3\n00456,6\n00456,8\n"
    thalweg.json("fit", "-", "--target", "y", "--categorical", "zip", "--save", "model.json", stdin=table)
    assert column(predict("model.json", "zip\n456\n123\n")) == approx([7, 2])


def test_labels_cannot_run_as_formulas(thalweg, predict):
    table = "x,y\n0,=A1\n0,=A1\n0,@B\n1,@B\n1,@B\n1,=A1\n"
    thalweg.json("fit", "-", "--target", "y", "--save", "model.json", stdin=table)
    assert [row["prediction"] for row in predict("model.json", "x\n0\n1\n")] == ["'=A1", "'@B"]


def test_damaged_and_later_models_are_refused(thalweg, tmp_path):
    text = (SAVED / "linear.json").read_text()
    short = json.loads(text)
    short["model"]["coefficients"].pop()
    for damaged, cause in [
        (text[:80], "damaged"),
        ("x,y\n1,2\n", "not written by --save"),
        (json.dumps(json.loads(text) | {"version": 2}), "version 2"),
        (json.dumps(short), "4 finite coefficients"),
    ]:
        (tmp_path / "model.json").write_text(damaged)
        assert cause in thalweg.error("predict", "model.json", "-", stdin="x\n1\n")


def test_a_long_table_keeps_its_order_levels_and_line_numbers(thalweg, tmp_path):
    effects = {"a": 0, '"b, c"': 10, "d": 100}
    training = "".join(
        f"{x},{level},{2 * x + effect}\n" for x in range(4) for level, effect in effects.items()
    )
    thalweg.json("fit", "-", "--target", "y", "--save", "long.json", stdin="x,level,y\n" + training)
    rows = [("" if i % 9001 == 5 else i, list(effects)[i * i % 7 % 3]) for i in range(60_000)]
    text = "x,level,remark\r\n" + "".join(f"{x},{level},{'.' * 150}\r\n" for x, level in rows)
    answers = thalweg.json("predict", "long.json", "-", stdin=text)["prediction"]
    assert [None if y is None else round(y) for y in answers] == [
        None if x == "" else 2 * x + effects[level] for x, level in rows
    ]
    assert "line 60002" in thalweg.error("predict", "long.json", "-", stdin=text + "1,e,\r\n")


def test_a_network_answers_for_any_finite_input(thalweg):
    table = "x,y\n" + "".join(f"{i / 100},{i % 5}\n" for i in range(20))
    words = ["--target", "y", "--model", "network", "--hidden", 4, "--activation", "tanh", "--epochs", 1]
    thalweg.json("fit", "-", *words, "--save", "net.json", stdin=table)
    far, farthest = thalweg.json("predict", "net.json", "-", stdin="x\n1e306\n1.7e308\n")["prediction"]
    assert farthest == pytest.approx(far, rel=1e-3)


@pytest.mark.parametrize("model", [("--target", "y"), ("--formula", "y = a*x", "--start", "a=1")])
def test_a_percentage_that_has_lost_its_sign_is_refused(thalweg, predict, model):
    thalweg.json("fit", "-", *model, "--save", "m.json", stdin="x,y\n10%,1\n20%,2\n30%,3\n")
    assert column(predict("m.json", "x\n20%\n500%\n")) == approx([2, 50])
    assert column(predict("m.json", "x\n0.2\n")) == approx([2])
    message = thalweg.error("predict", "m.json", "-", stdin="x\n0.5\n20\n")
    assert "line 3" in message and "20% or 2000%" in message
