"""Where the dashboard's own files are, and which folders a page may open."""

import os
from itertools import islice
from pathlib import Path

lazy from engine.reading import files_under

PACKAGE = Path(__file__).resolve().parent
# The theme and the samples are inside the package once installed, and beside it in a checkout.
ROOT = PACKAGE if (PACKAGE / "data").is_dir() else PACKAGE.parent
FOLDERS_VARIABLE = "STATIONWATCH_DATA_DIRS"
_MOST_LISTED = 2_000


def data_folders() -> list[Path]:
    return [Path(part) for part in os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep) if part]


def under_data_folders(suffixes: tuple[str, ...] | None) -> dict[str, Path]:
    """By the name to show: the files with those endings, or with None the folders."""
    found = {}
    for folder in data_folders():
        inside = [
            p
            for p in islice(folder.glob("**/"), _MOST_LISTED)
            if p.resolve().is_relative_to(folder)
        ]
        for path in (
            files_under(folder, "**/*", suffixes)[:_MOST_LISTED] if suffixes else sorted(inside)
        ):
            found[str(path.relative_to(folder.parent))] = path
    return found


def page(folder: str) -> Path:
    return PACKAGE / folder / "page.py"
