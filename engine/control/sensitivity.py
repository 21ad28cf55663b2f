"""Alpha as false events a week, and back."""

from numbers import Real

import numpy as np
import polars as pl

from engine.errors import FitError
from engine.reading.time.ordering import micros, typical_step
from engine.reading.time.times import DAY

DEFAULT_ALPHA = 0.0027
_LEAST_ALPHA = 1e-12


def rows_per_week(time: pl.Series | None) -> float | None:
    """While the logger runs; pauses would only make false events rarer."""
    step = 0 if time is None else typical_step(micros(time[:100_000]))
    return 7 * DAY / step if step else None


def events_per_week(alpha: float, rate: float | None) -> float | None:
    """As if every row that signals by chance were an event of its own."""
    return None if rate is None else alpha * rate


def alpha_for(events: float, rate: float | None) -> float:
    """The alpha that allows so many false `events` a week, at `rate` rows a week."""
    if rate is None:
        raise FitError("False events a week need data with times; set alpha instead.")
    return float(np.clip(events / rate, _LEAST_ALPHA, 0.5))


def checked_events(events: object) -> float:
    if not isinstance(events, Real) or not 0 < float(events) < np.inf:
        raise FitError(f"False events a week must be a number above 0, not {events!r}.")
    return float(events)


def checked_alpha(alpha: object) -> float:
    if not isinstance(alpha, Real) or not _LEAST_ALPHA <= float(alpha) <= 0.5:
        raise FitError(
            "Alpha is the chance of a false alarm, from 1e-12 to 0.5 (0.0027 is usual), "
            f"not {alpha!r}."
        )
    return float(alpha)


def quiet_alpha(rate: float | None) -> float:
    """The usual alpha, or one false event a week where that is stricter."""
    return DEFAULT_ALPHA if rate is None else min(DEFAULT_ALPHA, alpha_for(1.0, rate))


def frequency(alpha: float, rate: float | None) -> str:
    """Such as "about 2 false events a week", at `rate` rows a week."""
    if rate is None:
        return f"one false signal in about {1 / alpha:,.0f} normal points"
    if (weekly := alpha * rate) < 0.5:
        return f"about one false event in {1 / weekly:,.0f} weeks"
    count = f"{float(f'{weekly:.2g}'):,g}"
    return f"about {count} false event{'' if count == '1' else 's'} a week"
