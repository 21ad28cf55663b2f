"""Where the commands write."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
lazy import polars as pl

lazy from engine import export
lazy from engine.stored.files import whole_file
lazy from engine.workspace import places

PATH = click.Path(path_type=Path, readable=False)  # whoever opens it says what is wrong with it


_NEVER_WRITTEN = (".xlsx", ".xls", ".parquet", ".pdf", ".docx", ".gz", ".zip")


def named_as_text(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() in _NEVER_WRITTEN:
        raise click.BadParameter(
            f"no {path.suffix} is written; tables are .csv, reports .html, and fits .json."
        )
    return path


def output_option(what: str, *, required: bool = True) -> Callable[[Any], Any]:
    text = f"{what} to write." if required else f"{what}; standard output if unset."
    return click.option(
        "--output", "-o", type=PATH, required=required, help=text, callback=named_as_text
    )


def check_output(output: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Raise a FileError if it would replace an input, a monitor's source or the workspace."""
    if output:
        places.check_output(output, [path for path in inputs if path])


def write_table(frame: pl.DataFrame, output: Path | None) -> None:
    if output:
        with whole_file(output) as file:
            export.write_csv(frame, file)
    else:
        export.write_csv(frame, sys.stdout.buffer)
