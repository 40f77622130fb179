from thalweg import explore


def test_the_map_of_a_python_function_works_inline(browser):
    shown = explore(lambda x: x[0] ** 2 + 5 * x[1] ** 2, {"width": 4, "depth": 1}, rates=[0.05], steps=10)
    errors = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.set_content(shown._repr_html_())
        page.frame_locator("iframe").locator("svg text", has_text="depth").first.wait_for()
    assert errors == []
