"""`stationwatch watch`, and the commands that copy things out of the workspace."""

import logging
import signal
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

import engine
from engine import words
from engine.cli.output import check_not_an_input


def watch(
    once: Annotated[bool, typer.Option("--once", help="End when nothing is new.")] = False,
) -> None:
    """Follow every monitor's source, store its events and send their notifications."""
    stop, workspace = threading.Event(), engine.Workspace()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("stationwatch").addHandler(handler)
    count = len(workspace.monitors.all())
    hint = " Add one with 'stationwatch monitor add'." * (not count)
    print(f"Watching {words.count(count, 'monitor')} in {workspace.folder}.{hint}", flush=True)
    engine.watch(stop=stop, once=once)


def events(
    monitor: Annotated[str | None, typer.Option(help="Only this monitor's.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Standard output if unset.")
    ] = None,
) -> None:
    """Write the event log as CSV, newest first."""
    from engine import export, saved

    workspace = engine.Workspace()
    table = workspace.events.table([workspace.monitors.get(monitor)] if monitor else None)
    if output:
        check_not_an_input(output, [workspace.database.path])
        with saved.whole_file(output) as file:
            export.write_csv(table, file)
    else:
        export.write_csv(table, sys.stdout.buffer)


def backup(file: Annotated[Path, typer.Argument(help="The copy to write.")]) -> None:
    """Copy the workspace, also while it is in use."""
    workspace = engine.Workspace()
    workspace.backup(file)
    print(f"Copied {workspace.database.path} to {file}.")
