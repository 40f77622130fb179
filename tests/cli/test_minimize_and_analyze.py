import csv
import os
import pty
import signal
import subprocess
import xml.etree.ElementTree as ET

import pytest

BOWL = ["(x-2)^2+5*(y-1)^2", "--start", "x=-2,y=3"]
ENDLESS = ["minimize", "x^2", "--start", "x=1", "--rate", "1e-12", "--steps", "1e12"]


def test_the_textbook_loop_writes_its_path_and_picture(thalweg):
    report = thalweg.json(
        "minimize", *BOWL, "--rate", 0.15, "--steps", 3, "--path", "p.csv", "--plot", "p.svg"
    )
    assert (report["outcome"], report["stopped_by"], report["method"]) == ("stopped", "steps", "gd")
    assert report["diagnosis"]["rate_limit"] == pytest.approx(0.2)
    rows = list(csv.DictReader((thalweg.folder / "p.csv").read_text().splitlines()))
    assert [float(row["loss"]) for row in rows] == pytest.approx([36, 12.84, 5.0916, 2.194884])
    assert ET.parse(thalweg.folder / "p.svg").getroot().tag.endswith("svg")


def test_a_path_on_standard_output_has_it_alone(thalweg):
    done = thalweg.run("minimize", "x^2", "--start", "x=1", "--rate", 0.25, "--steps", 1, "--path", "-")
    assert done.stdout.splitlines() == ["step,loss,x", "0,1,1", "1,0.25,0.5"]
    assert "Stopped after 1 step" in done.stderr


def test_a_divergence_exits_with_one_and_gives_the_limit(thalweg):
    report = thalweg.json("minimize", *BOWL, "--rate", 0.21, "--steps", 30, status=1)
    assert report["outcome"] == "diverged"
    assert "limit 0.2 set by y" in report["message"]


def test_several_rates_report_the_best(thalweg):
    report = thalweg.json("minimize", *BOWL, "--rates", "0.02,0.17,0.21", "--steps", 30)
    assert [run["outcome"] for run in report["runs"]] == ["stopped", "stopped", "diverged"]
    assert report["loss"] == report["runs"][1]["loss"]


@pytest.mark.parametrize("name", ["x", "h"])
def test_a_formula_may_begin_with_a_minus_sign(thalweg, name):
    report = thalweg.json("minimize", f"-{name}^2+{name}^4", "--start", f"{name} = pi/4")
    assert report["parameters"][name] == pytest.approx(0.5**0.5)


def test_analyze_gives_the_closed_forms(thalweg):
    report = thalweg.json("analyze", *BOWL, "--rate", 0.15)
    assert report["factors"] == pytest.approx([0.7, -0.5])
    assert (report["regime"], report["steps_needed"], report["exact"]) == ("zigzagging", 17, True)
    assert thalweg.json("analyze", *BOWL, "--method", "momentum")["rate_limit"] == pytest.approx(0.38)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--rat", "1"], "Did you mean '--rate'?"),
        (["--rate", "0,1"], "decimal point"),
        (["--rate", "-1"], "finite and positive"),
        (["--steps", "2.5"], "whole number"),
        (["--method", "lbgfs"], "The methods are"),
        (["--bound", "z=0:1"], "not a parameter"),
        (["--bound", "x=2:1"], "no room"),
        (["--start", "x=1"], "twice"),
        (["--plot", "run.png"], "SVG"),
        (["--path", "a.svg", "--plot", "./a.svg"], "overwrite"),
        (["--path", "missing/a.csv"], "missing/a.csv"),
        (["extra"], "one too many"),
    ],
)
def test_bad_usage_names_the_cause(thalweg, words, expected):
    assert expected in thalweg.error("minimize", *BOWL, *words)
    assert list(thalweg.folder.iterdir()) == []


def test_a_mistake_is_marked_in_the_formula(thalweg):
    done = thalweg.run("minimize", "θ+5(θ-1)", "--start", "θ=0")
    assert done.returncode == 2
    assert "5*(θ-1)" in done.stderr
    assert "^" in done.stderr.splitlines()[-1]


def test_a_full_disk_is_an_error(thalweg):
    assert "No space" in thalweg.error("minimize", *BOWL, "--path", "/dev/full")


def test_a_long_run_shows_progress_and_ends_in_order_on_ctrl_c(thalweg):
    screen, terminal = pty.openpty()
    with subprocess.Popen([thalweg.program, *ENDLESS], stdout=subprocess.PIPE, stderr=terminal) as run:
        os.close(terminal)
        shown = os.read(screen, 200)
        run.send_signal(signal.SIGINT)
        assert b"step" in shown
        assert b"Interrupted" in run.communicate(timeout=60)[0]
        assert run.returncode == 130
    os.close(screen)


def test_a_path_has_no_column_name_twice(thalweg):
    start = ["--start", "loss=1,step=2,x=4", "--rate", 0.25, "--steps", 1]
    assert thalweg.run("minimize", "loss^2 + step^2 + x^2", *start, "--path", "-").stdout.splitlines() == [
        "step,loss,loss (parameter),step (parameter),x",
        "0,21,1,2,4",
        "1,5.25,0.5,1,2",
    ]
