"""Where the dashboard's own files are, and which folders a page may open."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# The theme and the samples are inside the package once installed, and beside it in a checkout.
ROOT = PACKAGE if (PACKAGE / "data").is_dir() else PACKAGE.parent
FOLDERS_VARIABLE = "STATIONWATCH_DATA_DIRS"


def data_folders() -> list[Path]:
    return [Path(part) for part in os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep) if part]


def view(name: str) -> Path:
    return PACKAGE / "views" / f"{name}.py"
