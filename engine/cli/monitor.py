"""`stationwatch monitor`: adding, listing, changing and removing monitors."""

from pathlib import Path
from typing import Annotated, Any

import typer

import engine
from engine import words

Name = Annotated[str, typer.Argument(help="The monitor's name.")]
Channels = Annotated[
    list[str] | None,
    typer.Option("--notify", help="A NAME in STATIONWATCH_NOTIFY_NAME; repeat for each."),
]
Days = Annotated[
    float | None, typer.Option(help="How long readings and scores are kept; 90 at first.")
]
Silence = Annotated[float | None, typer.Option(help="Seconds without a row that make an event.")]
Alpha = Annotated[float | None, typer.Option(help="In place of the baseline's.")]


def commands() -> typer.Typer:
    app = typer.Typer(help="Add, list, change and remove monitors.", rich_markup_mode=None)
    for name, command in (("add", add), ("list", show), ("set", change), ("remove", remove)):
        app.command(name)(command)
    return app


def add(
    name: Name,
    baseline: Annotated[Path, typer.Argument(help="A file written by fit.")],
    source: Annotated[
        str, typer.Argument(help="A growing file, a folder, an SQLite file, or postgres:NAME.")
    ],
    query: Annotated[str, typer.Option(help="For a database: a SELECT.")] = "",
    column: Annotated[str, typer.Option(help="Its column that rises with every row.")] = "",
    notify: Channels = None,
    retention_days: Days = None,
    silent_after: Silence = None,
    alpha: Alpha = None,
) -> None:
    """Attach a baseline to a source."""
    from engine.live.follower import check_source

    kind: Any = "sqlite" if query else "folder" if Path(source).is_dir() else "file"
    if source.startswith(("postgres:", "postgresql:")):
        kind, source = "postgres", source.partition(":")[2]
    origin, fitted, workspace = (
        engine.Source(kind, source, query, column),
        engine.load(baseline),
        engine.Workspace(),
    )
    check_source(origin, fitted)
    settings = engine.Settings(origin, **_given(notify, retention_days, silent_after))
    monitor = workspace.monitors.add(name, fitted, settings, alpha=alpha)
    print(
        f"Added {words.quoted(monitor.name)}. "
        f"{workspace.monitors.baseline(monitor.baseline).promise()}"
    )
    if not workspace.watched:
        print("Run 'stationwatch watch', or the dashboard, to follow it.")


def show() -> None:
    """Every monitor and its state, worst first."""
    from engine.live.review import statuses

    for status in statuses(engine.Workspace()):
        print(
            f"{status.monitor.name}: {status.verdict.headline}.",
            *status.verdict.lead,
            status.verdict.detail,
        )


def change(
    name: Name,
    baseline: Annotated[Path | None, typer.Option(help="For the rows to come.")] = None,
    notify: Channels = None,
    retention_days: Days = None,
    silent_after: Silence = None,
    alpha: Alpha = None,
    paused: Annotated[bool | None, typer.Option(help="Stop reading its source, or go on.")] = None,
) -> None:
    """Change a monitor. --notify none ends its notifications."""
    monitors = engine.Workspace().monitors
    monitor = monitors.get(name)
    if baseline or alpha:
        fitted = engine.load(baseline) if baseline else monitors.baseline(monitor.baseline)
        monitors.set_baseline(monitor, fitted, alpha=alpha)
    settings = _given(notify, retention_days, silent_after)
    settings |= {} if paused is None else {"paused": paused}
    monitors.change(monitor, **settings)
    print(f"Changed {words.quoted(monitor.name)}.")


def remove(
    name: Name, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Remove a monitor with its history and events."""
    monitors = engine.Workspace().monitors
    monitor = monitors.get(name)
    if yes or typer.confirm(f"Remove {words.quoted(name)} with its history and events?"):
        monitors.remove(monitor)


def _given(
    notify: list[str] | None, retention_days: float | None, silent_after: float | None
) -> dict[str, Any]:
    channels = None if notify is None else tuple(name.lower() for name in notify if name != "none")
    settings = {
        "channels": channels,
        "retention_days": retention_days,
        "silent_after": silent_after,
    }
    return {name: value for name, value in settings.items() if value is not None}
