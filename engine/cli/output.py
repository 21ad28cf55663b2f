"""Where the commands write."""

from collections.abc import Iterable
from pathlib import Path

from engine.errors import FileError


def check_not_an_input(output: Path, inputs: Iterable[Path]) -> None:
    if output.is_file() and any(path.is_file() and output.samefile(path) for path in inputs):
        raise FileError(f"'{output}' is also an input and would be lost; write to another file.")
