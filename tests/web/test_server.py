"""The command, the server's guards and its answers, without a browser."""

import http.client
import json
import math
from urllib.parse import urlsplit

import pytest

BOWL = {"formula": "(x-2)^2 + 5*(y-1)^2", "start": {"x": -2, "y": 3}}


def send(address, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.request(method, path, body, {"Content-Type": "application/json"} | headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def ask(address, topic, request, status=200):
    answer = send(address, "POST", f"/{topic}", json.dumps(request).encode())
    assert answer[0] == status, answer
    return json.loads(answer[1])


def test_it_answers_only_its_own_page(serve):
    address = serve()
    assert address.startswith("http://127.0.0.1:")
    request = json.dumps(BOWL).encode()
    assert send(address, "POST", "/survey", request, Origin=address.rstrip("/"))[0] == 200
    assert send(address, "GET", "/", Host="localhost.example")[0] == 403
    for origin in ["http://example.invalid", "null", "http://127.0.0.1:1"]:
        assert send(address, "POST", "/survey", request, Origin=origin)[0] == 403
    assert send(address, "POST", "/survey", request, **{"Content-Type": "text/plain"})[0] == 415


def test_a_request_cannot_name_a_file(serve, thalweg):
    (thalweg.folder / "table.csv").write_text("x,y\n1,2\n")
    address = serve()
    assert send(address, "GET", "/table.csv")[0] == 404
    assert ask(address, "survey", {"formula": "./table.csv"}, 400)["position"] == 1


def test_size_and_work_are_capped(serve):
    address = serve()
    assert send(address, "POST", "/survey", b" " * 200_000)[0] == 413
    assert send(address, "POST", "/survey", b"{}", **{"Content-Encoding": "gzip"})[0] == 415
    assert send(address, "POST", "/survey", b"[" * 60_000 + b"]" * 60_000)[0] == 400
    assert "5,000 steps" in ask(address, "trail", BOWL | {"run": {}, "steps": 10**12}, 400)["error"]
    assert "20,000 bytes" in ask(address, "survey", {"formula": "x+" * 20_000 + "x"}, 400)["error"]
    many = "+".join(f"x{i}^2" for i in range(301))
    assert "300 parameters" in ask(address, "survey", {"formula": many}, 400)["error"]
    assert "wrong form" in ask(address, "survey", {"formula": 3}, 400)["error"]


def test_a_port_in_use_is_refused(serve, thalweg):
    port = urlsplit(serve()).port
    assert f"port {port}" in thalweg.error("explore", "--no-browser", "--port", port)


def test_the_factors_are_those_of_the_closed_form(serve):
    dial = ask(serve(), "dial", BOWL | {"run": {"method": "gd"}})
    assert (dial["step"], dial["most"]) == (0.01, 0.3)
    assert [factor["name"] for factor in dial["factors"]] == ["x", "y"]
    for factor, curvature in zip(dial["factors"], [2, 10], strict=True):
        assert factor["sizes"] == pytest.approx([abs(1 - r * curvature) for r in dial["rates"]], abs=1e-6)
    assert min(dial["worst"]) == pytest.approx(2 / 3)


def test_each_valley_has_a_cross_and_the_start_decides(serve):
    address = serve()
    wells = {"formula": "(x^2-1)^2 + y^2"}
    minima = ask(address, "ground", wells | {"view": [-2, 2, -1, 1]})["minima"]
    assert sorted(round(x, 6) for x, _ in minima) == [-1, 1]
    for x in (-0.1, 0.1):
        trail = ask(address, "trail", wells | {"start": {"x": x}, "run": {"rate": 0.05}})
        assert trail["bottom"] == pytest.approx([math.copysign(1, x), 0], abs=1e-6)


def test_a_kink_can_be_the_bottom(serve):
    assert ask(serve(), "survey", {"formula": "abs(x-1) + abs(y)"})["minimum"] == pytest.approx(
        [1, 0], abs=1e-6
    )


@pytest.mark.parametrize(
    ("spot", "rate", "manner", "verdict"),
    [
        (BOWL, 0.02, "crawls", "crawling"),
        (BOWL, 0.06, "glides", "gliding"),
        (BOWL, 0.15, "zig-zags", "zig-zags"),
        ({"formula": "x^4 + y^4"}, 0.08, "bounces", "bounces"),
    ],
)
def test_the_card_and_the_verdict_agree(serve, spot, rate, manner, verdict):
    trail = ask(serve(), "trail", spot | {"run": {"rate": rate}})
    assert trail["manner"] == manner
    assert verdict in trail["message"]


@pytest.mark.parametrize(
    "formula", ["x", "x + y", "-x^2 - y^2", "abs(x) + abs(y)", "log(-x) + y", "exp(-x)", "0*x*y", "1e200*x^4"]
)
def test_a_loss_that_is_no_bowl_still_gets_a_map(serve, formula):
    address = serve()
    survey = ask(address, "survey", {"formula": formula})
    left, right, bottom, top = survey["view"]
    assert left < survey["start"][0] < right and bottom < top
    ground = ask(address, "ground", {"formula": formula, "view": survey["view"]})
    assert ground["contours"] or ground["curve"]
    assert ask(address, "dial", {"formula": formula, "run": {}})["step"] > 0
    assert ask(address, "trail", {"formula": formula, "run": survey["runs"][0]})["message"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["x^2", "--start", "z=1"], "'z'"),
        (["5(x-1)"], "5*(x-1)"),
        (["--preset", "pit"], "stretched-bowl"),
        (["x^2", "--preset", "bowl"], "not both"),
        (["--method", "lbfgs", "--rates", "0.1"], "takes a rate"),
        (["--rates", "-1"], "rate"),
        (["--rates", "1,2,3,4,5,6,7"], "at most 6"),
        (["--method", "gd,momentum,adam", "--steps", "5000"], "each may have up to"),
        (["--target", "y"], "TABLE"),
        (["--port", "8000"], "--port"),
        (["sales.csv"], "No such file"),
        (["x^2", "--l2", "3"], "--l2 applies to a table"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(thalweg, words, cause):
    assert cause in thalweg.error("explore", *words, "--export", "page.html")
    assert not list(thalweg.folder.iterdir())
