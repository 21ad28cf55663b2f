"""`engine.fit`: from a reference and a `Spec` to a baseline."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.baseline.baseline import Baseline
from engine.baseline.estimators.fitted import Fitted
from engine.baseline.estimators.method import Method
from engine.baseline.promise import Trial
from engine.baseline.reference.excerpt import Excerpt, excerpt_of
from engine.baseline.reference.sample import unknown_out_of_service, watched_stations
from engine.control import sensitivity
from engine.control.pauses import Pauses
from engine.control.points import Points, label
from engine.control.scheme import numbered, rows_of
from engine.control.spec import Spec
from engine.control.stretches import choose_rows, idle_exclusions, stretches_in
from engine.detect.step import step
from engine.errors import FitError
from engine.reading import Data, Table, read
from engine.reading.time.ordering import micros
from engine.stats.arrays import Ints, Mask

MOST_MODES = 200
_TIMED_POINTS = 100_000  # that the sampling rate is taken from


def fit(
    data: Data,
    method: str | None = None,
    alpha: float | None = None,
    *,
    spec: Spec | None = None,
    **choices: Any,
) -> Baseline:
    """Learn what is normal from `data`, all of which is the reference unless `rows` are given.

    The keywords are the fields of `engine.Spec`. With `spec`, such as that of another baseline,
    they change that one.
    """
    given = {
        name: value for name, value in (("method", method), ("alpha", alpha)) if value is not None
    }
    earlier, spec = spec, spec_of(spec, given | choices)
    excerpt = excerpt_of(
        read(data) if spec.weights is not None and not isinstance(data, Excerpt) else data,
        spec.stretches,
    )
    table = excerpt.table
    check_out_of_service(table, spec, earlier)
    if "rows" not in choices and spec.rows and (end := spec.stretches[-1][1]) > excerpt.length:
        raise FitError(
            f"The spec's reference ends in row {end:,}, and this data has "
            f"{words.count(excerpt.length, 'row')}; give other rows, or spec.for_other_rows()."
        )
    how = Method.of(spec, table, watched_stations(table, spec))
    spec, chosen = how.spec, choose_rows(excerpt.length, spec.rows, spec.exclude_rows)
    at = np.flatnonzero(chosen[excerpt.rows - 1])
    everything = numbered(rows_of(table, spec, how.stations, table.layout), spec, excerpt.rows)
    if spec.by and everything.modes is None:  # only later data may leave them to be recognised
        everything = replace(everything, modes=label(table, spec.by, "tell the modes apart"))
    rate = sensitivity.rows_per_week(_point_times(everything, at))
    if spec.events_per_week is None:
        spec = spec.changed(alpha=(alpha := spec.alpha or sensitivity.DEFAULT_ALPHA))
    else:
        alpha = sensitivity.alpha_for(spec.events_per_week, rate)

    idle_choices = (
        idle_exclusions(spec.exclude_rows, spec.stretches or [(1, excerpt.length)]),
        unknown_out_of_service(table, spec.out_of_service),
    )
    notes = [note for note in idle_choices if note]
    if len(at) < (n := int(chosen.sum())):
        notes.append(f"Of the {n:,} rows, {len(at):,} were kept, in blocks spread evenly.")
    fitting = _while_running(spec, everything, at, notes)
    fits = _per_mode(how, everything, fitting, alpha, notes)
    charts = tuple(fitted.chart for fitted in fits)
    charted = {name for chart in charts for name in chart.stations}
    watched, layout = [name for name in how.stations if name in charted], table.layout
    if not layout.long:
        layout = replace(layout, numbers=tuple(dict.fromkeys([*layout.numbers, *watched])))
    pauses = None if table.time is None else Pauses.of(excerpt.rows[at], micros(table.time)[at])
    baseline = Baseline(spec, charts, watched, layout, pauses, stretches_in(chosen), rate, notes)
    roles = {role.station: role for fitted in fits[::-1] for role in fitted.roles}
    baseline = replace(baseline, roles=tuple(roles[name] for name in watched if name in roles))
    return _with_phase_one(baseline, excerpt, at, fits)


def spec_of(spec: Spec | None, choices: dict[str, Any]) -> Spec:
    """The `spec`, or the default one, with these choices changed."""
    if not isinstance(spec, Spec | None):
        raise FitError(f"spec= takes a Spec, such as baseline.spec, not a {type(spec).__name__}.")
    return (spec or Spec()).changed(**choices)


def check_out_of_service(table: Table, spec: Spec, earlier: Spec | None) -> None:
    """Refuse a mistyped name. One from an `earlier` spec may have left the data for good."""
    added = [name for name in spec.out_of_service if name not in (earlier or Spec()).out_of_service]
    if problem := unknown_out_of_service(table, added):
        raise FitError(problem)


def own_rows(baseline: Baseline, n: int) -> Mask:
    """Which of the `n` rows of the table that a baseline was just fitted to went into the fit."""
    own, rows = np.zeros(n, dtype=bool), baseline.reference_rows
    own[rows.filter("used")["row"].to_numpy() - 1] = True
    return own


def _point_times(points: Points, at: Ints) -> pl.Series | None:
    if points.time is None:
        return None
    time = points.time.gather(at[:_TIMED_POINTS])
    if points.groups is None:
        return time
    return time.filter(points.groups.gather(at[:_TIMED_POINTS]).rle_id().is_first_distinct())


def _while_running(spec: Spec, points: Points, at: Ints, notes: list[str]) -> Ints:
    """Those of the points `at` that meet any running condition. Adds to `notes`."""
    if not (condition := spec.condition):
        return at
    running = at[condition.settled(points, None)[0][at]]
    if not running.size:
        raise FitError(f"No row of the reference meets the running condition {condition}.")
    idle = words.count(len(at) - len(running), "row")
    notes.append(f"Rows count as running when {condition}; that leaves out {idle}.")
    return running


def _per_mode(
    how: Method, points: Points, at: Ints, alpha: float, notes: list[str]
) -> list[Fitted]:
    """A fit per mode, but for any with too few rows. Adds to `notes`."""
    if points.modes is None:
        fitted = how.fit(points, at, alpha)
        notes += fitted.notes
        return [fitted]
    labels = points.modes.gather(at)
    modes = labels.drop_nulls().unique(maintain_order=True).to_list()
    if not 0 < len(modes) <= MOST_MODES:
        raise FitError(
            f"Column {words.quoted(labels.name)} has {len(modes):,} different values in the "
            f"reference; a baseline takes 1 to {MOST_MODES} modes."
        )
    fits, errors = [], []
    for mode in modes:
        try:
            fitted = how.fit(points, at[(labels == mode).fill_null(False).to_numpy()], alpha)
        except FitError as error:
            errors.append(error)
            notes.append(f"Rows of {words.quoted(mode)} will not be scored. {error}")
        else:
            fits.append(replace(fitted, chart=replace(fitted.chart, mode=mode)))
            notes += [f"In {words.quoted(mode)}: {note}" for note in fitted.notes]
    if not fits:
        raise FitError(f"No mode can be fitted. {errors[-1]}")
    return fits


def _with_phase_one(baseline: Baseline, excerpt: Excerpt, at: Ints, fits: list[Fitted]) -> Baseline:
    """With the scores of the reference's rows `at`. Those that the fit left out count as new."""
    table, position, spec = excerpt.table, excerpt.rows.searchsorted, baseline.spec
    used, weight = np.zeros(len(table), dtype=bool), np.full(len(table), np.nan)
    reason = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    for fitted in fits:
        used[position(fitted.sample.points.rows)] = True
        for why, rows in fitted.sample.left_out.items():
            reason = reason.scatter(position(rows), why)
        if fitted.weights:
            weight[position(fitted.weights[0])] = fitted.weights[1]
    columns = {"row": excerpt.rows[at], "used": used[at], "left_out": reason.gather(at)}
    if any(fitted.weights for fitted in fits):
        columns["weight"] = weight[at]
    points = replace(numbered(baseline.rows_of(table), spec, excerpt.rows), phase_one=used)
    # Settling counts the excluded rows too, so it is worked out before they go.
    points = replace(points, running=baseline.settled(points))
    judge = replace(baseline, spec=spec.changed(settling=0))
    scores = step(
        judge, judge.start(), points if len(at) == len(points) else points[at], last=True
    ).scores
    listed = pl.DataFrame(columns, nan_to_null=True)
    trial = _trial(fits) or Trial.of_scores(baseline.alpha, scores, listed)
    return replace(baseline, reference_scores=scores, reference_rows=listed, trial=trial)


def _trial(fits: list[Fitted]) -> Trial | None:
    """That of all modes together, if each held rows out."""
    trials = [fitted.trial for fitted in fits if fitted.trial]
    if len(trials) < len(fits):
        return None
    points, flagged = sum(one.points for one in trials), sum(one.flagged for one in trials)
    return replace(trials[0], points=points, flagged=flagged)
