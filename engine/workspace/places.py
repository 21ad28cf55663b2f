"""Where the workspace is, and which files no output may replace."""

import os
import re
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
lazy import sqlite3

from platformdirs import user_data_path

from engine import words
from engine.errors import FileError
from engine.reading import SUFFIXES
from engine.stored.files import PathLike

DATABASE, LOCK, UPLOADS = "workspace.sqlite", "watcher.lock", "uploads"
# What SQLite, a migration or a rotation adds to the name of a file, for one that belongs with it.
_ENDING = re.compile(r"-wal|-shm|-journal|\.version-\d+|[.-][\d-]+(\.gz)?")


def home() -> Path:
    folder = os.environ.get("STATIONWATCH_HOME") or user_data_path("stationwatch", False)
    return Path(folder).expanduser().absolute()


def check_output(output: PathLike, inputs: Iterable[Path] = (), folder: Path | None = None) -> None:
    """Raise a FileError if writing it would replace an input, a monitor's source or the workspace.

    Inputs are files or folders. The workspace is the one in `folder`, or else the usual one.
    """
    folder, target = folder or home(), Path(os.path.realpath(output))
    if target.exists() and not target.is_file():  # a device or a pipe is written to, not replaced
        return

    def refuse(what: str) -> FileError:
        return FileError(f"'{output}' {what} and would be lost; write to another file.")

    if any(_is_same(target, path) or _is_read_from(target, path) for path in inputs):
        raise refuse("is also an input")
    is_upload = _is_same(target.parent, folder / UPLOADS)
    if _belongs_with(target, folder / DATABASE) or _is_same(target, folder / LOCK) or is_upload:
        raise refuse("is part of the workspace")
    for monitor, place in _sources(folder / DATABASE):
        if _belongs_with(target, place) or _lies_in(target, place):
            raise refuse(f"is a source of the monitor {words.quoted(monitor)}")


def _is_same(target: Path, path: Path) -> bool:
    """Under whatever name, and also if it is not there yet."""
    with suppress(OSError, ValueError):
        return target == Path(os.path.realpath(path.expanduser())) or target.samefile(path)
    return False


def _belongs_with(target: Path, file: Path) -> bool:
    ending = target.name.removeprefix(file.name)
    if _ENDING.fullmatch(ending) and _is_same(target, file.parent / (file.name + ending)):
        return True
    return _is_same(target, file)


def _is_read_from(target: Path, folder: Path) -> bool:
    """Whether it is one of the files that are read when that folder is."""
    return target.suffix.lower() in SUFFIXES and _lies_in(target, folder)


def _lies_in(target: Path, folder: Path) -> bool:
    return target.is_file() and _is_same(target, folder / target.name)


def _sources(database: Path) -> list[tuple[str, Path]]:
    """Each monitor's name and place. The workspace is neither made nor migrated for this."""
    if not database.is_file():
        return []
    query = "SELECT name, json_extract(settings, '$.source.place') FROM monitors"
    with (
        suppress(sqlite3.Error),  # then it is past reading, and no watcher can use it either
        closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection,
    ):
        return [(name, Path(place)) for name, place in connection.execute(query) if place]
    return []
