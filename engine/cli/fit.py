"""`stationwatch fit`: from a reference to a baseline file."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

import engine
from engine import words
from engine.cli.output import check_not_an_input
from engine.cli.reading import with_reading_options


@with_reading_options
def fit(
    files: Annotated[list[Path], typer.Argument(help="The reference; several are one table.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The baseline file to write.")],
    method: Annotated[
        str, typer.Option(help="auto, classical, robust, chebyshev or pca.")
    ] = "auto",
    alpha: Annotated[float, typer.Option(help="The chance that a normal row signals.")] = 0.0027,
    events_per_week: Annotated[
        float | None, typer.Option(help="False events a week, in place of alpha.")
    ] = None,
    rows: Annotated[str | None, typer.Option(help="First and last row, such as 1:500.")] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(help="A row or rows to leave out, such as 40:60.")
    ] = None,
    subgroup: Annotated[str | None, typer.Option(help="A label column, or a size.")] = None,
    by: Annotated[str | None, typer.Option(help="A label column; a chart per value.")] = None,
    running: Annotated[str | None, typer.Option(help="A condition such as 'speed > 10'.")] = None,
    settling: Annotated[
        str, typer.Option(help="Rows, or a time such as 10m, after a start.")
    ] = "0",
    covariance: Annotated[str, typer.Option(help="sample or successive.")] = "sample",
    components: Annotated[
        int | None, typer.Option(help="For pca; cross-validated if unset.")
    ] = None,
    scale: Annotated[bool, typer.Option(help="For pca: standardise the stations.")] = True,
    health: Annotated[bool | None, typer.Option(help="Drift, flat and dropout events.")] = None,
    on_delay: Annotated[int, typer.Option(help="Rows out of control that make an alarm.")] = 1,
    off_delay: Annotated[int, typer.Option(help="Rows in control that an alarm bridges.")] = 5,
    *,
    reading: dict[str, Any],
) -> None:
    """Learn what is normal from a file, and save the baseline."""
    check_not_an_input(output, files)
    table = engine.read(files, **reading)
    excluded = [_span(text, len(table), "--exclude") for text in exclude or ()]
    baseline = engine.fit(
        table,
        method,
        alpha,
        events_per_week=events_per_week,
        rows=_span(rows, len(table), "--rows") if rows else None,
        exclude_rows=excluded,
        subgroup=int(subgroup) if subgroup and subgroup.isdecimal() else subgroup,
        by=by,
        running=running,
        settling=settling,
        covariance=covariance,
        components=components,
        scale=scale,
        health=health,
        on_delay=on_delay,
        off_delay=off_delay,
    )
    baseline.save(output)
    size = f"{words.count(len(baseline.stations), 'station')} and {words.count(baseline.n, 'row')}"
    print(f"Saved a baseline of {size} to {output}.")
    for line in [*table.notes, *baseline.notes, *baseline.describe()]:
        print("-", line)


def _span(text: str, n: int, option: str) -> tuple[int, int]:
    if found := re.fullmatch(r"(\d{0,15})(?:([:-])(\d{0,15}))?", text.strip()):
        first = int(found[1] or 1)
        last = int(found[3] or n) if found[2] else first
        if 1 <= first <= last <= n:
            return first, last
    raise typer.BadParameter(
        f"give rows from 1 to {n} as FIRST:LAST, not {text!r}.", param_hint=option
    )
