"""A whole table's state in a headline."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from engine import words
from engine.monitor import events
from engine.monitor.baseline import Baseline
from engine.monitor.ranking import Ranked
from engine.monitor.scoring import NOT_RUNNING, unscored_reasons

_BLIND = 3  # points without a score at the end, from which the present state is unknown


@dataclass(frozen=True)
class Verdict:
    state: Literal["in control", "needs attention", "out of control"]
    headline: str
    detail: str
    lead: tuple[str, ...] = ()  # the diagnoses of what is open and of what was worst


def verdict_of(
    baseline: Baseline,
    scores: pl.DataFrame,
    ranked: list[Ranked],
    too_short: bool,
    slow: tuple[str, ...],
) -> Verdict:
    """`too_short` says that the reference may be.

    `slow` are the sentences on slow drifts, which an alarm outranks.
    """
    judged, reasons = scores["severity"].is_not_null().arg_true(), unscored_reasons(scores)
    flagged, expected = int(scores["out_of_control"].sum()), len(judged) * baseline.alpha
    point = "subgroup" if baseline.rules.subgroup else "row"
    detail = (
        f"{flagged:,} of {words.count(len(judged), point)} crossed the limit; chance alone gives "
        f"{'about ' + format(expected, ',.0f') if expected >= 1 else 'less than 1'}."
    )
    if tally := sorted(reasons.value_counts().rows()):
        detail += (
            f" Not scored: {words.listing(f'{words.count(n, point)} ({why})' for why, n in tally)}."
        )
    if too_short:
        detail += " If these rows are normal too, the reference should be longer."
    if judged.is_empty():
        return Verdict("needs attention", "Nothing could be scored", detail)

    notable = [event for event in ranked if event.notable]
    going = [event for event in notable if event.found.open]
    now = next((event for event in going if event.kind == "alarm"), next(iter(going), None))
    lead = tuple(_told(baseline, event) for event in dict.fromkeys([now, *notable[:1]]) if event)
    if now and now.kind == "alarm":
        return Verdict("out of control", f"Out of control since {_start(now)}", detail, lead)
    lead = (*lead, *slow) if now else (*slow, *lead)
    if now:
        return Verdict("needs attention", f"Needs attention since {_start(now)}", detail, lead)
    earlier = f", after {words.count(len(notable), 'earlier event')}" * bool(notable)
    if scores.height - (after := judged[-1] + 1) >= _BLIND:
        since, why = words.when(scores["time"][after], scores["row"][after]), reasons[-1]
        if why != NOT_RUNNING:
            return Verdict("needs attention", f"Not scored since {since}: {why}", detail, lead)
        headline = f"Not running since {since}{earlier or '; in control until then'}"
        return Verdict("needs attention" if lead else "in control", headline, detail, lead)
    if slow:
        who = "a station has" if len(slow) == 1 else f"{len(slow)} stations have"
        return Verdict("needs attention", f"No alarm now, but {who} drifted", detail, lead)
    if notable:
        return Verdict("needs attention", f"In control now{earlier}", detail, lead)
    if len(ranked) > 3 * expected + 4 * np.sqrt(expected) + 3:
        return Verdict("needs attention", "No event stands out, but there are too many", detail)
    return Verdict("in control", "In control", detail)


def _told(baseline: Baseline, event: Ranked) -> str:
    summary = events.table_of(baseline, [event.group])["summary"][0]
    if event.found.open:
        return summary
    return f"Earlier{f', in the alarm from {_start(event)}' * (event.kind == 'alarm')}: {summary}"


def _start(event: Ranked) -> str:
    return words.when(event.what.start_time, event.what.start_row)
