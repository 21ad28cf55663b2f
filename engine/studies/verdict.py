"""The state of a study or a monitor in a headline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine import words
from engine.control.checks import CONDITIONS
from engine.detect.coverage import NOT_RUNNING, Coverage
from engine.detect.event_table import Event
from engine.detect.events.tally import ALARM, DRIFT
from engine.detect.state import State

_BLIND = 3  # points without a score at the end, from which the present state is unknown
_TOLD = 3  # open events whose diagnosis is given
_NAMED = 6  # stations, for each reason why they were not judged

Condition = Literal["in control", "needs attention", "out of control"]


@dataclass(frozen=True)
class Verdict:
    state: Condition
    headline: str
    detail: str
    lead: tuple[str, ...] = ()  # the diagnoses of what is open and of what was worst


@dataclass(frozen=True)
class Outstanding:
    """The events that a verdict rests on."""

    going: Sequence[Event]  # the notable ones that are open
    worst: Event | None  # of the notable ones that have ended
    ended: int  # how many those are
    every: int  # also those that could be chance
    conditions: Sequence[Event] = ()  # new ones that are open; they are in none of the above

    @classmethod
    def of(cls, events: Sequence[Event]) -> Outstanding:
        notable = [event for event in events if event["notable"]]
        ended = [event for event in notable if not event["open"]]
        going = [event for event in notable if event["open"]]
        new = [event for event in events if event["kind"] == CONDITIONS]
        worst, every = min(ended, key=rank, default=None), len(events) - len(new)
        return cls(going, worst, len(ended), every, [event for event in new if event["open"]])


def rank(event: Event) -> tuple[bool, bool, bool, float, int]:
    """Sorts the most pressing first: notable, then open, then an open alarm, then by weight."""
    is_alarm = event["open"] and event["kind"] == ALARM
    return (
        not event["notable"],
        not event["open"],
        not is_alarm,
        -event["weight"],
        event["start_row"],
    )


def verdict_of(state: State, events: Outstanding) -> Verdict:
    """After the rows that led to this `state`."""
    coverage, unjudged = state.coverage, state.coverage.unjudged
    parts = _of_points(coverage), _of_stations(unjudged), _of_conditions(events.conditions)
    detail = " ".join(filter(None, parts))
    going = sorted(events.going, key=rank)
    lead = [event["summary"] for event in going[:_TOLD]]
    if more := going[_TOLD:]:
        lead.append(f"{words.count(len(more), 'more event is', 'more events are')} open.")
    if (worst := events.worst) and not (going and going[0]["weight"] >= worst["weight"]):
        dated = "" if _start(worst) in worst["summary"] else f", at {_start(worst)}"
        lead.append(f"{'Over now' if going else 'Earlier'}{dated}: {worst['summary']}")
    if going:
        condition, since = _since(going)
        return Verdict(condition, f"{condition.capitalize()} since {since}", detail, tuple(lead))

    if not coverage.judged:
        return Verdict("needs attention", "Nothing could be scored", detail, tuple(lead))
    every = coverage.stations
    scope = f" in {every - len(unjudged):,} of {every:,} stations" if unjudged else ""
    earlier = f", after {words.count(events.ended, 'earlier event')}" if lead else ""
    if (blind := coverage.blind) and blind.points >= _BLIND:
        since = blind.since.when(state.zone)
        if blind.why != NOT_RUNNING:
            headline = f"Not scored since {since}: {blind.why}"
            return Verdict("needs attention", headline, detail, tuple(lead))
        headline = f"Not running since {since}{earlier or f'; in control until then{scope}'}"
        return Verdict("needs attention" if lead else "in control", headline, detail, tuple(lead))
    if lead:
        return Verdict("needs attention", f"In control now{scope}{earlier}", detail, tuple(lead))
    by_chance = coverage.judged * coverage.alpha
    if events.every > 3 * by_chance + 4 * math.sqrt(by_chance) + 3:
        return Verdict("needs attention", "No event stands out, but there are too many", detail)
    return Verdict("in control", f"In control{scope}", detail)


def _since(going: list[Event]) -> tuple[Condition, str]:
    """What open events amount to, and since when. Beside an alarm, a drift counts as one."""
    if going[0]["kind"] != ALARM:
        return "needs attention", _start(min(going, key=lambda event: event["start_row"]))
    off = [event for event in going if event["kind"] in (ALARM, DRIFT)]
    return "out of control", _start(min(off, key=lambda event: event["start_row"]))


def _of_points(coverage: Coverage) -> str:
    """How many points were flagged, how many chance would flag, and how many were not scored."""
    if not coverage.stations:
        return ""
    point, expected = coverage.point, coverage.judged * coverage.alpha
    by_chance = f"about {expected:,.0f}" if expected >= 1 else "less than 1"
    detail = (
        f"{coverage.flagged:,} of {words.count(coverage.judged, point)} crossed the limit; "
        f"chance alone gives {by_chance}."
    )
    if counts := coverage.unscored.items():
        unscored = words.listing(f"{words.count(n, point)} ({why})" for why, n in counts)
        detail += f" Not scored: {unscored}."
    return detail


def _of_stations(unjudged: dict[str, str]) -> str:
    groups = [
        f"{words.names([name for name in unjudged if unjudged[name] == why], _NAMED)} ({why})"
        for why in dict.fromkeys(unjudged.values())
    ]
    return f"Not judged: {'; '.join(groups)}." if groups else ""


def _of_conditions(events: Sequence[Event]) -> str:
    if not events:
        return ""
    since = _start(min(events, key=lambda event: event["start_row"]))
    names = dict.fromkeys(name for event in events for name in event["suspects"])
    return (
        f"The plant is in new conditions since {since} ({words.names(names, 3)}); that is no fault."
    )


def _start(event: Event) -> str:
    return words.when(event["start_time"], event["start_row"])
