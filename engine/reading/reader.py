"""The ways in: a whole table, batches, or batches fed to a consumer."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from engine import words
from engine.errors import AmbiguousError, NoRowsError, ReadError
from engine.reading.columns.chosen import with_known_columns, with_units
from engine.reading.incremental import NotStreamable, Reader
from engine.reading.layout import Layout, Options, ReadOptions
from engine.reading.names import unguarded
from engine.reading.records import records_of
from engine.reading.shape.combine import combined, one_after_another, side_by_side
from engine.reading.shape.side_by_side import SeveralTables
from engine.reading.sources.files import DAMAGED, Upload, files_under, opened
from engine.reading.sources.frames import as_frame, as_matrix
from engine.reading.sources.opened import Opened
from engine.reading.sources.raw import raw_of
from engine.reading.table import Table, recut
from engine.reading.text.header import distinct_names
from engine.reading.text.sections import OtherHeader, sections
from engine.reading.time.ordering import micros, typical_step
from engine.stats.gaussian.distances import LARGEST

# A path, a folder, a list of paths, pasted text, an Upload, a Table, a frame or a 2-D array.
Data = Any
Item = Path | Upload | pl.DataFrame | pl.LazyFrame

_BATCH_CELLS = 4_000_000
_COMPARABLE_RATES = 10
_REORDERED = "The header comes again with other columns, which were matched by name."


def read(data: Data, *, like: Layout | None = None, **options: Unpack[ReadOptions]) -> Table:
    """Read a file, several files, a folder, pasted text, a frame or an array as one table.

    `like` is the layout of an earlier file, such as `baseline.layout`; it settles whatever this one
    leaves open. Each option overrides one inference.
    """
    if isinstance(data, Table):
        return data
    items, chosen, like = _items(data), Options.of(options), like or Layout()
    if not items:
        matrix, names = as_matrix(data)
        usable = np.where(np.abs(matrix) < LARGEST, matrix, np.nan)
        values = pl.DataFrame(usable, schema=names, orient="row", nan_to_null=True)
        with naming(values, "the array"):
            with_known_columns(chosen, names)
        return with_units(Table(values, layout=Layout(numbers=tuple(names))), chosen.units)
    if len(items) == 1:
        return with_units(unguarded(_whole(items[0], chosen, like)), chosen.units)
    # A file that cannot settle its own date order borrows it from one that can.
    tables: dict[int, Table] = {}
    for last_chance in (False, True):
        for i, item in enumerate(items):
            try:
                tables[i] = tables.get(i) or _whole(item, chosen, like)
                like = like if like.columns else replace(tables[i].layout, options=like.options)
            except AmbiguousError:
                if last_chance:
                    raise
    names = distinct_names([_name(item) for item in items])
    whole = combined({name: tables[i] for i, name in enumerate(names)}, like.grid)
    return with_units(unguarded(whole), chosen.units, tables.values())


def read_batches(
    data: Data,
    rows: int | None = None,
    *,
    like: Layout | None = None,
    **options: Unpack[ReadOptions],
) -> Iterator[Table]:
    """The rows of `read` in batches of `rows`; the last batch has the complete notes.

    A wide file in time order is never held whole. That it is in order is checked in a first pass,
    which `stream` avoids.
    """
    _check_rows(rows)
    try:
        deque(_streamed(data, like, options), maxlen=0)
    except NotStreamable:
        return _sliced(read(data, like=like, **options), rows)
    return recut(_streamed(data, like, options), rows)


def stream[T](
    data: Data,
    consume: Callable[[Iterator[Table]], T],
    *,
    like: Layout | None = None,
    **options: Unpack[ReadOptions],
) -> T:
    """Feed the batches to `consume` in one pass.

    If a row turns out to be out of order, `consume` is interrupted and called again on the sorted
    rows, so it has to start afresh each time.
    """
    try:
        return consume(_streamed(data, like, options))
    except NotStreamable:
        return consume(_sliced(read(data, like=like, **options), None))


def read_records(data: Data, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """A table that need hold no readings, such as a log: text, and times where it has them."""
    if len(items := _items(data)) != 1:
        raise ReadError("Give one file or frame of records, with the names in its first row.")
    with _source(items[0], chosen := Options.of(options), None) as source:
        return records_of(source, chosen)


def _check_rows(rows: int | None) -> None:
    if rows is not None and rows < 1:
        raise ReadError(f"A batch needs at least one row, not {rows}.")


def _sliced(table: Table, rows: int | None) -> Iterator[Table]:
    rows = rows or max(1, _BATCH_CELLS // table.values.width)
    return (table[start : start + rows] for start in range(0, len(table), rows))


def _streamed(data: Data, like: Layout | None, options: ReadOptions) -> Iterator[Table]:
    items = [] if isinstance(data, Table) else _items(data)
    if len(items) != 1 or (isinstance(items[0], Path) and not items[0].is_file()):
        raise NotStreamable
    try:
        with _reader(items[0], chosen := Options.of(options), like or Layout()) as reader:
            yield from (with_units(unguarded(batch), chosen.units) for batch in reader.batches())
    except SeveralTables, OtherHeader:
        raise NotStreamable from None


def _items(data: Data) -> list[Item]:
    """The files or the frame that `data` stands for; none if it can only be an array."""
    if isinstance(data, str) and "\n" in data:
        return [Upload("the pasted text", data.encode(errors="replace"))]
    if isinstance(data, bytes):
        return [Upload("the data", data)]
    if isinstance(data, Upload):
        return [data]
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        if not path.is_dir():
            return [path]
        if files := files_under(path):
            return list(files)
        raise ReadError(f"The folder {words.quoted(str(path))} holds no CSV, xlsx or Parquet file.")
    if isinstance(data, Sequence) and all(isinstance(x, str | os.PathLike | Upload) for x in data):
        return [item for part in data for item in _items(part)]
    if hasattr(data, "read"):
        content = data.read()
        name = Path(str(getattr(data, "name", "the data"))).name
        return [Upload(name, content.encode() if isinstance(content, str) else content)]
    return [] if (frame := as_frame(data)) is None else [frame]


def _name(item: Item) -> str:
    return item.name if isinstance(item, Path | Upload) else "the frame"


def _title(item: Item) -> str:
    return name if (name := _name(item)).startswith("the ") else words.quoted(name)


@contextmanager
def _reader(item: Item, options: Options, like: Layout) -> Iterator[Reader]:
    options = options.after(like.options)
    with _source(item, options, like.sheet) as source:
        yield Reader.of(raw_of(source, options), options, like)


@contextmanager
def _source(item: Item, options: Options, sheet: str | None) -> Iterator[Opened]:
    with naming(item):
        if isinstance(item, Path | Upload):
            with opened(item, options, sheet) as source:
                yield source
        else:
            yield Opened(item)


@contextmanager
def naming(item: Item, title: str | None = None) -> Iterator[None]:
    """Any failure in the block becomes a ReadError that names the item."""
    start = f"Cannot read {title or _title(item)}: "
    try:
        yield
    except ReadError as error:
        if not error.named:
            error.args, error.named = (f"{start}{error}",), True
        raise
    except OSError as error:
        cause = error.strerror or "it is damaged or was cut short"
        raise ReadError(f"{start}{cause[0].lower()}{cause[1:]}.", named=True) from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ReadError(start + DAMAGED, named=True) from error


def _sections(item: Item, options: Options, like: Layout) -> list[Table]:
    """A table for each header of a text file; none if it has only one."""
    with _source(item, options.after(like.options), like.sheet) as source:
        if isinstance(source.content, pl.DataFrame | pl.LazyFrame):
            return []
        source.content.seek(0)
        first, *others = sections(source.content.read(), options.after(like.options))
    if not others:
        return []
    options = replace(options.after(like.options), encoding="utf_8")
    tables = [_whole(Upload(_name(item), first), options, like)]
    options = options.without_line_numbers()
    like = replace(tables[0].layout, options=options)
    for text in others:
        with suppress(NoRowsError):
            tables.append(_whole(Upload(_name(item), text), options, like))
    return tables


def _whole(item: Item, options: Options, like: Layout) -> Table:
    try:
        with _reader(item, options, like) as reader:
            return reader.whole()
    except OtherHeader:
        if len(parts := _sections(item, options, like)) < 2:
            raise
        return one_after_another(parts, [_REORDERED, *parts[0].notes])
    except SeveralTables as several:
        columns = several.time_columns
    chosen = words.match_names(like.options.time or (), columns)
    if len(chosen) == 1:
        return _whole(item, replace(options, time=tuple(chosen.values())), like)
    tables = {name: _whole(item, replace(options, time=(name,)), like) for name in columns}
    steps = [typical_step(micros(t.time)) or 1 for t in tables.values() if t.time is not None]
    if max(steps) > _COMPARABLE_RATES * min(steps) and not (options.grid or like.grid):
        raise AmbiguousError(
            f"Cannot read {_title(item)}: it holds {'two' if len(tables) == 2 else len(tables)} "
            "tables side by side, logged at different rates, each with its own time column "
            f"({words.names(columns)}); choose one of those as the time column.",
            "time",
            {name: words.names(table.stations, 2) for name, table in tables.items()},
        )
    notes = list(dict.fromkeys(note for table in tables.values() for note in table.notes))
    table = side_by_side(tables, notes, like.grid)
    options = replace(table.layout.options, time=options.time)
    return replace(table, layout=replace(table.layout, options=options))
