"""`stationwatch fit`: from a reference to a baseline file."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import engine
from engine import words
from engine.cli.output import PATH, check_output, output_option
from engine.cli.reading import with_reading_options
from engine.control.checks import OPTIONAL
from engine.control.kinds import KINDS
lazy from engine.baseline.reference.excerpt import OPEN_END, excerpt_of
lazy from engine.reading import typed_row

_UNTIL = ".."  # between two times, which have colons and hyphens of their own


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@output_option("The baseline file")
@click.option("--spec", "like", type=PATH, help="A baseline whose choices are taken over.")
@click.option("--method", default="auto", help="auto, classical, robust, chebyshev or pca.")
@click.option("--alpha", default=0.0027, help="The chance that a normal row signals.")
@click.option("--events-per-week", type=float, help="False events a week, in place of alpha.")
@click.option(
    "--rows",
    multiple=True,
    help="First and last row, such as 1:500, or times, such as 2026-03-02..2026-03-04. "
    "Repeat for each stretch.",
)
@click.option(
    "--exclude", "exclude_rows", multiple=True, help="A row or rows to leave out, such as 40:60."
)
@click.option("--subgroup", help="A label column, or a size.")
@click.option("--by", help="A label column; a chart per value.")
@click.option("--recognise-modes", is_flag=True, help="Judge data that lacks the --by column too.")
@click.option("--only", multiple=True, help="A station to watch; all are read. Repeat for each.")
@click.option("--running", help="A condition such as 'speed > 10'.")
@click.option("--settling", default="0", help="Rows, or a time such as 10m, after a start.")
@click.option("--covariance", default="sample", help="sample or successive.")
@click.option("--support", default=0.75, help="For robust: the share of rows in its raw subset.")
@click.option("--weights", help="For chebyshev: a column of weights.")
@click.option("--components", type=int, help="For pca; cross-validated if unset.")
@click.option("--scale/--no-scale", default=True, help="For pca: standardise the stations.")
@click.option("--robust/--no-robust", default=True, help="For pca: leave out outliers.")
@click.option(
    "--check",
    "checks",
    multiple=True,
    help=f"Switch on {words.listing(OPTIONAL)}; NAME=VALUE also tunes it. Repeat for each.",
)
@click.option(
    "--follow/--no-follow",
    default=None,
    help="Keep learning from the rows that are judged; by default, if the plant never settles.",
)
@click.option(
    "--driver",
    "drivers",
    multiple=True,
    metavar="NAME",
    help="A station that explains the others, such as load or weather. Repeat for each.",
)
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="NAME=KIND",
    help=f"One of {', '.join(KINDS)}; inferred unless given. Repeat for each.",
)
@click.option(
    "--deadband",
    multiple=True,
    metavar="NAME=WIDTH",
    help="A deviation too small to be a finding, in the station's units. Repeat for each.",
)
@click.option("--health/--no-health", default=None, help="Drift, flat and dropout events.")
@click.option("--on-delay", default=1, help="Rows out of control that make an alarm.")
@click.option("--off-delay", default=5, help="Rows in control that an alarm bridges.")
@click.option("--whole", is_flag=True, help="Hold all of a large file, as the pages do.")
@with_reading_options
def fit(
    files: tuple[Path, ...],
    output: Path,
    like: Path | None,
    whole: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Learn what is normal from FILES, read as one table, and save the baseline."""
    check_output(output, [*files, like])
    spec = engine.load(like).spec if like else engine.Spec()
    source = click.get_current_context().get_parameter_source
    given = {
        name: value for name, value in options.items() if source(name) != ParameterSource.DEFAULT
    }
    # Only the whole table can tell which row a time is in.
    timed = any(_UNTIL in text for text in (*options["rows"], *options["exclude_rows"]))
    table = engine.read(list(files), **reading) if timed or whole else None
    rows = [_stretch(text, "--rows", table) for text in options["rows"]] or spec.stretches
    excluded = [_stretch(text, "--exclude", table) for text in options["exclude_rows"]]
    excerpt = excerpt_of(list(files) if table is None else table, rows, **reading)

    def closed(stretches: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        return [(a, max(a, excerpt.length) if b == OPEN_END else b) for a, b in stretches]

    given["rows"] = closed(rows) or None
    if excluded:
        given["exclude_rows"] = closed(excluded)
    if given.get("subgroup", "").isdecimal():
        given["subgroup"] = int(given["subgroup"])
    if "checks" in given:
        given["checks"] = [_check(text) for text in given["checks"] if text != "none"]
    if "drivers" in given:
        given["drivers"] = [name for name in given["drivers"] if name != "none"]
    if "only" in given:
        given["stations"] = given.pop("only")
    if "kinds" in given:
        given["kinds"] = _by_station(given["kinds"], str.lower, "--kind", "KIND")
    if "deadband" in given:
        given["deadband"] = _by_station(given["deadband"], float, "--deadband", "NUMBER")
    baseline = engine.fit(excerpt, spec=spec, **given)
    baseline.save(output)
    size = f"{words.count(len(baseline.stations), 'station')} and {words.count(baseline.n, 'row')}"
    print(f"Saved a baseline of {size} to {output}. {baseline.nature()}")
    for line in [*excerpt.table.notes, *baseline.notes, *baseline.describe()]:
        print("-", line)


def _check(text: str) -> tuple[str, float | None]:
    name, _, setting = text.partition("=")
    try:
        return name.strip(), float(setting) if setting else None
    except ValueError:
        raise click.BadParameter(
            f"give NAME or NAME=NUMBER, not {text!r}.", param_hint="--check"
        ) from None


def _by_station(
    texts: Iterable[str], read: Callable[[str], object], option: str, what: str
) -> dict[str, object]:
    """The last = divides each, as a station's name may hold one."""
    found = {}
    for text in (text for text in texts if text != "none"):
        name, _, value = (part.strip() for part in text.rpartition("="))
        problem = click.BadParameter(f"give NAME={what}, not {text!r}.", param_hint=option)
        if not name:
            raise problem
        try:
            found[name] = read(value)
        except ValueError:
            raise problem from None
    return found


def _stretch(text: str, option: str, table: engine.Table | None) -> tuple[int, int]:
    """FIRST:LAST in rows, or FIRST..LAST in rows or times of the `table`. An end may be open."""
    if table is not None and _UNTIL in text:
        start, _, end = (part.strip() for part in text.partition(_UNTIL))
        first = typed_row(table, start, "first") if start else 1
        last = typed_row(table, end, "last") if end else OPEN_END
    elif found := re.fullmatch(r"([1-9]\d{0,14})?(?:([:-])([1-9]\d{0,14})?)?", text.strip()):
        first = int(found[1] or 1)
        last = int(found[3] or OPEN_END) if found[2] else first
    else:
        raise click.BadParameter(
            f"give rows from 1 as FIRST:LAST, or times as FIRST..LAST, not {text!r}.",
            param_hint=option,
        )
    if first > last:
        raise click.BadParameter(
            f"{text!r} starts in row {first:,}, after its end in row {last:,}.", param_hint=option
        )
    return first, last
