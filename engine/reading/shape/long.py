"""Long files, with one reading per row: recognising them, and a trace per station."""

import re
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from engine import words
from engine.errors import ReadError
from engine.reading import bounds
from engine.reading.cells import vocabulary
from engine.reading.layout import Long
from engine.reading.shape.grid import Trace
from engine.reading.shape.quality import marked_bad, names_quality, opc_columns
from engine.reading.table import Table
from engine.reading.tally import Tally
from engine.reading.text.header import distinct_names
from engine.reading.time.ordering import micros

_KEY = re.compile(
    r"(?:^|\b)(?:tag|tagname|tagpath|point|sensor|station|site|location|param|parameter|variable"
    r"|channel|signal|metric|device|item|series|pollutant|measurand|attribute|field|monitor|key"
    r"|instrument|machine|asset|node|var)(?: ?(?:name|id|index|path|code|num|number|no))?$"
    r"|^(?:name|path|id)$"
)
_VALUE = re.compile(
    r"^(?:(?:tag|var|float|numeric|sensor|raw|result|data) ?)?"
    r"(?:v|val|value|reading|result|wert|valor|valeur)$"
    r"|^(?:sample )?measurement$|^arithmetic mean$|\bconcentration$"
)
_UNIT = re.compile(
    r"^(?:eng(?:ineering)? ?|reporting )?(?:units?|uom)(?: of measure| abbreviation)?$"
)
_TYPED_VALUE = re.compile(r"(?:int|float|double|real|long) ?value")  # a tag fills one of these
_NEVER_KEY = re.compile(r"\b(?:poc|flag|qc|qualifier|comment|method|date|time)\b")


def find_long(
    time: pl.Series, labels: pl.DataFrame, numbers: pl.DataFrame, keys: tuple[str, ...] | None
) -> tuple[Long, list[str]] | None:
    """How to pivot a sample, and its columns of values; None if it is wide. `keys` may be given."""
    names = {name: vocabulary.plain(name) for name in labels.columns}
    unit = next((name for name in names if _UNIT.search(names[name])), None)
    value = [name for name in numbers.columns if _VALUE.search(vocabulary.plain(name))]
    typed = [name for name in numbers.columns if _TYPED_VALUE.fullmatch(vocabulary.plain(name))]
    value = typed or (value if len(value) == 1 else [])
    if keys is None:
        candidates = [
            name
            for name, plain in names.items()
            if not names_quality(name)
            and (name != unit or not value)
            and not _NEVER_KEY.search(plain)
            and labels[name].null_count() <= 0.05 * labels.height + time.null_count()
        ]
        keys = _keys(time, labels[candidates], bool(value), numbers.width) if candidates else ()
    if not keys:
        return None
    if not value:  # several quantities per station; positions and the like never vary within one
        group = pl.struct(pl.selectors.by_name(keys))
        both = numbers.hstack(labels[list(keys)].get_columns())
        most = (
            both.group_by(group.alias("\0"))
            .agg(pl.selectors.by_name(numbers.columns).n_unique())
            .max()
        )
        value = [name for name in numbers.columns if most[name][0] > 1] or numbers.columns
    return Long(keys, unit if unit not in keys else None), value


def _keys(time: pl.Series, labels: pl.DataFrame, valued: bool, width: int) -> tuple[str, ...]:
    """The fewest columns that, with the time, tell the rows apart; names before codes."""
    frame = pl.DataFrame([*labels, time.alias("\0")]).filter(time.is_not_null())

    def repeats(keys: list[str]) -> int:
        return frame.height - frame[["\0", *keys]].n_unique()

    def is_text(name: str) -> bool:
        return bool(frame[name].cast(pl.String).str.contains(r"\pL").any())

    def is_named(name: str) -> bool:
        return _KEY.search(vocabulary.plain(name)) is not None

    def overlaps(name: str) -> bool:
        """Whether its groups run at the same time, as stations do and batches do not."""
        when = pl.nth(-1)
        spans = (
            frame[[name, "\0"]]
            .group_by(pl.nth(0))
            .agg(when.min().alias("\0a"), when.max().alias("\0b"))
            .sort("\0a")
        )
        return 2 * (spans["\0a"][1:] <= spans["\0b"].cum_max()[:-1]).sum() >= max(
            1, spans.height - 1
        )

    distinct = {name: frame[name].n_unique() for name in labels.columns}
    options = [
        name
        for name in labels.columns
        if (is_named(name) or is_text(name))
        and (distinct[name] <= 0.5 * frame.height or (valued and is_named(name)))
    ]
    keys: list[str] = []
    while options and (left := repeats(keys)) > 0.02 * frame.height:
        after = {name: repeats([*keys, name]) for name in options}
        fewest = min(after.values())
        close = [name for name in options if after[name] <= fewest + 0.01 * left]
        best = min(close, key=lambda name: (not is_text(name), not is_named(name)))
        if left - fewest < 0.2 * left or not overlaps(best):
            break
        keys.append(best)
        options.remove(best)
    if (
        keys
        and (repeats([]) > 0.25 * frame.height or valued or is_named(keys[0]))
        and (repeats(keys) < 0.6 * repeats([]) or valued)
    ):
        return tuple(sorted(keys, key=labels.columns.index))
    # Tags logged at different instants, or a single tag: only the column names can tell.
    named = [
        name
        for name in options + keys
        if is_named(name) and (valued or (width == 1 and overlaps(name)))
    ]
    return tuple(sorted(named, key=lambda name: (-distinct[name], not is_text(name)))[:1])


def holds_several_quantities(values: Collection[str]) -> bool:
    """Whether each of these columns of values makes stations of its own."""
    return len(values) > 1 and not _are_typed(values)


def _are_typed(values: Collection[str]) -> bool:
    return all(_TYPED_VALUE.fullmatch(vocabulary.plain(name)) for name in values)


def keys_of(table: Table) -> pl.Series:
    """What names the station, or the stations, of each row."""
    assert table.layout.long is not None
    keys = table.layout.long.keys
    parts = [pl.nth(j).cast(pl.String).fill_null("(blank)") for j in range(len(keys))]
    return table.labels[list(keys)].select(pl.concat_str(parts, separator=" ").alias("key"))["key"]


def trusted(table: Table, opc: Collection[str], tally: Tally) -> Table:
    """Without the readings marked as bad. `opc` are columns known to hold OPC codes."""
    long, values = table.layout.long, table.values
    assert long is not None
    if _are_typed(values.columns):
        values = values.select(pl.coalesce(pl.all()))
    long = replace(long, opc=opc_columns(table.labels, opc))
    if (bad := marked_bad(table.labels, long.opc)).any():
        tally.bad_quality += sum(int((bad & column.is_not_null()).sum()) for column in values)
        values = pl.DataFrame([column.set(bad, None) for column in values])
    return replace(table, values=values, layout=replace(table.layout, long=long))


def other_labels(table: Table) -> list[str]:
    """Those that give neither the station, nor its unit, nor a reading's quality."""
    long = table.layout.long
    assert long is not None
    own = (*long.keys, long.unit)
    return [name for name in table.labels.columns if name not in own and not names_quality(name)]


def names_its_values(table: Table) -> bool:
    """Whether a station is named by its column of values, after its key."""
    assert table.layout.long is not None
    return table.values.width > 1 or table.layout.long.qualified


def split(table: Table) -> tuple[list[Trace], Table]:
    """A trace per station, and the table with only the labels that hold for a whole instant."""
    long, values, labels = table.layout.long, table.values, table.labels
    assert long is not None and table.time is not None
    key = keys_of(table).to_frame()
    bounds.check_columns(key.n_unique() * values.width, "stations")
    groups = key.with_row_index().group_by("key").agg("index").sort("key")
    times, units = micros(table.time), {}
    traces: list[Trace] = []
    names = distinct_names(
        [
            f"{key} {name}" if names_its_values(table) else key
            for key in groups["key"]
            for name in values.columns
        ]
    )
    for rows in groups["index"]:
        written = (
            labels[long.unit].gather(rows).drop_nulls().cast(pl.String)
            if long.unit
            else pl.Series(dtype=pl.String)
        )
        for column in values:
            name = names[len(traces)]
            if values.width == 1 and written.str.to_lowercase().n_unique() > 1:
                raise ReadError(
                    f"station {words.quoted(name)} comes in more than one unit "
                    f"({words.names(written.unique(maintain_order=True))}); add "
                    f"{words.quoted(written.name)} to the key columns, or export one unit."
                )
            traces.append((times[rows.to_numpy()], column.gather(rows).alias(name)))
            if unit := (
                written[0] if len(written) and values.width == 1 else table.units.get(column.name)
            ):
                units[name] = unit
    instants = len(set(times[:5_000].tolist()))
    head = labels.head(5_000).with_columns(pl.Series("\0", times[:5_000]))
    shared = [
        name
        for name in other_labels(table)
        if 2 * instants <= head.height and head[["\0", name]].n_unique() == instants
    ]
    note = (
        f"The file is long: {words.count(len(table), 'row')} of {words.names(values.columns)} "
        f"became {words.count(len(traces), 'station')}, named by {words.names(long.keys)}."
    )
    layout = replace(table.layout, units=units)
    return traces, replace(
        table,
        labels=pl.DataFrame([labels[name] for name in shared]),
        notes=[*table.notes, note],
        layout=layout,
    )
