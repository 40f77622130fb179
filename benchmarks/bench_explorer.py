"""How long the explorer takes from a move of the slider until the new path has been painted."""

import shutil
import statistics
import subprocess
from collections.abc import Iterator

from harness import BUILD, Row, main
from playwright.sync_api import sync_playwright

# Visits each stop of the slider once, so no answer comes from the page's cache.
SWEEP = """async () => {
  const slider = document.getElementById("rate");
  const times = [];
  for (slider.value = slider.min; Number(slider.value) < Number(slider.max); ) {
    const began = performance.now();
    const redrawn = new Promise((resolve) =>
      new MutationObserver(resolve).observe(document.getElementById("trails"), { childList: true }));
    slider.stepUp();
    slider.dispatchEvent(new Event("input"));
    await redrawn;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push((performance.now() - began) / 1000);
  }
  return times;
}"""


def slider() -> Iterator[Row]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for preset, work in [
            ("bowl", "the bowl, 30 steps"),
            ("rosenbrock", "Rosenbrock's valley, 500 steps"),
        ]:
            command = [str(BUILD / "thalweg"), "explore", "--no-browser", "--preset", preset]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            ) as server:
                try:
                    assert server.stdout is not None
                    page = browser.new_page(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
                    page.goto(server.stdout.readline().strip())
                    page.wait_for_selector(".band")
                    times = page.evaluate(SWEEP)
                finally:
                    server.terminate()
            note = f"Median of {len(times)} moves, with no GPU; the slowest took {1000 * max(times):.0f} ms"
            yield Row(
                f"From the slider to a painted path: {work}",
                statistics.median(times),
                {},
                note=f"{note}. The aim is under 50 ms.",
            )


if __name__ == "__main__":
    main(__file__, slider)
