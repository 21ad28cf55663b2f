"""`stationwatch report`: one HTML file to print or pass on."""

from pathlib import Path
from typing import Annotated, Any

import typer

import engine
from engine import words
from engine.cli.output import check_not_an_input
from engine.cli.reading import with_reading_options


@with_reading_options
def report(
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    baseline: Annotated[Path | None, typer.Argument(help="A file written by fit.")] = None,
    files: Annotated[
        list[Path] | None, typer.Argument(help="The readings; several are one table.")
    ] = None,
    monitor: Annotated[str | None, typer.Option(help="A monitor, in place of those.")] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Write the verdict, the chart, the diagnoses and the events as a report."""
    if monitor and not baseline:
        workspace = engine.Workspace()
        check_not_an_input(output, [workspace.database.path])
        found = engine.monitor_report(workspace, workspace.monitors.get(monitor))
    elif baseline and files and not monitor:
        check_not_an_input(output, [baseline, *files])
        fitted = engine.load(baseline)
        found = engine.make_report(
            fitted, fitted.read(files, **reading), title=words.listing((f.name for f in files), 2)
        )
    else:
        raise typer.BadParameter("give a baseline and a file of readings, or --monitor.")
    found.save(output)
    print(f"{found.verdict.headline}. Wrote {output}.")
