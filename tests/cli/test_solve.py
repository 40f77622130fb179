import numpy as np
import pytest
import scipy.io
import scipy.sparse

BANNER = "%%MatrixMarket matrix coordinate real general\n"


def write(thalweg, a, b):
    (thalweg.folder / "a.mtx").write_bytes(a.encode())
    (thalweg.folder / "b.txt").write_bytes(b.encode())
    return "solve", "a.mtx", "b.txt"


def save(thalweg, a, b):
    scipy.io.mmwrite(thalweg.folder / "a.mtx", a)
    np.savetxt(thalweg.folder / "b.txt", b)
    return "solve", "a.mtx", "b.txt"


@pytest.mark.parametrize(
    ("form", "body", "matrix"),
    [
        ("coordinate real general", "2 2 4\n2 2 .3D1\n1 1 +1\n1 2 2\n1 1 1", [[2, 2], [0, 3]]),
        ("coordinate real general", '2 2 2\n1.0 2.000e+00 4\n2 1. "3"\n', [[0, 4], [3, 0]]),
        ("coordinate integer symmetric", "2 2 2\n1 1 1\n2 1 2\n", [[1, 2], [2, 0]]),
        ("coordinate real symmetric", "2 2 2\n1 1 1\n1 2 2\n", [[1, 2], [2, 0]]),
        ("coordinate real skew-symmetric", "2 2 1\n2 1 2\n", [[0, -2], [2, 0]]),
        ("Coordinate Pattern General", "% note\n\n 2\t2 3\n1 1\n\n2 1 \n2 2\n", [[1, 0], [1, 1]]),
        ("array real general", "2 3\n1\n2\n3\n4\n5\n7\n", [[1, 3, 5], [2, 4, 7]]),
        ("array real symmetric", "2 2\n1\n2\n3\n", [[1, 2], [2, 3]]),
        ("array real skew-symmetric", "2 2\n4\n", [[0, -4], [4, 0]]),
    ],
)
@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_reads_every_real_form(thalweg, form, body, matrix, mark, line_end):
    texts = (f"%%MatrixMarket matrix {form}\n{body}", "# note\nvalue\n3\n5\n")
    report = thalweg.json(*write(thalweg, *(mark + text.replace("\n", line_end) for text in texts)))
    assert report["solution"] == pytest.approx(np.linalg.pinv(matrix) @ [3, 5])


@pytest.mark.parametrize(
    ("a", "b", "line", "words"),
    [
        (BANNER + "2 2 2\n1 1 1\n3 1 1\n", "1\n2\n", 4, "row index '3' is out of range"),
        (BANNER + "2 2 1\n1 0 1\n", "1\n2\n", 3, "column index '0' is out of range"),
        (BANNER + "2 2 1\n1 18446744073709551617 1\n", "1\n2\n", 3, "out of range"),
        (BANNER + "2 2 1\n1.5 1 1\n", "1\n2\n", 3, "must be a whole number"),
        (BANNER + "2 2 1\n1 1 1\n", '"1"\n"2\n', 2, "not a finite number"),
        (BANNER + "2 2 2\n1 1 1\n2 2", "1\n2\n", 4, "cut off"),
        (BANNER + "2 2 3\n1 1 1\n2 2 1\n", "1\n2\n", 2, "claims 3 entries, but the file holds 2"),
        (BANNER + "2 2 1\n1 1 1\n2 2 1\n", "1\n2\n", 2, "claims 1 entry, but the file holds 2"),
        (BANNER + "2 2 5000000000\n1 1 1\n", "1\n2\n", 2, "claims 5,000,000,000 entries"),
        (BANNER + "2 2000000000 1\n1 1 1\n", "1\n2\n", 2, "empty"),
        (BANNER + "2 2 1\n1 1 1e999\n", "1\n2\n", 3, "not a finite number"),
        (BANNER + "2 2 1\n1 1 1\n\x1a\0", "1\n2\n", 4, r"found '\x1a\x00'"),
        (BANNER + "2 2 1\n1 1\xa01\n", "1\n2\n", 3, "no-break space"),
        (BANNER + "2 2 1\n1 1 --1\n", "1\n2\n", 3, "not a finite number"),
        (BANNER + "2 2 1\n1 1 -+1\n", "1\n2\n", 3, "not a finite number"),
        (BANNER + "2 2 1\n1 1 1 0\n", "1\n2\n", 3, "a row, a column and a value"),
        (BANNER + "2 2 1\n1 1 1\n", "1\n2,5\n", 2, "decimal point"),
        (BANNER + "2 2 1\n1 1 1\n", "1\n2\n3\n", None, "b has 3 values"),
        (BANNER.replace("general", "symmetric") + "2 2 2\n1 2 1\n2 1 1\n", "1\n2\n", 1, "both sides"),
        (BANNER.replace("general", "skew-symmetric") + "2 2 1\n1 1 1\n", "1\n2\n", 3, "diagonal"),
        (BANNER.replace("real", "complex") + "2 2 1\n1 1 1 0\n", "1\n2\n", 1, "complex"),
        ("1,2\n3,4\n", "1\n2\n", 1, "not a Matrix Market file"),
    ],
)
def test_names_the_fault_and_its_line(thalweg, a, b, line, words):
    report = thalweg.json(*write(thalweg, a, b), status=2)
    assert words in report["message"]
    assert report.get("line") == line


@pytest.mark.parametrize("order", [np.asarray, np.sort, lambda rows: rows**4 // 20_000**3])
def test_reads_a_file_of_many_chunks_with_rows_in_any_order(thalweg, order):
    random = np.random.default_rng(0)
    places = order(random.integers(0, 20_000, 150_000)), random.integers(0, 500, 150_000)
    a, x = (
        scipy.sparse.coo_array((random.normal(size=150_000), places), (20_000, 500)),
        random.normal(size=500),
    )
    assert thalweg.json(*save(thalweg, a, a @ x))["solution"] == pytest.approx(x, abs=1e-10)


def test_writes_the_solution_and_the_plot_and_starts_from_it(thalweg, examples):
    words = "solve", examples / "levelling.mtx", examples / "levelling_rises.txt"
    report = thalweg.json(*words, "--out", "x.mtx", "--plot", "run.svg", "--check", "--method", "lsmr")
    x = np.linalg.lstsq(scipy.io.mmread(words[1]).toarray(), np.loadtxt(words[2]), rcond=None)[0]
    assert scipy.io.mmread(thalweg.folder / "x.mtx").ravel() == pytest.approx(x)
    assert "solution" not in report
    assert report["closed_form"]["difference"] < 1e-12
    assert report["condition_number"] == pytest.approx((5 / 3) ** 0.5, rel=0.03)
    assert "Residual by step" in (thalweg.folder / "run.svg").read_text()
    assert thalweg.json(*words, "--start", "x.mtx")["start_loss"] == pytest.approx(report["loss"])


def test_a_start_of_the_wrong_length_is_named(thalweg):
    words = write(thalweg, BANNER + "2 3 1\n1 1 1\n", "1\n2\n")
    (thalweg.folder / "x.txt").write_text("1\n")
    report = thalweg.json(*words, "--start", "x.txt", status=2)
    assert report["file"] == "x.txt"
    assert "the start has 1 value, but A has 3 columns" in report["message"]


# The curvature is 2 · 5 / 8 at most, so the limit is 1.6.
def test_a_rate_past_the_limit_diverges(thalweg, examples):
    report = thalweg.json(
        "solve", examples / "levelling.mtx", examples / "levelling_rises.txt", "--rate", 2, status=1
    )
    assert report["outcome"] == "diverged"
    assert report["diagnosis"]["rate_limit"] == pytest.approx(1.6)


def hard_system(seed):
    """Tall or wide, of any rank, ill-conditioned, in mixed units, with or without a residual."""
    random = np.random.default_rng(seed)
    rows, columns = random.choice([8, 20, 45], 2)
    rank = min(rows, columns) - random.choice([0, 0, 1, 4])
    left, right = (np.linalg.qr(random.normal(size=(size, rank)))[0] for size in (rows, columns))
    smallest = random.choice([1, 3, 6])
    values = np.logspace(0, -smallest, rank) if seed % 2 else np.r_[np.ones(rank - 1), 10.0**-smallest]
    a = (left * values) @ right.T * 10 ** (random.choice([0, 1, 2]) * random.uniform(-1, 1, columns))
    b = a @ random.normal(size=columns) + random.choice([0, 1e-3]) * random.normal(size=rows)
    u, s, vt = np.linalg.svd(a, full_matrices=False)
    return a, b, vt[:rank].T @ (u[:, :rank].T @ b / s[:rank]), s[0] / s[rank - 1]


@pytest.mark.parametrize("options", [(), ("--no-factor",), ("--method", "lsmr")])
def test_converged_means_right_and_fair_systems_converge(thalweg, options):
    for seed in range(40):
        a, b, x, condition = hard_system(seed)
        done = thalweg.run(*save(thalweg, scipy.sparse.coo_array(a), b), *options, "--out", "-")
        error = np.linalg.norm(np.loadtxt(done.stdout.splitlines()[2:]) - x) / np.linalg.norm(x)
        assert error < 1e-5 if done.returncode == 0 else condition > 1e5, (seed, done.stderr)
