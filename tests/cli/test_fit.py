import math
import random
import shlex

import pytest
from pytest import approx

# Slope 2, intercept 1, and residuals of ±1 that are orthogonal to both.
LINE = "x,y\n0,2\n1,2\n2,4\n3,8\n"
# The odds of yes are 1:3 in town a, and 2:1 in town b.
TOWNS = "town,sold\nb,yes\na,yes\na,no\na,no\na,no\nb,yes\nb,no\n"


@pytest.fixture
def fit(thalweg):
    return lambda table, *words, status=0: thalweg.json("fit", "-", *words, stdin=table, status=status)


@pytest.fixture
def refusal(thalweg):
    return lambda table, *words: thalweg.error("fit", "-", *words, stdin=table)


def test_line_has_the_textbook_estimates(fit):
    report = fit(LINE, "--target", "Y", "--check")
    assert (report["outcome"], report["model"]) == ("converged", "linear")
    assert report["parameters"] == approx({"x": 2, "intercept": 1})
    assert report["closed_form"]["parameters"] == approx({"x": 2, "intercept": 1})
    assert report["standard_errors"] == approx({"x": math.sqrt(0.4), "intercept": math.sqrt(1.4)})
    assert report["metrics"]["r2"] == approx(5 / 6)


def test_levels_and_classes_go_by_sorted_order(fit):
    assert fit(TOWNS, "--target", "sold")["parameters"] == approx(
        {"town=b": math.log(6), "intercept": -math.log(3)}
    )
    report = fit("k,y\n10,5\n9,1\n10.0,7\n9,3\n", "--target", "y", "--categorical", "k")
    assert report["parameters"] == approx({"k=10": 4, "intercept": 2})


def test_many_classes_are_keyed_by_class_first(fit):
    table = "x,y\n" + "0,1\n0,2\n0,3\n1,1\n1,2\n1,2\n1,3\n1,3\n1,3\n"
    assert "--categorical" in fit(table, "--target", "y")["notes"][0]
    parameters = fit(table, "--target", "y", "--categorical", "y")["parameters"]
    assert [parameters[name]["x"] for name in "123"] == approx([0, math.log(2), math.log(3)])


def test_useless_columns_go_before_rows_with_gaps(fit):
    table = "name,x,rare,site,y\nA,0,,s,2\nB,1,,s,2\nC,2,7,s,4\nD,3,,s,8\nE,NA,,s,9\n"
    report = fit(table, "--target", "y")
    assert report["columns_left_out"] == ["name", "rare", "site"]
    assert (report["rows_used"], report["rows_dropped"]) == (4, 1)
    assert "1 in 'x'" in report["notes"][0]
    assert report["parameters"] == approx({"x": 2, "intercept": 1})


@pytest.mark.parametrize("order", ["a,y,b", "y,a,b", "b,a,y"])
@pytest.mark.parametrize("features", [[], ["--features", "b,a"]])
def test_the_place_of_a_column_does_not_matter(fit, order, features):
    rows = [{"a": i, "b": i * i % 7, "y": 3 * i - 2 * (i * i % 7) + 5 if i != 4 else ""} for i in range(99)]
    table = order + "\n" + "".join(",".join(str(row[c]) for c in order.split(",")) + "\n" for row in rows)
    assert fit(table, "--target", "y", *features)["parameters"] == approx({"a": 3, "b": -2, "intercept": 5})


def test_weights_count_like_repeated_rows(fit):
    table = "town,sold,n\na,yes,1\na,no,3\nb,yes,2\nb,no,1\n"
    assert fit(table, "--target", "sold", "--weights", "n")["parameters"] == approx(
        fit(TOWNS, "--target", "sold")["parameters"]
    )


def test_many_levels_give_the_means_of_their_groups(fit):
    table = "g,y\n" + "".join(f"g{i % 600:03},{i % 600 + (-1) ** (i // 600)}\n" for i in range(2400))
    parameters = fit(table, "--target", "y")["parameters"]
    assert [parameters[f"g=g{i:03}"] for i in range(1, 600)] == approx(range(1, 600))


def test_row_numbers_from_r_and_pandas_are_left_out(fit):
    report = fit(",x,y\n0,0,2\n1,1,2\n5,2,4\n6,3,8\n", "--target", "y")
    assert report["columns_left_out"] == ["1"]
    assert report["parameters"] == approx({"x": 2, "intercept": 1})
    assert fit(LINE.removeprefix("x,y\n"), "--target", "2")["parameters"] == approx({"1": 2, "intercept": 1})


def test_a_column_may_be_called_intercept(fit):
    parameters = fit(LINE.replace("x", "intercept"), "--target", "y")["parameters"]
    assert parameters == approx({"intercept (column)": 2, "intercept": 1})


def test_separation_gives_a_command_that_fits_and_saves_nothing(thalweg, tmp_path):
    (tmp_path / "it's here.csv").write_text(TOWNS + "c,no\nc,no\n")
    report = thalweg.json("fit", "it's here.csv", "--target", "sold", "--save", "model.json", status=1)
    assert report["outcome"] == "separable"
    assert report["separation"]["columns"] == {"town=c": 2}
    assert not (tmp_path / "model.json").exists()
    command = shlex.split(report["message"].split("This command fits: ")[1])
    assert thalweg.json(*command[1:])["outcome"] == "converged"
    assert (tmp_path / "model.json").exists()


def test_validation_holds_out_a_seeded_share(fit):
    noise = random.Random(1)
    table = "x,y\n" + "".join(f"{i},{2 * i + noise.gauss(0, 1)}\n" for i in range(200))
    first, again, other = (fit(table, "--target", "y", "--validation", 0.25, "--seed", s) for s in (1, 1, 2))
    assert (first["rows_used"], first["rows_held_out"]) == (150, 50)
    assert first["validation_metrics"]["r2"] > 0.99
    assert first["parameters"] == again["parameters"] != other["parameters"]


def test_a_class_that_only_validation_has_is_named(refusal, tmp_path):
    (tmp_path / "later.csv").write_text("sold,town\nno,a\nyes.,b\n")
    message = refusal(TOWNS, "--target", "sold", "--validation", "later.csv")
    assert "later.csv, line 3" in message and "'yes.'" in message


def test_fixed_steps_go_from_the_given_start(thalweg, fit, tmp_path):
    words = [
        "--target",
        "y",
        "--rate",
        0.1,
        "--steps",
        1,
        "--start",
        "x=1",
        "--path",
        "path.csv",
        "--plot",
        "map.svg",
    ]
    # At (1, 0) the residuals are 2, 1, 2 and 5, so the gradient is -(10, 5).
    assert fit(LINE, *words)["parameters"] == approx({"x": 2, "intercept": 0.5})
    assert (tmp_path / "path.csv").read_text().splitlines()[:2] == ["step,loss,x,intercept", "0,8.5,1,0"]
    assert "intercept" in (tmp_path / "map.svg").read_text()


@pytest.mark.parametrize(
    ("table", "words", "cause"),
    [
        (LINE, "", "--target"),
        (LINE, "--target y --features x,y", "--features and --target"),
        (LINE, "--target y --drop x", "no column to fit"),
        (LINE, "--target y --start z=1", "not a parameter"),
        (LINE, "--target y --validation 0.01", "none to validate"),
        ("x,y\n1,1e200\n2,3e200\n3,4e200\n", "--target y", "too large to square"),
        (LINE + LINE, "--target y", "repeats the header"),
        ("x,y\n1,a\nx,y\n2,b\n", "--target y", "line 3: This row repeats the header"),
        (LINE, "--target y --validation 0", "holds out no rows"),
        (LINE, "--target y --validation 20%", "such as 0.2"),
        (TOWNS, "--target sold --check", "closed form"),
        (TOWNS, "--target sold --model poisson", "holds text"),
        ("x,y\n", "--target y", "no rows"),
        ("x,y\n1,a\n2,a\n", "--target y", "no classes to tell apart"),
        ("x,y\n1,0.5\n2,1.5\n3,2.5\n", "--target y --model logistic", "looks like a quantity"),
        ("x,y\n1,1\n2,-1\n3,2\n", "--target y --model poisson", "line 3"),
        ("x,w,y\n1,1,1\n2,-1,3\n3,1,2\n", "--target y --weights w", "line 3, column 2"),
        ("a,b,y\n1,,1\n,2,2\n3,3,4\n", "--target y", "Over half of the rows"),
    ],
)
def test_refusals_name_the_cause(refusal, table, words, cause):
    assert cause in refusal(table, *words.split())


def test_the_report_for_people(thalweg, examples):
    text = thalweg.run("fit", examples / "flats.csv", "--target", "rent").stdout
    for words in (
        "Linear model of 'rent'",
        "Left out column 'address'",
        "district=Harbour",
        "std. error",
        "R²",
    ):
        assert words in text


def test_the_report_leaves_out_the_class_that_others_are_measured_against(thalweg):
    table = "x,y\n" + "".join(f"{i % 7},{'abc'[i % 3]}\n" for i in range(30))
    plain, penalised = (
        thalweg.run("fit", "-", "--target", "y", "--l2", l2, stdin=table).stdout for l2 in (0, 1)
    )
    assert "Classes are measured against 'a'" in plain
    assert "a: x" not in plain
    assert "b: x" in plain
    assert "a: x" in penalised


def test_codes_that_are_equal_only_as_numbers_stay_apart(thalweg, fit):
    effects = {"3.1": 0, "3.10": 10, "3.9": 5, "1E3": 2, "10E2": 3, "4": 7, "4.0": 7}
    table = "code,y\n" + 2 * "".join(f"{code},{effect}\n" for code, effect in effects.items())
    report = fit(table, "--target", "y", "--categorical", "code", "--save", "codes.json")
    assert len(report["parameters"]) == 6
    answers = thalweg.json("predict", "codes.json", "-", stdin="code\n" + "\n".join(effects))["prediction"]
    assert answers == pytest.approx(list(effects.values()), abs=1e-9)


def test_the_report_says_how_percentages_are_read(fit):
    report = fit("x,y\n10%,1\n20%,2.5\n30%,4\n", "--target", "y")
    assert report["parameters"]["x"] == pytest.approx(15)
    assert "'x' holds percentages, read as shares" in report["notes"][0]


def test_a_header_of_only_a_comment_sign_is_one_name(thalweg):
    message = thalweg.error("fit", "-", "--separator", "space", "--target", "y", stdin="#\n1\n2\n")
    assert message.endswith("There is no column 'y'. The columns are #.")


def words_table(header, again, rows=300):
    """A table of text alone, with a line `again` past the rows that show its layout."""
    body = [f"{'AB'[i % 2]}{'x' * (i % 3)},{'AB'[i % 5 < 2]}" for i in range(rows)]
    return "\n".join([header, *body, again, *body]) + "\n"


@pytest.mark.parametrize("again", ["colour,sold", "Colour,SOLD", '"colour", sold', '\ufeff"colour",sold'])
def test_a_header_that_comes_again_among_texts_is_refused(thalweg, again):
    message = thalweg.error("fit", "-", "--target", "sold", stdin=words_table("colour,sold", again))
    assert "line 302: This row repeats the header" in message


def test_a_header_that_comes_again_is_refused_beside_row_numbers_and_twin_names(thalweg):
    rows = [f"{i + 1},{'pq'[i % 2]},{'rs'[i % 3 > 0]},{'tu'[i % 5 < 2]}" for i in range(300)]
    table = "\n".join([",a,a,y", *rows] * 2)
    assert "line 302" in thalweg.error("fit", "-", "--target", "y", "--drop", "1", stdin=table)


def test_a_row_like_the_header_is_data_where_the_names_are_levels_too(thalweg):
    report = thalweg.json("fit", "-", "--target", "B", "--header", stdin=words_table("A,B", "A,B"))
    assert report["rows_used"] == 601


@pytest.mark.parametrize("again", ['\ufeff"colour",sold', "sold,colour"])
def test_a_header_that_comes_again_early_is_named_as_the_cause(thalweg, again):
    message = thalweg.error("fit", "-", "--target", "sold", stdin=words_table("colour,sold", again, rows=20))
    assert "line 22: This row repeats the header" in message


def test_rows_like_the_header_are_data_where_one_level_implies_another(thalweg):
    table = "Male,Smoker\n" + "male,smoker\nmale,no\nfemale,no\n" * 20
    assert thalweg.json("fit", "-", "--target", "Smoker", "--l2", 0.1, stdin=table)["rows_used"] == 60
