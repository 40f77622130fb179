"""The explorer in a real browser."""

import re
from xml.etree import ElementTree

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
MARKUP = "</script><img src=x onerror=alert(1)>"


def expect_losses(page, losses):
    for step, loss in enumerate(losses):
        expect(page.locator(f"#step-table tr[data-step='{step}'] td").first).to_have_text(loss)


def centre_of(locator):
    # A redraw may replace the element between finding and measuring it.
    box = next(box for box in (locator.bounding_box() for _ in range(50)) if box is not None)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def check_slider_on_the_bowl(page):
    slider = page.get_by_label("Learning rate")
    expect(page.locator("#dial-marks span")).to_have_text(["best 0.167", "limit 0.2"])
    box = slider.bounding_box()
    middle = box["y"] + box["height"] / 2
    # The slider runs from 0.01 to 0.3.
    drag(page, (box["x"] + 20, middle), (box["x"] + box["width"] * 14 / 29, middle))
    expect(slider).to_have_value("0.15")
    expect_losses(page, ["36", "12.84", "5.0916", "2.1949"])
    chosen = page.locator("#runs [aria-pressed=true]")
    slider.fill("0.2")
    expect(chosen).to_contain_text("bounces")
    slider.press("ArrowRight")
    expect(chosen).to_contain_text("rate 0.21diverges")
    expect(page.locator("#diagnosis")).to_contain_text("limit 0.2")


def test_the_bowl_asks_for_a_guess_and_then_answers(serve, visit):
    page = visit(serve())
    expect(page.locator("h1")).to_have_text("Which will reach the bottom first?")
    # The gradient is (-8, 20), and the bottom lies (4, -2) away.
    expect(page.locator("#miss")).to_have_text("42° off")
    axes = page.locator("#map > g").text_content()
    page.get_by_role("button", name="rate 0.08").click()
    expect(page.locator("h1")).to_have_text("No: rate 0.17 gets there first, at step 12.")
    expect(page.locator("#runs small")).to_have_text(
        ["crawls, 1.2 to go", "glides, arrives at step 26", "zig-zags, arrives at step 12", "diverges"]
    )
    assert page.locator("#map > g").text_content() == axes
    # With e = 4 * 0.84^k to go, the gradient is 2e and the last change of the loss is e²(1/0.84² - 1).
    expect(page.locator("#rules tbody td:nth-child(3)")).to_have_text(["26", "19", "26", "30"])
    check_slider_on_the_bowl(page)


def test_playing_stepping_and_scrubbing(serve, visit):
    page = visit(serve(), reduced_motion="no-preference")
    page.get_by_label("One step forward").click()
    expect(page.locator("#step")).to_have_text("1")
    page.get_by_label("Step", exact=True).fill("28")
    expect(page.locator("#step-table [aria-current] th")).to_have_text("28")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#play")).to_have_text("Replay")
    expect(page.locator("#step")).to_have_text("30")


def test_typing_a_formula(serve, visit):
    page = visit(serve())
    formula = page.get_by_label("loss =")
    formula.fill("θ^2 + sine(y)")
    expect(page.locator("#formula-marks mark")).to_have_text("sine")
    expect(page.get_by_role("alert")).to_contain_text("sin")
    formula.fill("50*(t-1)^2")
    expect(page.locator("#dial-marks span")).to_have_text(["best 0.01", "limit 0.02"])
    expect(page.locator(".hillside")).to_have_count(1)
    expect(page.get_by_role("alert")).to_be_hidden()
    formula.fill("a^2 + 2*b^2 + 3*c^2 + a*c")
    page.get_by_label("across").select_option("c")
    expect(page.locator("#map .axis-label")).to_have_text(["c", "b"])
    page.get_by_label("across").select_option("the gentlest direction")
    expect(page.locator("#map .axis-label")).to_have_text(["gentlest direction", "stiffest direction"])


def test_rates_that_were_never_touched_follow_the_formula(serve, visit):
    page = visit(serve())
    page.get_by_label("loss =").fill("x^2 + 10*y^2")
    expect(page.locator("#runs b").last).to_have_text(re.compile(r"rate 0\.1\d*$"))
    expect(page.locator("#runs small").nth(2)).to_contain_text("arrives")


def test_moving_the_start_and_sharing_the_address(serve, visit):
    page = visit(serve())
    start, bottom = centre_of(page.locator(".start .ring")), centre_of(page.locator(".cross"))
    drag(page, start, ((start[0] + bottom[0]) / 2, bottom[1]))
    page.wait_for_url(re.compile(r"start\.%CE%B82=(1|0\.9\d|1\.0\d)&"))
    x, y = (float(field.input_value()) for field in page.locator("#start input").all())
    assert abs(x) < 0.05
    loss = f"{(x - 2) ** 2 + 5 * (y - 1) ** 2:.5g}"
    expect_losses(page, [loss])
    page.get_by_label("Method").select_option("momentum")
    page.get_by_label("momentum").fill("0.5")
    page.wait_for_url(re.compile(r"run=momentum,[\d.]+,0\.5"))
    copy = visit(page.url)
    expect_losses(copy, [loss])
    expect(copy.locator("#dial-marks .limit")).to_have_text("limit 0.3")


def test_the_keyboard_moves_the_start_and_the_view(serve, visit):
    page = visit(serve())
    page.locator("#start-handle").press("ArrowLeft")
    expect(page.locator("#start input").first).to_have_value(re.compile(r"^-2\.\d+$"))
    before = centre_of(page.locator(".cross"))
    page.locator("#map").press("ArrowRight")
    shifts = (round(before[0] - centre_of(page.locator(".cross"))[0]) for _ in range(200))
    assert next(filter(None, shifts)) == 40  # The first that is not zero, as the map is drawn a frame later.


def test_every_preset_fits_a_phone_and_has_a_winner(serve, visit):
    page = visit(serve(), **PHONE)
    for preset in reversed(page.locator("#presets button").all()):
        preset.tap()
        expect(preset).to_have_attribute("aria-pressed", "true")
        expect(page.locator("h1")).to_contain_text("at step")
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_an_export_works_offline(thalweg, visit):
    thalweg.json("explore", "--export", "bowl.html")
    page = visit((thalweg.folder / "bowl.html").as_uri(), offline=True)
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#play")).to_have_text("Pause")
    check_slider_on_the_bowl(page)


def test_a_column_name_stays_text_in_the_export_and_its_pictures(thalweg, visit):
    (thalweg.folder / "line.csv").write_text(f'"{MARKUP}",y\n1,3\n2,5\n3,8\n')
    thalweg.json("explore", "line.csv", "--target", "y", "--export", "line.html")
    page = visit((thalweg.folder / "line.html").as_uri())
    expect(page.locator("#map .axis-label")).to_have_text([MARKUP, "intercept"])
    expect(page.locator("img")).to_have_count(0)
    expect_losses(page, ["32.667"])  # (9 + 25 + 64) / 3

    def saved(kind):
        with page.expect_download() as download:
            page.get_by_label(f"Save the picture as {kind}").click()
        return download.value.path().read_bytes()

    assert MARKUP in ElementTree.fromstring(saved("SVG")).itertext()
    assert saved("PNG").startswith(b"\x89PNG")


def test_a_fit_of_many_coefficients_opens_on_its_extreme_directions(serve, visit, examples):
    page = visit(serve(examples / "exams.csv", "--target", "passed"))
    expect(page.locator("#map .axis-label")).to_have_text(["gentlest direction", "stiffest direction"])
    expect(page.locator("h1")).to_contain_text("Auto gets there first")
    expect_losses(page, ["0.69315"])  # log 2
