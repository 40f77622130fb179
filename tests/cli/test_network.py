import csv
import io
import json
import random
import signal
import subprocess
import xml.etree.ElementTree as xml

import pytest

NETWORK = ("--model", "network")


@pytest.fixture
def spirals(examples):
    return ("fit", examples / "spirals.csv", "--target", "arm", *NETWORK)


@pytest.fixture
def prices(tmp_path):
    """A curved quantity in large units, with a text column."""
    draw = random.Random(0)
    lines = ["size,kind,price"]
    for _ in range(400):
        size, kind = draw.uniform(0, 200), draw.choice(["flat", "house"])
        lines.append(f"{size:.1f},{kind},{(size - 100) ** 2 * (30 if kind == 'house' else 10):.0f}")
    (tmp_path / "prices.csv").write_text("\n".join(lines))
    return ("fit", "prices.csv", "--target", "price", *NETWORK)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_default_classifies_and_reports_stopped(thalweg, spirals):
    report = thalweg.json(*spirals)
    assert (report["outcome"], report["stopped_by"], report["method"]) == ("stopped", "validation", "adam")
    assert report["validation_metrics"]["accuracy"] > 0.9
    assert (report["rows_used"], report["rows_held_out"]) == (540, 60)
    assert report["diagnosis"]["curvature_max"] > 0


def test_predictions_of_a_saved_classifier_match_its_report(thalweg, spirals, examples):
    report = thalweg.json(*spirals, "--validation", 0, "--epochs", 10, "--save", "net.json")
    predicted = rows_of(thalweg.run("predict", "net.json", examples / "spirals.csv").stdout)
    truth = rows_of((examples / "spirals.csv").read_text())
    right = sum(ours["prediction"] == row["arm"] for ours, row in zip(predicted, truth, strict=True))
    assert right / 600 == pytest.approx(report["metrics"]["accuracy"])
    assert sum(
        float(predicted[0][f"probability={arm}"]) for arm in ("red", "green", "blue")
    ) == pytest.approx(1)


def test_a_saved_regression_predicts_in_the_users_units(thalweg, prices):
    thalweg.json(*prices, "--epochs", 200, "--save", "net.json")
    done = thalweg.run("predict", "net.json", "-", stdin="kind,size\nhouse,20\nflat,150\n")
    assert [float(row["prediction"]) for row in rows_of(done.stdout)] == pytest.approx([192e3, 25e3], abs=4e3)


def test_options_shape_the_run(thalweg, prices):
    words = ("--hidden", "8,7,6", "--activation", "gelu", "--batch", 50, "--epochs", 3, "--validation", 0.25)
    report = thalweg.json(*prices, *words, "--method", "momentum", "--rate", 0.01, "--schedule", "cosine")
    assert (report["layers"], report["activation"]) == ([2, 8, 7, 6, 1], "gelu")
    assert (report["steps"], report["stopped_by"], report["rows_held_out"]) == (18, "steps", 100)


@pytest.mark.parametrize("penalty", [("--l2", 0.05), ("--weight-decay", 5)])
def test_penalties_shrink_the_weights(thalweg, prices, tmp_path, penalty):
    def size(*words):
        thalweg.json(*prices, "--epochs", 20, "--validation", 0, "--save", "net.json", *words)
        return sum(w * w for w in json.loads((tmp_path / "net.json").read_text())["model"]["parameters"])

    assert size(*penalty) < size() / 2


def test_validates_on_another_table(thalweg, spirals, examples):
    report = thalweg.json(*spirals, "--epochs", 2, "--validation", examples / "spirals.csv")
    assert (report["rows_used"], report["rows_held_out"]) == (600, 600)
    assert report["validation_metrics"] == pytest.approx(report["metrics"])


def test_resumes_where_it_left_off_and_may_replace_the_file(thalweg, prices):
    first = thalweg.json(*prices, "--hidden", 16, "--epochs", 3, "--save", "net.json")
    second = thalweg.json(*prices, "--resume", "net.json", "--epochs", 30, "--save", "net.json")
    assert second["start_loss"] == first["loss"] > 2 * second["loss"]
    assert second["layers"] == [2, 16, 1]
    assert "differ" in thalweg.error(*prices, "--resume", "net.json", "--hidden", 17)
    assert "needs the column" in thalweg.error(*prices, "--resume", "net.json", "--drop", "kind")
    assert "overwrite" in thalweg.error(*prices, "--resume", "net.json", "--plot", "net.json")


def test_a_diverged_run_gives_the_limit_and_spares_the_saved_model(thalweg, prices, tmp_path):
    (tmp_path / "net.json").write_text("earlier")
    report = thalweg.json(*prices, "--rate", 10, "--save", "net.json", status=1)
    assert report["outcome"] == "diverged"
    assert report["diagnosis"]["rate_limit"] == pytest.approx(2 / report["diagnosis"]["curvature_max"])
    assert (tmp_path / "net.json").read_text() == "earlier"


def test_plot_and_path_hold_both_losses(thalweg, spirals, tmp_path):
    report = thalweg.json(*spirals, "--epochs", 4, "--plot", "run.svg", "--path", "run.csv")
    assert {"training", "validation"} <= set(xml.parse(tmp_path / "run.svg").getroot().itertext())
    path = rows_of((tmp_path / "run.csv").read_text())
    assert len(path) == report["steps"] + 1
    assert float(path[-1]["validation_loss"]) == pytest.approx(report["validation_metrics"]["loss"])


def test_ctrl_c_saves_the_weights(thalweg, spirals, tmp_path):
    words = [*spirals, "--validation", 0, "--epochs", 10**9, "--threads", 1, "--save", "net.json", "--json"]
    with subprocess.Popen([thalweg.program, *map(str, words)], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.7)
        run.send_signal(signal.SIGINT)
        report = json.loads(run.communicate(timeout=30)[0])
    assert (run.returncode, report["outcome"], report["stopped_by"]) == (130, "stopped", "interrupt")
    assert (
        thalweg.json(*spirals, "--resume", "net.json", "--validation", 0, "--steps", 0)["loss"]
        == report["loss"]
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--hidden", "64,0"), "whole numbers"),
        (("--hidden", "2.5"), "whole numbers"),
        (("--hidden", "50000,50000"), "the limit is"),
        (("--activation", "rleu"), "relu"),
        (("--method", "lbfgs"), "minibatches"),
        (("--method", "gd", "--momentum", 0.5), "no momentum"),
        (("--l1", 1), "does not apply"),
        (("--l2", -1), "not negative"),
    ],
)
def test_refuses_what_it_cannot_honour(thalweg, spirals, words, cause):
    assert cause in thalweg.error(*spirals, *words)


@pytest.mark.parametrize(
    "damage", [{"widths": [2, 5, 1]}, {"widths": []}, {"widths": [2, -4, 1]}, {"parameters": [1e300] * 17}]
)
def test_a_damaged_model_is_refused(thalweg, prices, tmp_path, damage):
    thalweg.json(*prices, "--hidden", 4, "--epochs", 1, "--save", "net.json")
    saved = json.loads((tmp_path / "net.json").read_text())
    saved["model"].update(damage)
    (tmp_path / "net.json").write_text(json.dumps(saved))
    done = thalweg.run("predict", "net.json", "prices.csv")
    assert done.returncode == 2
    assert "Cannot use this as a model" in done.stderr


def test_optical_digits_at_the_defaults(thalweg, shared):
    train, test = (shared / f"data/tables/optdigits_{part}.csv" for part in ("train", "test"))
    thalweg.json("fit", train, "--target", 65, "--categorical", 65, *NETWORK, "--save", "net.json")
    predicted = [row["prediction"] for row in rows_of(thalweg.run("predict", "net.json", test).stdout)]
    truth = [line.split(",")[-1] for line in test.read_text().split()]
    assert sum(a == b for a, b in zip(predicted, truth, strict=True)) / len(truth) > 0.96
