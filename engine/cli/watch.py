"""`stationwatch watch`, and the commands that copy things out of the workspace."""

import signal
import threading
from pathlib import Path
lazy import logging

import click

import engine
from engine import words
from engine.cli.output import PATH, check_output, output_option, write_table


@click.command()
@click.option("--once", is_flag=True, help="End when nothing is new.")
def watch(once: bool) -> None:
    """Follow every monitor's source, store its events and send their notifications."""
    stop, workspace = threading.Event(), engine.Workspace()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("stationwatch").addHandler(handler)
    count = len(workspace.monitors.all())
    hint = "" if count else " Add one with 'stationwatch monitor add'."
    print(f"Watching {words.count(count, 'monitor')} in {workspace.folder}.{hint}", flush=True)
    engine.watch(stop=stop, once=once)


@click.command()
@click.option("--monitor", help="Only this monitor's.")
@output_option("The log", required=False)
def events(monitor: str | None, output: Path | None) -> None:
    """Write the event log as CSV, newest first."""
    workspace = engine.Workspace()
    check_output(output)
    write_table(
        workspace.events.table([workspace.monitors.get(monitor)] if monitor else None), output
    )


@click.command()
@click.argument("file", type=PATH)
def backup(file: Path) -> None:
    """Copy the workspace, also while it is in use."""
    workspace = engine.Workspace()
    workspace.backup(file)
    print(f"Copied {workspace.database.path} to {file}.")
