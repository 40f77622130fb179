"""Several rates in one command."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

JOBS = {
    "formula": ("minimize", "(a-2)^2+5*(b-1)^2", "--start", "a=-2,b=3"),
    "linear": ("fit", "line.csv", "--target", "y"),
    "curve": ("fit", "line.csv", "--formula", "y = a*x + b", "--start", "a=0,b=0"),
    "network": ("fit", "line.csv", "--target", "y", "--model", "network", "--hidden", 4),
}


@pytest.fixture(params=JOBS)
def job(request, tmp_path):
    (tmp_path / "line.csv").write_text("x,y\n0,1\n0.5,2.2\n1,2.9\n1.5,4.1\n")
    return (*JOBS[request.param], "--steps", 20)


def test_each_run_is_as_it_would_be_alone_and_the_best_sets_the_status(thalweg, job, tmp_path):
    report = thalweg.json(*job, "--rates", "50,0.01,0.05", "--plot", "rates.svg")
    wild, slow, fast = report["runs"]
    assert wild["outcome"] == "diverged"
    assert slow["loss"] == thalweg.json(*job, "--rate", 0.01)["loss"]
    assert (report["rate"], report["loss"]) == (0.05, fast["loss"])
    labels = set(ElementTree.parse(tmp_path / "rates.svg").getroot().itertext())
    assert {"rate 50", "rate 0.01", "rate 0.05"} <= labels


def test_what_concerns_one_run_is_refused(thalweg, job, tmp_path):
    assert "with --rates" in thalweg.error(*job, "--rates", "0.1,0.2", "--path", "path.csv")
    assert "positive" in thalweg.error(*job, "--rates", "0.1,-1")
    assert not (tmp_path / "path.csv").exists()


def test_the_contours_of_a_plot_carry_their_levels(thalweg):
    thalweg.json("minimize", "x^2+y^2", "--start", "x=3,y=4", "--plot", "bowl.svg")
    picture = (thalweg.folder / "bowl.svg").read_text()
    labels = np.array(
        re.findall(r'class="level" transform="translate\((\S+) (\S+)\).*?>([\d.]+)</text>', picture), float
    )
    bottom = np.array(re.search(r"M(\S+) ([\d.]+)m-6-6", picture).groups(), float)
    start = np.array(re.search(r'M(\S+) ([\d.]+)h.01" fill="none" stroke="#222222"', picture).groups(), float)
    places = (labels[:, :2] - bottom) / (start - bottom) * [3, 4]
    assert len(labels) >= 8
    assert (places**2).sum(axis=1) == pytest.approx(labels[:, 2], rel=0.03)
