"""How much of the data so far was judged, since silence is not health."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from engine import words
from engine.control.points import Points
from engine.control.scheme import Scheme
from engine.detect.events.place import Place

NO_READINGS, NOT_RUNNING = "no readings", "not running"
_NO_REASONS = pl.Series(dtype=pl.String)


@dataclass(frozen=True)
class Blind:
    """The latest points, none of which has a score."""

    since: Place
    points: int
    why: str  # for the last of them


@dataclass(frozen=True)
class Coverage:
    """With all that a verdict needs of the baseline, so that it can be given without that."""

    alpha: float = 0.0
    point: str = "row"  # or "subgroup"
    judged: int = 0  # points
    flagged: int = 0  # of those, the ones out of control
    unscored: dict[str, int] = field(default_factory=dict)  # by reason
    blind: Blind | None = None
    stations: int = 0  # of the baseline or the data; 0 before any row
    unjudged: dict[str, str] = field(default_factory=dict)  # some of those, each with the reason

    def after(
        self, scheme: Scheme, rows: Points, scores: pl.DataFrame, unwatched: Sequence[str]
    ) -> Coverage:
        """With another batch, whose data also had the `unwatched` stations."""
        if not len(rows) and not scores.height:
            return self
        severity = scores["severity"]
        reasons = unscored_reasons(scores) if severity.has_nulls() else _NO_REASONS
        counts = Counter(dict(reasons.value_counts().rows()) if len(reasons) else {})
        unjudged = self._unjudged(scheme, rows, unwatched)
        return Coverage(
            scheme.alpha,
            scheme.spec.point,
            self.judged + severity.count(),
            self.flagged + int(scores["out_of_control"].sum()),
            dict(sorted((counts + Counter(self.unscored)).items())),
            self._blind(scores, reasons),
            len({*scheme.stations, *unjudged}),
            unjudged,
        )

    def _unjudged(self, scheme: Scheme, rows: Points, unwatched: Sequence[str]) -> dict[str, str]:
        found = self.unjudged if self.stations else dict.fromkeys(scheme.stations, NO_READINGS)
        spec, heard = scheme.spec, rows.with_readings(scheme.stations) if found else set()
        found = {name: why for name, why in found.items() if name not in heard}
        chosen = unwatched if spec.stations is None else words.match_names(unwatched, spec.stations)
        for name in unwatched:
            found[name] = "too few readings in the reference" if name in chosen else "not chosen"
        found |= dict.fromkeys(spec.out_of_service, "out of service")
        for driver in list(found):
            for name in (name for chart in scheme.charts for name in chart.tied_to(driver)):
                found.setdefault(name, f"tied to {words.quoted(driver)}")
        return found

    def _blind(self, scores: pl.DataFrame, reasons: pl.Series) -> Blind | None:
        severity = scores["severity"]
        if not scores.height or severity[-1] is not None:
            return None if scores.height else self.blind
        first = severity.is_not_null().arg_true()[-1] + 1 if severity.count() else 0
        if self.blind and not first:
            return Blind(self.blind.since, self.blind.points + scores.height, reasons[-1])
        since = Place(scores["row"][first], scores["time"].dt.epoch("us")[first])
        return Blind(since, scores.height - first, reasons[-1])


def unscored_reasons(scores: pl.DataFrame) -> pl.Series:
    """Why each point that has no score has none, in order."""
    if "unscored" in scores:
        return scores["unscored"].drop_nulls()
    return pl.repeat(NO_READINGS, scores["severity"].null_count(), eager=True)
