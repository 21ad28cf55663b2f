"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import sys

import typer

from engine.cli import classify, fit, inspect, monitor, report, score, watch
from engine.errors import StationwatchError


def commands() -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    for command in (inspect.inspect, fit.fit, score.score, classify.train, classify.classify):
        app.command()(command)
    for command in (report.report, watch.watch, watch.events, watch.backup):
        app.command()(command)
    app.add_typer(monitor.commands(), name="monitor")
    return app


def run(app: typer.Typer) -> None:
    """Exit with 2 and one line on standard error for bad input or usage."""
    try:
        status = app(prog_name="stationwatch", standalone_mode=False)
    except (StationwatchError, typer.TyperException) as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        print("stationwatch:", *message.split(), file=sys.stderr)
        status = 2
    except typer.Abort:
        status = 130
    sys.exit(status or 0)
