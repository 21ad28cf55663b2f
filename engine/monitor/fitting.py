"""`engine.fit`: from a reference to a baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.errors import FitError
from engine.monitor import scoring, sensitivity
from engine.monitor.baseline import Baseline
from engine.monitor.excerpt import Excerpt, excerpt_of
from engine.monitor.methods.choice import Method
from engine.monitor.methods.sample import Fitted, choose_rows, choose_stations
from engine.monitor.points import Points
from engine.monitor.rules import Rules
from engine.monitor.running import Condition, Running, Settling
from engine.reading import Data, read
from engine.stats.arrays import Ints, Mask
from engine.stats.series import run_edges

MOST_MODES = 200


def fit(
    data: Data,
    method: str = "auto",
    alpha: float = sensitivity.DEFAULT_ALPHA,
    *,
    events_per_week: float | None = None,
    stations: Sequence[str] | None = None,
    rows: tuple[int, int] | None = None,
    exclude_rows: Iterable[int | tuple[int, int]] = (),
    subgroup: str | int | None = None,
    by: str | None = None,
    recognise_modes: bool = False,
    running: Condition | None = None,
    settling: Settling = 0,
    covariance: Any = "sample",
    mean: Any = None,
    support: float = 0.75,
    weights: Any = None,
    components: int | None = None,
    scale: bool = True,
    robust: bool = True,
    health: bool | None = None,
    on_delay: int = 1,
    off_delay: int = 5,
) -> Baseline:
    """Learn what is normal from `data`, all of which is taken as the reference.

    method: "auto", "classical", "robust", "chebyshev" or "pca".
    alpha: the chance that a normal row signals, for the whole chart.
    events_per_week: false events a week, in place of alpha.
    stations: the columns to watch; by default every station with enough readings.
    rows: the first and last row of the reference, counted from 1.
    exclude_rows: rows to leave out of it, singly or as pairs of a first and a last.
    subgroup: a label column, or a size; there is then one score per subgroup.
    by: a label column; each of its values gets a chart of its own.
    recognise_modes: data without that column is judged by the chart that fits each row best.
    running: a condition such as "speed > 10"; other rows are neither fitted nor scored.
    settling: rows, or a time such as "10m", to wait after the condition comes true.
    covariance: "sample", "successive" for successive differences, or a known matrix.
    mean: the known mean that goes with a known matrix, as a sequence or by station name.
    support: the share of rows in the raw subset of "robust".
    weights: one per row, in place of those that "chebyshev" works out.
    components, scale, robust: for "pca", how many; of standardised stations; without outliers.
    health: whether drift, flat and dropout events are raised; by default only with "auto".
    on_delay, off_delay: points out of control that make an alarm, and in control that it bridges.
    """
    condition = None if running is None else Running.of(running, settling)
    rules = _checked(Rules(subgroup, by, condition, (), on_delay, off_delay))
    span = rows if np.shape(rows) == (2,) and np.asarray(rows).dtype.kind in "iu" else None  # type: ignore[arg-type]
    excerpt = excerpt_of(data if weights is None else read(data), span)
    table = excerpt.table
    how = Method(method, covariance, mean, support, weights, components, scale, robust, health)
    how = how.checked(table, rules)
    names = choose_stations(table, stations, subgroup, by, weights)
    chosen = choose_rows(excerpt.length, rows, exclude_rows)
    at = np.flatnonzero(chosen[excerpt.rows - 1])
    everything = rules.numbered(rules.rows(table, names, table.layout), excerpt.rows)
    rate = sensitivity.rows_per_week(_point_times(everything, at))
    alpha = sensitivity.alpha_of(alpha, events_per_week, rate)
    n, fitting = int(chosen.sum()), at
    notes = [f"Of the {n:,} rows, {len(at):,} were kept, in blocks spread evenly."] * (len(at) < n)
    if condition:
        fitting = at[condition.settled(everything, None)[0][at]]
        if not fitting.size:
            raise FitError(f"No row of the reference meets the running condition {condition}.")
        idle = words.count(len(at) - len(fitting), "row")
        notes.append(f"Rows count as running when {condition}; that leaves out {idle}.")
    fits = _per_mode(how, everything, fitting, alpha, notes)
    charts = {mode: fitted.chart for mode, fitted in fits.items()}
    charted = {name for chart in charts.values() for name in chart.stations}
    watched = [name for name in names if name in charted]
    layout = table.layout
    if not layout.long:
        layout = replace(layout, numbers=tuple(dict.fromkeys([*layout.numbers, *watched])))
    spans = [(int(a) + 1, int(b)) for a, b in zip(*run_edges(chosen), strict=True)]
    rules = replace(rules, recognise_modes=bool(recognise_modes))
    baseline = Baseline(method, charts, watched, spans, rules, rate, notes, layout)
    return _with_phase_one(baseline, excerpt, at, list(fits.values()))


def _checked(rules: Rules) -> Rules:
    subgroup = rules.subgroup
    if not isinstance(subgroup, str | None) and not (isinstance(subgroup, int) and subgroup > 1):
        raise FitError(f"A subgroup is a column name or a size of 2 or more, not {subgroup!r}.")
    if subgroup and (rules.by or rules.running):
        raise FitError("Subgroups cannot be combined with modes or a running condition.")
    if not isinstance(rules.by, str | None):
        raise FitError(f"Modes come from one column, given by its name, not {rules.by!r}.")
    for delay, least in ((rules.on_delay, 1), (rules.off_delay, 0)):
        if not isinstance(delay, int) or delay < least:
            raise FitError(f"A delay is a whole number of rows from {least}, not {delay!r}.")
    return rules


def _point_times(points: Points, at: Ints) -> pl.Series | None:
    if points.time is None:
        return None
    time = points.time.gather(at[:100_000])
    if points.groups is None:
        return time
    return time.filter(points.groups.gather(at[:100_000]).rle_id().is_first_distinct())


def _per_mode(
    how: Method, points: Points, at: Ints, alpha: float, notes: list[str]
) -> dict[str, Fitted]:
    """Adds to `notes`. A mode with too few rows is left unknown rather than fail the others."""
    if points.modes is None:
        fitted = how.fit(points, at, alpha)
        notes += fitted.notes
        return {"": fitted}
    labels = points.modes.gather(at)
    modes = labels.drop_nulls().unique(maintain_order=True).to_list()
    if not 0 < len(modes) <= MOST_MODES:
        raise FitError(
            f"Column {words.quoted(labels.name)} has {len(modes):,} different values in the "
            f"reference; a baseline takes 1 to {MOST_MODES} modes."
        )
    fits = {}
    for mode in modes:
        try:
            fits[mode] = how.fit(points, at[(labels == mode).fill_null(False).to_numpy()], alpha)
            notes += [f"In {words.quoted(mode)}: {note}" for note in fits[mode].notes]
        except FitError as error:
            notes.append(f"Rows of {words.quoted(mode)} will not be scored. {error}")
    if not fits:
        raise FitError(f"No mode can be fitted. {notes[-1].partition('scored. ')[2]}")
    return fits


def own_rows(baseline: Baseline, n: int) -> Mask:
    """Which of the `n` rows of the table that a baseline was just fitted to went into the fit."""
    own, rows = np.zeros(n, dtype=bool), baseline.reference_rows
    own[rows.filter("used")["row"].to_numpy() - 1] = True
    return own


def _with_phase_one(baseline: Baseline, excerpt: Excerpt, at: Ints, fits: list[Fitted]) -> Baseline:
    """Rows that the fit left out are judged as new ones."""
    table, position = excerpt.table, excerpt.rows.searchsorted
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
    points = replace(baseline.rules.numbered(baseline.rows_of(table), excerpt.rows), own=used)
    if baseline.rules.running:  # settling counts excluded rows too
        settled = baseline.rules.running.settled(points, None)[0]
        points = replace(points, running=settled)
    unsettled = replace(baseline.rules.running, settling=0) if baseline.rules.running else None
    judge = replace(baseline, rules=replace(baseline.rules, running=unsettled))
    step = scoring.step(
        judge, judge.start(), points if len(at) == len(points) else points[at], last=True
    )
    return replace(
        baseline,
        reference_scores=step.scores,
        reference_rows=pl.DataFrame(columns, nan_to_null=True),
    )
