"""Rows in named groups: from a label column, from stretches of rows, or from a file per group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from engine import words
from engine.baseline.reference.sample import choose_stations
from engine.control.continuity import cold_rows, usual_gap
from engine.control.points import label, points_of
from engine.control.stretches import choose_rows
from engine.errors import FitError
from engine.reading import Data, Layout, Table, read
from engine.stats.arrays import Floats, Ints, Mask
from engine.stats.gaussian.covariance import scattered
from engine.stats.series.order import spread_blocks

MOST_GROUPS = 100
_NO_LABEL = ["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null"]
# A column's name; a label per row; or for each group, its stretches as (first row, last row).
By = str | Sequence[Any] | Mapping[str, Any] | None


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows stay in time order, file after file."""

    stations: list[str]
    names: list[str]
    x: Floats  # (n, p) may have gaps, but no empty row and no constant column
    y: Ints  # (n,) positions in `names`
    rows: Ints  # in their own table
    cold: Mask  # rows that do not follow the one before
    sizes: Ints  # of the groups, before any sampling
    gap: int | None = None  # the longest regular step in time
    layout: Layout = field(default_factory=Layout)
    notes: list[str] = field(default_factory=list)

    def only(self, keep: Mask) -> Groups:
        at = np.flatnonzero(keep)
        cold = self.cold[at] | (np.diff(at, prepend=-2) > 1)
        return replace(self, x=self.x[at], y=self.y[at], rows=self.rows[at], cold=cold)

    def filled(self) -> Floats:
        """`x`, with gaps estimated within each group."""
        if not np.isnan(self.x).any():
            return self.x
        x, overall = self.x.copy(), np.nanmean(self.x, axis=0)
        for k in range(len(self.names)):
            own = x[self.y == k]
            own = np.where(np.isnan(own).all(axis=0), overall, own)
            center, scale = np.nanmean(own, axis=0), np.nanstd(own, axis=0)
            x[self.y == k] = center + scale * scattered((own - center) / np.where(scale, scale, 1))
        return x


def labels_of(table: Table, by: By) -> pl.Series:
    """Text for each row; null for those in no group."""
    if isinstance(by, str):
        return label(table, by, "take the groups from").replace(_NO_LABEL, [None] * len(_NO_LABEL))
    if not isinstance(by, Mapping):
        found = pl.Series("class", np.asarray(by).tolist(), strict=False)
        if len(found) != len(table) or found.dtype.is_nested():
            raise FitError(
                f"Give one label for each of the {len(table):,} rows, not {len(found):,}."
            )
        return (found.fill_nan(None) if found.dtype.is_float() else found).cast(pl.String)
    which = np.full(len(table), len(by))
    for k, (name, spans) in enumerate(by.items()):
        for span in [spans] if np.ndim(spans) == 1 else spans:
            at = np.flatnonzero(choose_rows(len(table), span, None))
            if (clash := at[(which[at] != len(by)) & (which[at] != k)]).size:
                other = words.names([str(list(by)[which[clash[0]]]), str(name)])
                raise FitError(
                    f"Row {clash[0] + 1:,} is in both {other}; keep the stretches apart."
                )
            which[at] = k
    return pl.Series("class", [*map(str, by), None], pl.String).gather(which)


def groups_of(
    data: Data | Mapping[str, Data],
    by: By,
    stations: Sequence[str] | None = None,
    *,
    more: Mapping[str, Data] | None = None,
    cells: int | None = None,
    least: int = 2,
) -> Groups:
    """`more` are further files, a group each. Past `cells`, blocks of rows stand for a group."""
    if isinstance(data, Mapping) == (by is not None):
        raise FitError(
            "Give either a dict of each group's data, or one table and by=, its column of labels."
        )
    parts: list[tuple[Table, pl.Series]] = []
    if by is not None:
        parts.append((table := read(data), labels_of(table, by)))
    for name, source in [*(data.items() if by is None else ()), *(more or {}).items()]:
        table = read(source, like=parts[0][0].layout if parts else None)
        parts.append((table, pl.repeat(str(name), len(table), eager=True)))
    names = list(
        dict.fromkeys(n for _, s in parts for n in s.drop_nulls().unique(maintain_order=True))
    )
    if isinstance(by, Mapping):
        names = list(dict.fromkeys([*(str(n) for n in by if str(n) in names), *names]))
    if not least <= len(names) <= MOST_GROUPS:
        raise FitError(
            f"This takes {least} to {MOST_GROUPS} groups, and there "
            f"{'is only ' + words.names(names) if len(names) == 1 else f'are {len(names):,}'}; "
            "choose other labels, or add a file or a period."
        )
    chosen = wanted = choose_stations(parts[0][0], stations, by)
    for table, _ in parts[1:] if stations is None else ():
        chosen = list(words.match_names(chosen, [*table.stations, *table.labels.columns]))
    if not chosen:
        raise FitError("The files have no station in common; stations are matched by name.")
    most = max(1_000, cells // len(chosen) // len(names)) if cells else None
    return _usable(_gathered(parts, chosen, names, most), wanted)


def _gathered(
    parts: list[tuple[Table, pl.Series]], stations: list[str], names: list[str], most: int | None
) -> Groups:
    pieces, sizes, gaps = [], np.zeros(len(names), np.int64), []
    for table, labels in parts:
        y = labels.replace_strict(names, range(len(names)), default=-1).fill_null(-1).to_numpy()
        keep = y >= 0
        sizes += np.bincount(y[keep], minlength=len(names))
        for k in np.flatnonzero(sizes > most) if most else ():
            keep[y == k] = spread_blocks(int((y == k).sum()), most or 0, blocks=10)
        points = points_of(table, stations, needed_by="this")
        points = points if keep.all() else points[np.flatnonzero(keep)]
        gaps.append(usual_gap(points))
        pieces.append((points.finite(), y[keep], points.rows, cold_rows(points, gaps[-1])))
    x, y, rows, cold = (
        pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    )
    sampled = f"Of {sizes.sum():,} rows, {len(x):,} are used, in blocks spread over each group."
    notes, gap = [sampled] if len(x) < sizes.sum() else [], max(filter(None, gaps), default=None)
    return Groups(stations, names, x, y, rows, cold, sizes, gap, parts[0][0].layout, notes)


def _usable(groups: Groups, wanted: list[str]) -> Groups:
    """Without the empty rows, and the stations that are constant or that some group lacks."""
    present = ~np.isnan(groups.x)
    counts = np.array([present[groups.y == k].sum(axis=0) for k in range(len(groups.names))])
    if empty := [name for name, row in zip(groups.names, counts, strict=True) if not row.any()]:
        raise FitError(f"There are no readings in {words.names(empty)}; choose other rows.")
    keep = (counts >= np.minimum(counts.max(axis=1, keepdims=True) / 2, 30)).all(axis=0)
    keep &= np.fmax.reduce(groups.x) > np.fmin.reduce(groups.x)
    if not keep.any():
        raise FitError("No station both varies and has readings in every group; choose other rows.")
    stations = [name for name, kept in zip(groups.stations, keep, strict=True) if kept]
    if aside := [name for name in wanted if name not in stations]:
        note = f"Left out, as constant or lacking in some group: {words.names(aside)}."
        groups = replace(
            groups, stations=stations, x=groups.x[:, keep], notes=[*groups.notes, note]
        )
    some = np.count_nonzero(present[:, keep], axis=1) > 0
    if some.all():
        return groups
    lost = np.bincount(groups.y[~some], minlength=len(groups.names))
    return replace(groups.only(some), sizes=groups.sizes - lost)
