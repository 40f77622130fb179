"""The limits of docs/limits.md, and running short of memory, under `ulimit -v`."""

import json
import struct
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
WALL = (EXAMPLES / "wall.toml").read_text()
CURVE = (ROOT / "tests/cli/saved/curve.json").read_text()
BANNER = "%%MatrixMarket matrix coordinate real general\n"
NO_MEMORY = "There is not enough memory for this input."

NETWORK = ["fit", EXAMPLES / "spirals.csv", "--target", "arm", "--model", "network", "--steps", 1, "--hidden"]
FIT = ["fit", "in", "--target", "y"]
PREDICT = ["predict", "in", EXAMPLES / "line.csv"]
SOLVE = ["solve", "in", "in"]
PDE = ["pde", "in"]
ECHO = ["cancel-echo", "--far", "in", "--mic", "in", "--out", "out.wav"]
EXPLORE = ["explore", "--export", "out.html"]


def run_within(thalweg, megabytes, words, content=""):
    """The exit status and the report. The limit on processor time ends a run that would never finish."""
    (thalweg.folder / "in").write_bytes(content.encode() if isinstance(content, str) else content)
    limits = f'ulimit -v {1024 * megabytes}; ulimit -t 60; exec "$@"'
    command = ["sh", "-c", limits, "sh", thalweg.program, *map(str, words), "--json"]
    done = subprocess.run(command, cwd=thalweg.folder, capture_output=True, text=True)
    assert done.returncode in (0, 2), done.stderr
    return done.returncode, json.loads(done.stdout)


def wav(rate=16000, channels=1):
    sound = bytes(200 * channels)
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate, 2 * rate * channels, 2 * channels, 16)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(sound)) + sound
    return b"RIFF" + struct.pack("<I", len(body)) + body


def squares(count):
    return "+".join(f"a{i}^2" for i in range(count))


def start(count):
    return ["--start", ",".join(f"a{i}=1" for i in range(count))]


def with_levels(count, column):
    return f"{column}\n" + "".join(f"L{i % count},{i % 97}\n" for i in range(3 * count))


# The words, a function that makes the file `in`, and a part of the message.
PAST_A_LIMIT = {
    "formula length": (PREDICT, lambda: CURVE.replace("x^b", "x+" * 500_000 + "b"), "1,000,000 bytes"),
    "formula depth": (["minimize", "(" * 50_000 + "a0", *start(1)], str, "256 levels"),
    "bfgs": (["minimize", squares(10_001), *start(10_001), "--method", "bfgs"], str, "10,000"),
    "curve": (["fit", EXAMPLES / "line.csv", "--formula", "y=" + squares(3001), *start(3001)], str, "3,000"),
    "columns": (FIT, lambda: "1," * 15_000_000 + "1\n", "1,000,000 columns"),
    "cell": (FIT, lambda: 'x,y\n1,"' + "a" * 70_000_000, "line 2: A row is longer than the limit of 64 MiB"),
    "hashed index": (["fit", "in"], lambda: "1 3000000000:1\n0 1:1\n", "2147483647"),
    "classes": (FIT, lambda: with_levels(1001, "y,x"), "over 1000"),
    "dense levels": ([*FIT, "--model", "network"], lambda: with_levels(20_000, "x,y"), "8 GB"),
    "libsvm index": (["fit", "in"], lambda: "1 1:1 2:1\n0 2147483648:1\n", "2147483647"),
    "network size": ([*NETWORK, "40000,40000"], str, "50,000,000 parameters"),
    "network depth": ([*NETWORK, ",".join("2" * 1001)], str, "1,000 layers"),
    "model depth": (PREDICT, lambda: '{"a":' + "[" * 30_000_000, "32 levels"),
    "matrix side": (SOLVE, lambda: BANNER + "3000000000 1 1\n1 1 1\n", "2147483647"),
    "empty rows": (SOLVE, lambda: BANNER + "2000000000 1 1\n1 1 1\n", "10,000,000 rows"),
    "claimed entries": (SOLVE, lambda: BANNER + "1 1 9000000000\n1 1 1\n", "9,000,000,000 entries"),
    "matrix line": (SOLVE, lambda: BANNER + "1 1 1\n1 1 " + "0" * 2_000_000, "65,536 bytes"),
    "problem size": (PDE, lambda: WALL + "#" * 100_000, "100,000 bytes"),
    "problem depth": (PDE, lambda: "a = " + "[" * 50_000, "256"),
    "dotted key": (PDE, lambda: "a." * 45_000 + "a = 1", "2,000 parts"),
    "dotted section": (PDE, lambda: "[" + "'' . " * 19_000 + "a]", "2,000 parts"),
    "order": (PDE, lambda: WALL.replace("T_xx", "T_xxxx"), "the limit is 3"),
    "sample rate": (ECHO, lambda: wav(rate=1_000_000_000), "48000 Hz"),
    "channels": (ECHO, lambda: wav(channels=1000), "64 microphone channels"),
    "tail": ([*ECHO, "--tail-ms", "1e12"], wav, "2000 ms"),
    "explorer formula": ([*EXPLORE, "x+" * 10_000 + "x"], str, "20,000 bytes"),
    "explorer parameters": ([*EXPLORE, squares(301)], str, "300 parameters"),
    "explorer steps": ([*EXPLORE, "--steps", 10**9], str, "5,000 steps"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_by_name(thalweg, case):
    words, content, message = PAST_A_LIMIT[case]
    status, report = run_within(thalweg, 500, words, content())
    assert status == 2
    assert message in report["message"]
    (thalweg.folder / "in").unlink()


TOO_LARGE = {
    "bfgs": (["minimize", squares(9000), *start(9000), "--method", "bfgs"], str),
    "table": (FIT, lambda: "x,y\n" + "1,2\n" * 5_000_000),
    "network": ([*NETWORK, "7000,7000"], str),
    "model": (PREDICT, lambda: '{"a":[' + "0," * 8_000_000 + "0]}"),
    "matrix": (SOLVE, lambda: BANNER + "10000000 1 1\n1 1 1\n"),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_legal_input_that_outgrows_the_memory_is_an_error(thalweg, case):
    words, content = TOO_LARGE[case]
    assert run_within(thalweg, 100, words, content())[1]["message"] == NO_MEMORY


def test_a_table_of_100_000_columns_fits_in_a_small_memory(thalweg):
    names = ",".join(f"c{k}" for k in range(100_000))
    table = f"y,{names}\n" + "".join(f"{2 * i + 1}" + f",{i}" * 100_000 + "\n" for i in range(20))
    report = run_within(thalweg, 200, [*FIT, "--features", "c7"], table)[1]
    assert report["parameters"] == pytest.approx({"intercept": 1, "c7": 2})


SMALL_JOBS = [
    (["minimize", squares(2), *start(2)], ""),
    (["fit", EXAMPLES / "flats.csv", "--target", "rent"], ""),
    ([*NETWORK, "64"], ""),
    ([*PREDICT, "--out", "out.csv"], CURVE),
    (["solve", EXAMPLES / "levelling.mtx", EXAMPLES / "levelling_rises.txt"], ""),
    ([*PDE, "--steps", 2], WALL),
    (ECHO, wav()),
    (EXPLORE, ""),
]


@pytest.mark.parametrize(("words", "content"), SMALL_JOBS, ids=[words[0] for words, _ in SMALL_JOBS])
def test_a_small_job_needs_little_memory(thalweg, words, content):
    assert run_within(thalweg, 97, words, content)[0] == 0


def test_threads_that_cannot_start_change_no_result(thalweg):
    words = [*NETWORK, "256,256", "--batch", 256]
    loss = thalweg.json(*words)["loss"]
    for megabytes in range(32, 62, 4):
        status, report = run_within(thalweg, megabytes, words)
        assert report["loss"] == loss if status == 0 else report["message"] == NO_MEMORY
    assert status == 0


@pytest.mark.parametrize("words", ["fit - --target y", "solve - in"])
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("cat /dev/zero", "line 1: This is not UTF-8"),
        ("seq inf | gzip -1", "line 1: This is not UTF-8"),
        (r"printf 'x,y\r\n1,2\r\n'; tr '\0' 1 </dev/zero", "line 3: A row is longer than"),
    ],
)
def test_an_endless_stream_of_bad_input_does_not_fill_the_disk(thalweg, words, source, message):
    line = f'ulimit -f 100000; ({source}) | "$0" {words}'
    done = subprocess.run(["bash", "-c", line, thalweg.program], capture_output=True, text=True)
    assert message in done.stderr


def test_a_cell_of_many_megabytes_is_read(thalweg):
    table = 'note,x,y\na,1,3\n"' + "b" * 5_000_000 + '",2,5\nc,4,9\n'
    _, report = run_within(thalweg, 500, [*FIT, "--drop", "note"], table)
    assert report["parameters"] == pytest.approx({"intercept": 1, "x": 2})


def test_a_message_does_not_repeat_a_huge_name(thalweg):
    _, report = run_within(thalweg, 500, FIT, "a" * 100_000 + ",b\n1,2\n3,4\n")
    assert report["message"].startswith("in: There is no column 'y'. The columns are 'aaa")
    assert len(report["message"]) < 200


def test_decimal_points_and_brackets_in_texts_are_not_nesting(thalweg):
    series = "+".join(f"0.{i}*x" for i in range(3000))
    problem = WALL.replace("T = 273", f"T = 273 + 0*({series})")
    assert run_within(thalweg, 500, [*PDE, "--steps", 1], problem)[0] == 0
    model = CURVE.replace('"target": "y"', '"target": "\\"' + "[" * 100 + '"')
    assert run_within(thalweg, 500, [*PREDICT, "--out", "out.csv"], model)[0] == 0


def test_text_after_a_model_is_refused(thalweg):
    assert "more text follows" in run_within(thalweg, 500, PREDICT, CURVE + CURVE)[1]["message"]


def test_a_long_run_of_accents_takes_no_time(thalweg):
    rows = "a" + "\u0301\u0316" * 1_000_000 + ",1\nb,2\n"
    assert run_within(thalweg, 500, [*FIT, "--model", "linear"], "name,y\n" + 2 * rows)[1]["rows_used"] == 4


def test_sound_that_a_wav_file_cannot_hold_is_refused(thalweg):
    with open(thalweg.folder / "long.au", "wb") as sound:
        sound.write(b".snd" + struct.pack(">5I", 24, 2**32 - 1, 3, 48000, 1))
        sound.truncate(5_000_000_000)
    words = ["cancel-echo", "--far", "in", "--mic", "long.au", "--out", "out.wav"]
    assert "over 4 GB" in run_within(thalweg, 500, words, wav())[1]["message"]
    (thalweg.folder / "long.au").unlink()


@pytest.mark.parametrize("number", ["1.7e308", "4294967297", "-1", "1.5"])
def test_a_model_is_refused_if_a_whole_number_would_be_cut_to_fit(thalweg, number):
    model = CURVE.replace('"version": 1', f'"version": {number}')
    assert "version" in run_within(thalweg, 500, PREDICT, model)[1]["message"]
    model = CURVE.replace('"sparse_indices": []', f'"sparse_indices": [{number}]')
    assert "indices must be whole numbers" in run_within(thalweg, 500, PREDICT, model)[1]["message"]


def test_a_whole_number_in_a_model_may_have_a_point(thalweg):
    model = CURVE.replace('"version": 1', '"version": 1.0')
    assert run_within(thalweg, 500, [*PREDICT, "--out", "out.csv"], model)[0] == 0
