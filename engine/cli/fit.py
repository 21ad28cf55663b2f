"""`stationwatch fit`: from a reference to a baseline file."""

import re
from pathlib import Path
from typing import Any

import click

import engine
from engine import words
from engine.cli.output import PATH, check_not_an_input, output_option
from engine.cli.reading import with_reading_options


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@output_option("The baseline file")
@click.option("--method", default="auto", help="auto, classical, robust, chebyshev or pca.")
@click.option("--alpha", default=0.0027, help="The chance that a normal row signals.")
@click.option("--events-per-week", type=float, help="False events a week, in place of alpha.")
@click.option("--rows", help="First and last row, such as 1:500.")
@click.option("--exclude", multiple=True, help="A row or rows to leave out, such as 40:60.")
@click.option("--subgroup", help="A label column, or a size.")
@click.option("--by", help="A label column; a chart per value.")
@click.option("--running", help="A condition such as 'speed > 10'.")
@click.option("--settling", default="0", help="Rows, or a time such as 10m, after a start.")
@click.option("--covariance", default="sample", help="sample or successive.")
@click.option("--components", type=int, help="For pca; cross-validated if unset.")
@click.option("--scale/--no-scale", default=True, help="For pca: standardise the stations.")
@click.option("--health/--no-health", default=None, help="Drift, flat and dropout events.")
@click.option("--on-delay", default=1, help="Rows out of control that make an alarm.")
@click.option("--off-delay", default=5, help="Rows in control that an alarm bridges.")
@with_reading_options
def fit(
    files: tuple[Path, ...],
    output: Path,
    rows: str | None,
    exclude: tuple[str, ...],
    subgroup: str | None,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Learn what is normal from FILES, read as one table, and save the baseline."""
    from engine.monitor.excerpt import excerpt_of

    check_not_an_input(output, files)
    span = _span(rows, "--rows") if rows else None
    excerpt = excerpt_of(list(files), span, **reading)

    def closed(first: int, last: int | None) -> tuple[int, int]:
        return first, last or excerpt.length

    baseline = engine.fit(
        excerpt,
        rows=span and closed(*span),
        exclude_rows=[closed(*_span(text, "--exclude")) for text in exclude],
        subgroup=int(subgroup) if subgroup and subgroup.isdecimal() else subgroup,
        **options,
    )
    baseline.save(output)
    size = f"{words.count(len(baseline.stations), 'station')} and {words.count(baseline.n, 'row')}"
    print(f"Saved a baseline of {size} to {output}.")
    for line in [*excerpt.table.notes, *baseline.notes, *baseline.describe()]:
        print("-", line)


def _span(text: str, option: str) -> tuple[int, int | None]:
    """Either end may be left open."""
    if not (found := re.fullmatch(r"([1-9]\d{0,14})?(?:([:-])([1-9]\d{0,14})?)?", text.strip())):
        raise click.BadParameter(
            f"give rows from 1 as FIRST:LAST, not {text!r}.", param_hint=option
        )
    first = int(found[1] or 1)
    return first, (int(found[3]) if found[3] else None) if found[2] else first
