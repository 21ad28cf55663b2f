"""A whole table's state in a headline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from engine import words
from engine.control.scheme import Scheme
from engine.detect.event_table import diagnosed
from engine.detect.step import NOT_RUNNING, unscored_reasons
from engine.studies.ranking import Ranked

_BLIND = 3  # points without a score at the end, from which the present state is unknown


@dataclass(frozen=True)
class Verdict:
    state: Literal["in control", "needs attention", "out of control"]
    headline: str
    detail: str
    lead: tuple[str, ...] = ()  # the diagnoses of what is open and of what was worst


def verdict_of(
    scheme: Scheme,
    scores: pl.DataFrame,
    ranked: list[Ranked],
    slow_drifts: Sequence[str],
    *,
    reference_in_doubt: bool,
) -> Verdict:
    """The verdict on a table, from its scores, its events and the sentences on its slow drifts.

    With `reference_in_doubt` it adds that the reference may be too short.
    """
    judged = scores["severity"].is_not_null().arg_true()
    detail = _detail(scheme, scores)
    if reference_in_doubt:
        detail += " If these rows are normal too, the reference should be longer."
    if judged.is_empty():
        return Verdict("needs attention", "Nothing could be scored", detail)

    notable = [event for event in ranked if event.notable]
    now = open_alarm(ranked) or next((event for event in notable if event.found.open), None)
    lead = tuple(_told(scheme, event) for event in dict.fromkeys([now, *notable[:1]]) if event)
    if now and now.is_alarm:
        return Verdict("out of control", f"Out of control since {_start(now)}", detail, lead)
    lead = (*lead, *slow_drifts) if now else (*slow_drifts, *lead)
    if now:
        return Verdict("needs attention", f"Needs attention since {_start(now)}", detail, lead)
    earlier = f", after {words.count(len(notable), 'earlier event')}" if notable else ""
    if scores.height - (after := judged[-1] + 1) >= _BLIND:
        since = words.when(scores["time"][after], scores["row"][after])
        if (why := unscored_reasons(scores)[-1]) != NOT_RUNNING:
            return Verdict("needs attention", f"Not scored since {since}: {why}", detail, lead)
        headline = f"Not running since {since}{earlier or '; in control until then'}"
        return Verdict("needs attention" if lead else "in control", headline, detail, lead)
    if slow_drifts:
        who = "a station has" if len(slow_drifts) == 1 else f"{len(slow_drifts)} stations have"
        return Verdict("needs attention", f"No alarm now, but {who} drifted", detail, lead)
    if notable:
        return Verdict("needs attention", f"In control now{earlier}", detail, lead)
    by_chance = len(judged) * scheme.alpha
    if len(ranked) > 3 * by_chance + 4 * np.sqrt(by_chance) + 3:
        return Verdict("needs attention", "No event stands out, but there are too many", detail)
    return Verdict("in control", "In control", detail)


def open_alarm(ranked: list[Ranked]) -> Ranked | None:
    """The notable alarm that is still going on, if there is one: the table is out of control."""
    return next((one for one in ranked if one.notable and one.is_alarm and one.found.open), None)


def _detail(scheme: Scheme, scores: pl.DataFrame) -> str:
    """How many points were flagged, how many chance would flag, and how many were not scored."""
    judged, point = scores["severity"].count(), "subgroup" if scheme.spec.subgroup else "row"
    expected = judged * scheme.alpha
    by_chance = f"about {expected:,.0f}" if expected >= 1 else "less than 1"
    detail = (
        f"{scores['out_of_control'].sum():,} of {words.count(judged, point)} crossed the limit; "
        f"chance alone gives {by_chance}."
    )
    if counts := sorted(unscored_reasons(scores).value_counts().rows()):
        unscored = words.listing(f"{words.count(n, point)} ({why})" for why, n in counts)
        detail += f" Not scored: {unscored}."
    return detail


def _told(scheme: Scheme, event: Ranked) -> str:
    summary = diagnosed(scheme, event.group)["summary"]
    if event.found.open:
        return summary
    if event.is_alarm:
        return f"Earlier, in the alarm from {_start(event)}: {summary}"
    return f"Earlier: {summary}"


def _start(event: Ranked) -> str:
    return words.when(event.what.start_time, event.what.start_row)
