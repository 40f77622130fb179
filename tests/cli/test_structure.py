"""The includes keep to the rows of docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ROOT / "include/thalweg"
FRONT_ENDS = ["cli", "web", "python/src"]


def heights():
    """The row of each folder. Within a row, those after a "then" may use those before it."""
    rows = re.findall(r"^\| (\d+) \| (.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {
        folder: (int(row), rank)
        for row, cell in rows
        for rank, part in enumerate(cell.split("then"))
        for folder in re.findall(r"`(\w+)/`", part)
    }


def sources(*folders):
    return [file for folder in folders for file in sorted((ROOT / folder).rglob("*.[ch]pp"))]


def includes(file):
    return re.findall(r'^#\s*include\s*[<"](.*?)[>"]', file.read_text(), re.MULTILINE)


def folder_of(file):
    return next(part for part in file.relative_to(ROOT).parts if part not in ("include", "thalweg", "src"))


def included_file(name, by):
    """None for a header from outside the project."""
    folders = [by.parent, *(ROOT / folder for folder in ["include", "src", *FRONT_ENDS])]
    return next(((folder / name).resolve() for folder in folders if (folder / name).is_file()), None)


def test_the_rows_name_every_folder():
    folders = {folder.name for top in (PUBLIC, ROOT / "src") for folder in top.iterdir() if folder.is_dir()}
    assert set(heights()) == folders | {"cli", "web", "python"}


def test_a_folder_uses_only_the_rows_above_it():
    height = heights()
    uses = [
        (file, used)
        for file in sources(PUBLIC, "src", *FRONT_ENDS)
        for name in includes(file)
        if (used := included_file(name, file)) and PUBLIC not in (file.parent, used.parent)
    ]
    assert len(uses) > 1000
    assert [
        f"{file.relative_to(ROOT)} includes {used.relative_to(ROOT)}"
        for file, used in uses
        if folder_of(file) != folder_of(used) and height[folder_of(used)] >= height[folder_of(file)]
    ] == []


def test_a_public_header_needs_only_other_public_ones_the_standard_library_and_eigen():
    allowed = re.compile(r"thalweg/.*|Eigen/\w+|\w+")
    assert [
        f"{file.relative_to(ROOT)} includes {name}"
        for file in sources(PUBLIC)
        for name in includes(file)
        if not allowed.fullmatch(name)
    ] == []
