"""`engine.association_rules`: which stations alarm together, and what else comes in company."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from engine import words
from engine.analysis.patterns.categories import categories, is_events, named_columns
from engine.errors import FitError
from engine.reading import Data, read_records
from engine.stats.inference.itemsets import frequent

_MOST_ITEMS, _MOST_SETS = 300, 3_000
_LEAST_RECORDS = 5
_NEAR = 5  # rows between the starts of events that count as together
_SCHEMA: dict[str, Any] = {
    "if": pl.List(pl.String),
    "then": pl.String,
    "count": pl.Int64,
    "a": pl.Int64,
    "b": pl.Int64,
}


@dataclass(frozen=True, eq=False)
class AssociationRules:
    summary: str
    # if, then, count, support, confidence, lift, p_value (Fisher's), and beyond_chance, which
    # allows for the number of rules tried. The clearest come first.
    table: pl.DataFrame
    records: int
    notes: list[str]


def association_rules(
    data: Data | Sequence[Sequence[str]],
    columns: Sequence[str] | None = None,
    *,
    support: float = 0.01,
    confidence: float = 0.5,
    size: int = 3,
) -> AssociationRules:
    """Rules of up to `size` items, in at least two records and a `support` share of them.

    data: events, of which those that start together make one record of their suspects; a list of
        items per record; or a table, where an item is a column's value, or a column that says yes.
    columns: those to take items from. Naming any makes each event a record of its own.
    """
    if not (0 <= support <= 1 and 0 <= confidence <= 1 and size in range(2, 6)):
        raise FitError(
            "Support and confidence are shares from 0 to 1, and a rule has 2 to 5 items."
        )
    frame = _records(data, columns)
    if (n := frame.height) < _LEAST_RECORDS:
        raise FitError(f"Rules need {_LEAST_RECORDS} records or more, not {n}; collect more first.")
    least = max(2, int(np.ceil(support * n - 1e-9)))
    items = (
        _items(frame).group_by("item").agg("record").filter(pl.col("record").list.len() >= least)
    )
    items = items.sort(pl.col("record").list.len(), "item", descending=[True, False])
    notes = []
    if items.height > _MOST_ITEMS:
        notes.append(f"Only the {_MOST_ITEMS} commonest items were tried.")
    names, holds = (
        items["item"].to_list(),
        np.zeros((min(items.height, _MOST_ITEMS), n), dtype=bool),
    )
    for row, records in zip(holds, items["record"], strict=False):
        row[records.to_numpy()] = True
    counts = frequent(holds, least, size, _MOST_SETS)
    rows = [
        ([names[i] for i in given], names[j], both, counts[given], counts[(j,)])
        for found, both in counts.items()
        for j in found
        if (given := tuple(i for i in found if i != j))
        # A longer rule has to say more than every shorter one within it.
        and both / counts[given] >= confidence
        and not any(_as_good(counts, given, j, i) for i in given[: len(given) * (len(given) > 1)])
    ]
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    both, a, b = (table[name].to_numpy() for name in ("count", "a", "b"))
    # The normal law serves where the exact sum would be long.
    spread = np.sqrt(np.maximum(a * b * (1 - a / n) * (1 - b / n) / (n - 1), 1e-12))
    p_value, few = stats.norm.sf((both - 0.5 - a * b / n) / spread), spread < 10
    p_value[few] = stats.hypergeom.sf(both[few] - 1, n, a[few], b[few])
    tried = max(len(counts), len(holds) * (len(holds) - 1) // 2)
    table = table.drop("a", "b").with_columns(
        support=both / n,
        confidence=both / a,
        lift=both * n / (a * b),
        p_value=p_value,
        beyond_chance=p_value * tried < 0.05,
    )
    table = table.sort(
        "p_value", "lift", "confidence", "then", descending=[False, True, True, False]
    )
    return AssociationRules(_summary(table, n), table, n, notes)


def _as_good(counts: dict[tuple[int, ...], int], given: tuple[int, ...], j: int, drop: int) -> bool:
    def confidence(items: tuple[int, ...]) -> float:
        return counts[tuple(sorted((*items, j)))] / counts[items]

    return confidence(tuple(i for i in given if i != drop)) >= confidence(given) - 0.05


def _records(data: Data, columns: Sequence[str] | None) -> pl.DataFrame:
    if isinstance(data, list) and all(isinstance(row, list | tuple | set) for row in data):
        return pl.DataFrame(
            {"items": [list(map(str, row)) for row in data]}, {"items": pl.List(pl.String)}
        )
    frame = data if isinstance(data, pl.DataFrame) else read_records(data)
    found = categories(frame)
    if columns is not None or not is_events(frame):
        return found[named_columns(found, columns)] if columns else found
    events = frame.select("start_row", found["suspects"]).sort("start_row")
    together = (pl.col("start_row").diff().fill_null(0) > _NEAR).cum_sum().alias("together")
    return events.group_by(together).agg(pl.col("suspects").explode().drop_nulls())[["suspects"]]


def _items(frame: pl.DataFrame) -> pl.DataFrame:
    parts = []
    for column in frame:
        part = column.alias("item").to_frame().with_row_index("record")
        if column.dtype == pl.Boolean:
            parts.append(part.filter("item").with_columns(item=pl.lit(column.name)))
        elif column.dtype == pl.List:
            parts.append(part.explode("item").unique())
        else:
            parts.append(part.with_columns(item=pl.lit(f"{column.name} = ") + pl.col("item")))
    return pl.concat(parts).drop_nulls()


def _summary(table: pl.DataFrame, n: int) -> str:
    clear = table.filter("beyond_chance")
    if clear.is_empty():
        return (
            f"In {words.count(n, 'record')}, nothing comes together more often than chance allows."
        )
    given, then, confidence, lift = clear["if", "then", "confidence", "lift"].row(0)
    return (
        f"With {words.names(given)} comes {words.quoted(then)} {confidence:.0%} of the time, "
        f"{lift:.1f} times as often as usual. Of {words.count(table.height, 'rule')} in {n:,} "
        f"records, {clear.height:,} {'is' if clear.height == 1 else 'are'} beyond chance."
    )
