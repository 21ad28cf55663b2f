"""Rows through the bands, their limits and the departures, learning as they go."""

from dataclasses import dataclass

import numpy as np

from engine.stats.arrays import Floats
from engine.stats.following.bands import HAS_LEVEL, Averages
from engine.stats.following.departures import Departure, Places
from engine.stats.following.learning import Learnt, Lesson
from engine.stats.following.signals import Rules, signals
from engine.stats.following.suspicion import Outcome, Wake, followed
from engine.stats.products import one_thread


@dataclass(frozen=True, eq=False)
class Past:
    """All that the rows so far leave for the next."""

    points: int  # how many those are
    left: int  # rows until the lesson ends
    learnt: Learnt
    lesson: Lesson
    averages: Averages
    roughness: Floats
    wake: Wake
    going: list[Departure]

    @classmethod
    def after(cls, learnt: Learnt) -> Past:
        """Before any row, with what has been learnt elsewhere."""
        p = learnt.centers.shape[1]
        fresh = Lesson.none(p), Averages.none(p), np.ones(p), Wake.none(p)
        return cls(0, learnt.lesson_rows, learnt, *fresh, [])


def course(z: Floats, places: Places, rules: Rules, past: Past) -> tuple[Outcome, Past]:
    """Of one or more rows of standardised readings (n, p)."""
    ratios, residuals, limits = (np.empty(z.shape, order="F") for _ in range(3))
    at, found = 0, dict[tuple[int, int], Departure]()
    while at < len(z):
        part = slice(at, at := min(len(z), at + past.left))
        with one_thread():
            block = np.ascontiguousarray(z[part])
            outcome, past = _within_a_lesson(block, places[part], rules, past)
        ratios[part], limits[part] = outcome.ratios, outcome.limits
        residuals[part] = outcome.residuals
        found |= {(one.raised, one.station): one for one in outcome.departures}
    return Outcome(ratios, residuals, limits, [found[key] for key in sorted(found)]), past


def _within_a_lesson(z: Floats, places: Places, rules: Rules, past: Past) -> tuple[Outcome, Past]:
    learnt, (d, averages) = past.learnt, past.averages.bands(z, places.clock)
    d -= learnt.centers[:, None]
    seen = signals(d, learnt, rules, past.roughness)
    outcome, suspect, wake = followed(seen, places, past.points, rules, past.going, past.wake)
    # A fault teaches nothing of a station's level, and no more of its changes than their limit.
    filled = np.isnan(d) | (suspect & HAS_LEVEL[:, None, None])
    taught = seen.implied + np.where(filled, 0, np.clip(seen.residuals, -seen.limits, seen.limits))
    terms = np.where(filled, np.nan, seen.terms)
    levels = np.where(filled[HAS_LEVEL], np.nan, d[HAS_LEVEL]).swapaxes(0, 1)
    levels += learnt.centers[HAS_LEVEL]
    lesson = past.lesson.with_rows(taught / learnt.scales[:, None], filled, terms, levels)
    if not (left := past.left - len(z)):
        learnt, lesson = learnt.after(lesson), Lesson.none(z.shape[1])
        left = learnt.lesson_rows
    going = [one for one in outcome.departures if not one.over]
    after = Past(past.points + len(z), left, learnt, lesson, averages, seen.roughness, wake, going)
    return outcome, after
