import doctest
import importlib
import pkgutil
import resource
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import thalweg

MODULES = [f"thalweg.{found.name}" for found in pkgutil.iter_modules(thalweg.__path__) if not found.ispkg]


@pytest.mark.parametrize("name", ["thalweg", *MODULES])
def test_the_examples_in_the_docstrings(name):
    assert doctest.testmod(importlib.import_module(name)).failed == 0


def test_the_examples_in_the_manual():
    page = Path(__file__).resolve().parents[2] / "docs/python.md"
    text = page.read_text().replace("```\n", "\n")
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    )
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_a_result_prints_its_verdict_and_at_most_twenty_parameters():
    lines = repr(thalweg.minimize(lambda x: (x @ x, 2 * x), np.ones(1000), jac=True)).splitlines()
    assert lines[0].startswith("Converged")
    assert lines[-2].strip() == "and 980 more"


def test_a_result_draws_its_map_and_keeps_names_as_text(tmp_path):
    result = thalweg.minimize(lambda x: x @ x, {"<b>": 1, "a&b": 2})
    result.plot(tmp_path / "run.svg")
    assert {"<b>", "a&b", "step"} <= set(ElementTree.parse(tmp_path / "run.svg").getroot().itertext())
    assert "<b>" not in result._repr_html_()
    assert "<img" in result._repr_html_()


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    result, file = thalweg.minimize("x^2", {"x": 1}), tmp_path / "run.svg"
    file.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            result.plot(file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]
    with pytest.raises(FileNotFoundError, match="absent"):
        thalweg.explore("x^2", steps=1).save(tmp_path / "absent/map.html")
