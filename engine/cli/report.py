"""`stationwatch report`: one HTML file to print or pass on."""

from pathlib import Path
from typing import Any

import click

import engine
from engine import words
from engine.cli.output import PATH, check_output, output_option
from engine.cli.reading import with_reading_options


@click.command()
@click.argument("baseline", type=PATH, required=False)
@click.argument("files", type=PATH, nargs=-1)
@output_option("The HTML file")
@click.option("--monitor", help="A monitor, in place of a baseline and files.")
@with_reading_options
def report(
    baseline: Path | None,
    files: tuple[Path, ...],
    output: Path,
    monitor: str | None,
    reading: dict[str, Any],
) -> None:
    """Write the verdict, the chart, the diagnoses and the events as a report."""
    if monitor and not baseline:
        workspace = engine.Workspace()
        check_output(output)
        found = engine.monitor_report(workspace, workspace.monitors.get(monitor))
    elif baseline and files and not monitor:
        check_output(output, [baseline, *files])
        fitted = engine.load(baseline)
        found = engine.make_report(
            fitted, fitted.read(files, **reading), title=words.listing((f.name for f in files), 2)
        )
    else:
        raise click.BadParameter("give a baseline and a file of readings, or --monitor.")
    found.save(output)
    print(f"{found.verdict.headline}. Wrote {output}.")
