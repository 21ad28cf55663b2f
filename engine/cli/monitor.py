"""`stationwatch monitor`: adding, listing, changing and removing monitors."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import engine
from engine import words
from engine.cli.output import PATH
from engine.live import environment
lazy from engine.live import move_cursor
lazy from engine.live.follower import check_source
lazy from engine.live.notify.held import undelivered
lazy from engine.live.status import statuses


@click.group()
def monitor() -> None:
    """Add, list, change and remove monitors."""


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--alpha", type=float, help="In place of the baseline's."),
        click.option(
            "--silent-after", type=float, help="Seconds without a row that make an event."
        ),
        click.option("--retention-days", type=float, help="How long scores are kept; 90 at first."),
        click.option(
            "--notify", multiple=True, help="A NAME in STATIONWATCH_NOTIFY_NAME, or none."
        ),
    ):
        option(command)
    return command


@monitor.command()
@click.argument("name")
@click.argument("baseline", type=PATH)
@click.argument("source")
@click.option("--query", default="", help="For a database: a SELECT.")
@click.option("--column", default="", help="Its column that rises with every row.")
@_with_settings
def add(
    name: str,
    baseline: Path,
    source: str,
    query: str,
    column: str,
    alpha: float | None,
    **given: Any,
) -> None:
    """Attach a BASELINE to a SOURCE: a growing file, a folder, an SQLite file, or postgres:NAME."""
    kind = "sqlite" if query else "folder" if Path(source).is_dir() else "file"
    if source.startswith(("postgres:", "postgresql:")):
        kind, source = "postgres", source.partition(":")[2]
    origin, fitted, workspace = (
        engine.Source(kind, source, query, column),
        engine.load(baseline),
        engine.Workspace(),
    )
    check_source(origin, fitted)
    settings = engine.Settings(origin, **_settings(**given))
    monitor = workspace.monitors.add(name, fitted, settings, alpha=alpha)
    print(
        f"Added {words.quoted(monitor.name)}. "
        f"{workspace.monitors.baseline(monitor.baseline).promise()}"
    )
    if not workspace.watched:
        print("Run 'stationwatch watch', or the dashboard, to follow it.")


@monitor.command("list")
def show() -> None:
    """Every monitor and its state, worst first."""
    for status in statuses(workspace := engine.Workspace()):
        print(
            f"{status.monitor.name}: {status.verdict.headline}.",
            *status.verdict.lead,
            status.verdict.detail,
        )
    for sentence in undelivered(workspace.outbox):
        print(sentence)


@monitor.command("set")
@click.argument("name")
@click.option("--baseline", type=PATH, help="For the rows to come.")
@click.option("--paused/--no-paused", default=None, help="Stop reading its source, or go on.")
@click.option("--name", "new_name", help="A new name.")
@click.option("--cursor", help="For a query: read from this value of its column on.")
@click.option("--afresh", is_flag=True, help="Forget its saved state, as when that is damaged.")
@_with_settings
def change(
    name: str,
    baseline: Path | None,
    alpha: float | None,
    new_name: str | None,
    cursor: str | None,
    afresh: bool,
    **given: Any,
) -> None:
    """Change a monitor."""
    workspace = engine.Workspace()
    monitors = workspace.monitors
    monitor = monitors.get(name)
    if cursor is not None:
        move_cursor(workspace, monitor, cursor)
    if new_name is not None:
        monitor = monitors.rename(monitor, new_name)
    if afresh:
        monitors.start_afresh(monitor)
    if baseline or alpha:
        fitted = engine.load(baseline) if baseline else monitors.baseline(monitor.baseline)
        monitors.set_baseline(monitor, fitted, alpha=alpha)
    monitors.change(monitor, **_settings(**given))
    print(f"Changed {words.quoted(monitor.name)}.")


@monitor.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
def remove(name: str, yes: bool) -> None:
    """Remove a monitor with its history and events."""
    monitors = engine.Workspace().monitors
    monitor = monitors.get(name)
    if yes or click.confirm(f"Remove {words.quoted(name)} with its history and events?"):
        monitors.remove(monitor)
        print(f"Removed {words.quoted(monitor.name)}.")


@monitor.command()
@click.argument("channel")
def discard(channel: str) -> None:
    """Give up the messages that are held for a CHANNEL. Their events stay."""
    count = engine.Workspace().outbox.discard(channel.lower())
    print(f"Discarded {words.count(count, 'message')} for {words.quoted(channel)}.")


def _settings(notify: tuple[str, ...], **given: Any) -> dict[str, Any]:
    given["channels"] = tuple(name.lower() for name in notify if name != "none") if notify else None
    known = environment.named_in_environment(environment.CHANNELS)
    if unknown := [name for name in given["channels"] or () if name not in known]:
        there = f" (there is {words.names(known)})" if known else ""
        print(
            f"No channel {words.names(unknown)} is set here{there}; the watcher needs "
            f"{environment.CHANNELS}{unknown[0].upper()} in its environment.",
            file=sys.stderr,
        )
    return {name: value for name, value in given.items() if value is not None}
