"""Whether a monitor's stored baseline and state can be used."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

from engine.baseline.baseline import Baseline
from engine.detect.state import State
from engine.errors import FileError, ScoreError
from engine.workspace.monitors import Monitor
from engine.workspace.workspace import Workspace

Damage = Literal["settings", "baseline", "state"]


@dataclass(frozen=True)
class Examined:
    version: int  # of the baseline
    stored: bytes | None  # the state as the workspace holds it
    baseline: Baseline | None
    state: State  # a blank one if there is none that can be used
    damage: Damage | None


# By monitor. Pages ask every few seconds, and parsing is most of the work.
_latest: WeakKeyDictionary[Workspace, dict[int, Examined]] = WeakKeyDictionary()


def examine(workspace: Workspace, monitor: Monitor, stored: bytes | None) -> Examined:
    """Try the monitor's baseline with its `stored` state. Neither is parsed until it changes."""
    known = _latest.setdefault(workspace, {})
    last = known.get(monitor.id)
    if last is None or last.version != monitor.baseline:
        last = _examined(monitor.baseline, _baseline_of(workspace, monitor), stored)
    elif last.stored != stored:
        last = _examined(last.version, last.baseline, stored)
    known[monitor.id] = last
    return last


def forget_removed(workspace: Workspace) -> None:
    """Free what is remembered of monitors that are gone."""
    known = _latest.get(workspace, {})
    for removed in set(known) - set(workspace.monitors.editions()):
        known.pop(removed, None)


def _baseline_of(workspace: Workspace, monitor: Monitor) -> Baseline | None:
    try:
        return workspace.monitors.baseline(monitor.baseline)
    except FileError:
        return None


def _examined(version: int, baseline: Baseline | None, stored: bytes | None) -> Examined:
    state = State("")
    damage: Damage | None = None if baseline else "baseline"
    try:
        if stored:
            state = State.load(stored)
        if stored and baseline:
            baseline.step(state, None)  # raises unless they fit
    except FileError, ScoreError:
        state, damage = State(""), damage or "state"
    return Examined(version, stored, baseline, state, damage)
