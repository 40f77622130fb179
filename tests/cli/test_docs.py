import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These wait for a browser.
LEFT_OUT = re.compile(r"^explore(?!.*--export)")


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ")
    found = re.findall(r"^(?:thalweg|scripts/run) (.*)", lines, re.MULTILINE)
    # The commands of this page would train for many seconds.
    hurried = [
        f"{line} --steps 1" if page.name == "pde.md" and line.startswith("pde") else line for line in found
    ]
    return [line for line in hurried if not LEFT_OUT.match(line)]


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run(thalweg, examples, page):
    (thalweg.folder / "examples").symlink_to(examples)
    played = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    wavfile.write(thalweg.folder / "played.wav", 16000, played)
    wavfile.write(thalweg.folder / "recorded.wav", 16000, np.roll(played, 40) / 2)
    for line in commands_of(page):
        done = thalweg.run(*shlex.split(line, comments=True))
        assert done.returncode == 0, line + done.stdout + done.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_a_page_quotes_what_the_command_prints(thalweg, examples, page):
    (thalweg.folder / "examples").symlink_to(examples)
    blocks = "".join(re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL))
    _, *runs = re.split(r"^\$ (?:thalweg|scripts/run) ", blocks, flags=re.MULTILINE)
    assert runs
    for run in runs:
        line, _, quoted = run.partition("\n")
        assert thalweg.run(*shlex.split(line)).stdout.startswith(quoted.removesuffix("…\n")), line


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []


def test_every_anchor_leads_to_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text()):
            assert anchor in anchors(page.parent / file if file else page), f"{page.name}: {file}#{anchor}"
