"""The false alarms that a baseline aims at, beside those that its own reference gave."""

import math
from dataclasses import dataclass

import polars as pl

from engine import words
from engine.control import sensitivity

_SURPRISE = 3.0  # sd of a Poisson count, by which the reference has to pass alpha to belie it
_ENOUGH = 1.0  # signals that alpha allows in a reference long enough to say anything about it


@dataclass(frozen=True)
class Trial:
    """How many points of the reference signalled at one alpha."""

    alpha: float
    points: int
    flagged: int
    held_out: bool  # each was judged by a fit without it

    @classmethod
    def of_scores(cls, alpha: float, scores: pl.DataFrame, rows: pl.DataFrame) -> Trial:
        """From a baseline's `reference_scores` and `reference_rows`, less what it left out."""
        kept = scores.join(rows.filter(pl.col("left_out").is_null()), "row", "semi")
        return cls(alpha, kept["severity"].count(), int(kept["out_of_control"].sum()), False)


def promise(alpha: float, rows_per_week: float | None, trial: Trial | None, point: str) -> str:
    """The aim, and how far the `trial` bears it out. A `point` is a "row" or a "subgroup"."""
    aim = f"Alpha is {alpha:.2g}, which aims at {sensitivity.frequency(alpha, rows_per_week)}."
    if trial is None or not trial.points:
        return f"{aim} No reference was tried against that."
    allowed, share = trial.alpha * trial.points, trial.flagged / trial.points
    tried = words.count(trial.points, f"reference {point}")
    if trial.held_out:
        tried += " held out of the fit"
    other = "" if math.isclose(trial.alpha, alpha) else f" at alpha {trial.alpha:.2g}"
    measured = f"Of {tried}, {trial.flagged:,} signalled{other} ({_percent(share)})"
    belied = trial.flagged > allowed + _SURPRISE * math.sqrt(allowed) + 1
    if belied:
        weekly = "" if rows_per_week is None else f", or {_round(share * rows_per_week)} a week"
        measured += f"{weekly}, so expect far more false alarms than that"
    if alpha * trial.points >= _ENOUGH:
        return f"{aim} {measured}."
    return (
        f"{aim} {measured}. The reference is too short to know "
        f"{'the true rate' if belied else 'whether the aim is met'}; that takes about "
        f"{_round_up(_ENOUGH / alpha):,} {point}s."
    )


def _percent(share: float) -> str:
    return f"{_round(100 * share)}%"


def _round_up(value: float) -> int:
    """To two digits.

    >>> _round_up(1_008.0), _round_up(370.4), _round_up(20.0)
    (1100, 380, 20)
    """
    step: int = 10 ** max(0, len(str(int(value))) - 2)
    return step * math.ceil(round(value / step, 6))


def _round(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.12g}"
