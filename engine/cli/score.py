"""`stationwatch score`: files against a baseline, in flat memory."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, cast

import typer

import engine
from engine import words
from engine.cli.output import check_not_an_input
from engine.cli.reading import with_reading_options
from engine.errors import FileError, ScoreError

if TYPE_CHECKING:
    import polars as pl

    from engine.monitor.scoring import Step


@with_reading_options
def score(
    baseline: Annotated[Path, typer.Argument(help="A file written by fit.")],
    files: Annotated[
        list[Path], typer.Argument(help="Each is scored alone; a folder is one table.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The scores; standard output if unset.")
    ] = None,
    events: Annotated[
        Path | None, typer.Option(help="Also write the diagnosed events here.")
    ] = None,
    one_table: Annotated[
        bool, typer.Option("--one-table", help="Read the files as one table.")
    ] = False,
    without: Annotated[
        list[str] | None, typer.Option(help="A station that is out of service.")
    ] = None,
    fail_on_alarm: Annotated[
        bool, typer.Option("--fail-on-alarm", help="Exit with 1 on an alarm.")
    ] = False,
    *,
    reading: dict[str, Any],
) -> int:
    """Judge every row of the files against a baseline."""
    import polars as pl

    from engine import export, saved

    for path in filter(None, (output, events)):
        check_not_an_input(path, [baseline, *files])
    if output and events and output.resolve() == events.resolve():
        raise FileError("The scores and the events need a file each.")
    fitted = engine.load(baseline)
    fitted = fitted.without([*without, *fitted.rules.out_of_service]) if without else fitted
    sources: list[Any] = [files] if one_table else files
    counts, heard = Counter[str](), set(fitted.rules.out_of_service)
    found: list[pl.DataFrame] = []
    with ExitStack() as stack:
        in_place = output is not None and (output.is_file() or not output.exists())
        target = stack.enter_context(saved.whole_file(output)) if output else sys.stdout.buffer
        out = target if in_place else cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile()))
        for source in sources:
            name = str(source) if len(sources) > 1 else None
            write = partial(
                _write, out=out, start=out.tell(), name=name, events=bool(events), heard=heard
            )
            try:
                tally, listed = fitted.stream(source, write, events=bool(events), **reading)
            except ScoreError as error:
                raise ScoreError(
                    f"In {words.quoted(name)}: {error}" if name else str(error)
                ) from None
            counts, found = counts + tally, found + listed
        if events:
            with saved.whole_file(events) as file:
                export.write_csv(pl.concat(found), file)
        if not in_place:
            out.seek(0)
            shutil.copyfileobj(out, target)
    rows, alarms = counts.pop("rows", 0), counts.pop("alarms", 0)
    unscored = "".join(f" Not scored ({why}): {n:,}." for why, n in counts.items())
    if silent := [name for name in fitted.stations if name not in heard]:
        unscored += f" No readings from {words.names(silent)}."
    print(
        f"Scored {words.count(rows, 'row')}; {alarms:,} out of control.{unscored}",
        file=sys.stdout if in_place else sys.stderr,
    )
    return int(fail_on_alarm and alarms > 0)


def _write(
    steps: Iterator["Step"],
    out: BinaryIO,
    start: int,
    name: str | None,
    events: bool,
    heard: set[str],
) -> tuple[Counter[str], list["pl.DataFrame"]]:
    """Called a second time if the file turns out to need sorting."""
    import polars as pl

    from engine import export
    from engine.monitor.scoring import unscored_reasons

    def named(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(file=pl.lit(name)) if name else frame

    out.seek(start)
    out.truncate()
    counts, found = Counter[str](), []
    for i, step in enumerate(steps):
        scores = step.scores
        export.write_csv(named(scores), out, header=not start and not i)
        counts.update(rows=scores["severity"].count(), alarms=int(scores["out_of_control"].sum()))
        counts.update(dict(unscored_reasons(scores).value_counts().rows()))
        values = step.points.values
        if isinstance(values, pl.DataFrame):
            heard.update(column.name for column in values if column.count())
        found += [step.events] if events else []
    if not events:
        return counts, []
    from engine.monitor.events import in_order

    return counts, [named(in_order(pl.concat([f for f in found if f.height] or found[:1])))]
