"""A sample played back as a live monitor."""

from pathlib import Path

import engine
from dashboard import access
from dashboard.widgets.monitors import go_to


def start(name: str, path: Path, first_row: int) -> None:
    """Start it again if it has run before."""
    monitors, who = access.workspace().monitors, access.who()
    source = engine.Source("replay", str(path), first_row=first_row)
    for old in monitors.all():
        if (old.name, old.settings.source) == (name, source):
            monitors.remove(old, who=who)
    go_to(monitors.add(name, engine.study(path).baseline, engine.Settings(source), who=who))
