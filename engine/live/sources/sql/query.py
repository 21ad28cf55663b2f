"""A query that is run again and again for the rows that are new.

No value of its rising column is trusted to mean "read up to here". Rows are known by identity in a
ledger; each poll reads the ledger's top block again, and an audit finds new rows in the others.
"""

import re
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from engine import words
from engine.baseline.baseline import Baseline
from engine.live.incident import Incident, left_out, reset
from engine.live.intake.parsing import Parsed, Parser
from engine.live.sources.poller import Batch, Poller, new_origin
from engine.live.sources.sql.audit import Audit
from engine.live.sources.sql.databases import Crowded
from engine.live.sources.sql.identity import Difference, digests_of, telling_columns
from engine.live.sources.sql.ledger import Block, Key, Ledger
from engine.live.sources.sql.place import Place
from engine.live.sources.sql.selection import EVERY_ROW, Page, Selection, database_of
from engine.reading.reader import naming
from engine.stats.arrays import Ints, Mask
from engine.workspace.cursors import Cursor
from engine.workspace.events import LOST
from engine.workspace.settings import Source

_MOST_ROWS, _LEAST_ROWS = 10_000, 100  # new ones in a page
_MOST_KNOWN = 100_000  # rows in a page that were read before
_LOAD, _LOCKED = 0.1, 0.005  # shares of the time for which it may query, and keep writers out
_DAY_FIRST = re.compile(r"\s*\d\d?[./-]")  # or month first: such text does not sort by time
_EMPTIED = (
    "The rows that were read last are no longer in the table, as when it is emptied or replaced. "
    "It is read again from its start; rows that came and went in between cannot be counted."
)


@dataclass
class _Found:
    names: list[str] = field(default_factory=list)
    rows: list[Any] = field(default_factory=list)  # the new ones
    incidents: list[Incident] = field(default_factory=list)
    read: int = 0


class _Compared(NamedTuple):
    block: Block
    page: Page
    rest: Key | None  # the first value of the block's rows that the page had no room for
    digests: Ints
    difference: Difference


class Query(Poller):
    may_hang = True

    def __init__(self, source: Source, baseline: Baseline, cursor: Cursor):
        super().__init__(source, baseline, cursor)
        self._database, self._ledger = database_of(source), Ledger(cursor)
        self._place = cursor.get(Place, "query") or Place()
        self._parser: Parser | None = None
        self._page, self._rests_until = _MOST_ROWS, 0.0

    def poll(self, stored: int) -> Batch | None:
        if (start := time.monotonic()) < self._rests_until:
            return None
        locked = self._database.locked
        with closing(self._database):
            found = self._new_rows(stored)
        more, place = self._stale() is not None, self._place
        self.unsettled = more
        if not more:
            self._keep(start=None, had=None)
        busy = 0.0 if more or found.rows else (time.monotonic() - start) / _LOAD
        self._rests_until = start + max(busy, (self._database.locked - locked) / _LOCKED)
        if not (found.rows or found.incidents or more):
            return None
        tables = []
        if found.rows:
            parsed = self._parsed(found)
            tables, found.incidents = [parsed.table], found.incidents + parsed.incidents
        return Batch(tables, found.incidents, place.origin, place.replaces, more=more)

    @cached_property
    def _selection(self) -> Selection:
        found = Selection.of(self._database, self.source, by_insertion=self._place.by_insertion)
        self._keep(by_insertion=found.key != found.column)
        return found

    @cached_property
    def _audit(self) -> Audit:
        return Audit(self._selection, self._ledger)

    def _new_rows(self, stored: int) -> _Found:
        found, ledger = _Found(), self._ledger
        if not self._place.origin:  # it is new, was moved, or is of 0.1.0
            self._start_again(stored if self._place.start is not None else 0)
        if self._stale() is None:
            top = self._compared(ledger.top)
            # Coarse rows may equal those that had their ids before.
            reused = 2 * top.difference.changed.sum() > ledger.top.rows
            if ledger.top.rows and (reused or len(top.difference.gone) == ledger.top.rows):
                found.incidents.append(reset("emptied", _EMPTIED))
                self._start_again(stored, forget=bool(reused))
            else:
                # Rows of the top block go last, as those of the others were written before.
                if (block := self._audit.run()) and self._stale() is None:
                    self._enter(self._compared(block), found)
                self._read_stale(found, audited=True)
                self._enter(top, found)
        self._read_stale(found)
        return found

    def _read_stale(self, found: _Found, *, audited: bool = False) -> None:
        """Until there is enough for a batch."""
        while found.read < _MOST_ROWS and (block := self._stale()):
            compared = self._compared(block)
            if audited and compared.difference.new.any():
                self._audit.watch(block)
            self._enter(compared, found)

    def _stale(self) -> Block | None:
        return next((block for block in self._ledger.every if block.stale), None)

    def _start_again(self, stored: int, *, forget: bool = False) -> None:
        self._ledger.collapse(forget=forget)
        replaces = (max(1, stored - _MOST_KNOWN), stored) if stored else None
        self._keep(origin=new_origin(), replaces=replaces)

    def _compared(self, block: Block) -> _Compared:
        page, rest = self._page_of(block)
        if page.rows and not self._place.content:
            layout = self._parser_for(page.names, page.rows).layout
            columns = telling_columns(layout, self._selection.column, self.baseline.stations)
            self._keep(identity=columns[0], content=columns[1])
        digests = digests_of(page, self._place.identity, self._place.content)
        by_time = self._place.identity.count(self._selection.column) > 1
        difference = Difference.of(self._ledger.digests(block), digests, by_time=by_time)
        return _Compared(block, page, rest, digests, difference)

    def _enter(self, compared: _Compared, found: _Found) -> None:
        """Bring the ledger up to date, and add what is new to what was `found`."""
        block, page, rest, digests, difference = compared
        if block.stale or difference.new.any() or len(difference.gone):
            self._ledger.renew(
                block, page.keys, digests, None if rest is None else (rest, difference.gone)
            )
        if rest is None and not difference.purged:  # they may come again, under other values
            self._keep(origin=new_origin())
        column = page.names.index(self._selection.column)
        if difference.changed.any():
            example = words.quoted(str(page.rows[int(difference.changed.argmax())][column]))
            why = (
                f"that changed in the table once read, such as {example}. The first version stays."
            )
            found.incidents.append(
                left_out("revised", why, digests[difference.changed, 1].tolist())
            )
        rows = [page.rows[at] for at in np.flatnonzero(self._wanted(page, difference.new, found))]
        found.names, found.read = page.names, found.read + len(page.rows)
        found.rows += rows
        if rows and rows[-1][column] is not None:
            self._keep(reached=str(rows[-1][column]))

    def _wanted(self, page: Page, new: Mask, found: _Found) -> Mask:
        """The new rows, unless it was told where to start."""
        place, sides = self._place, np.array(page.sides)
        if place.start is None or not page.rows:
            return new
        if place.had is None:
            if passed := int((new & (sides < 0)).sum()):
                found.incidents.append(Incident(LOST, "moved", _passed_over, passed))
            return sides >= 0
        if self._parser_for(page.names, page.rows).layout.clock:  # stored rows are known again
            return new
        return (sides > 0) | ((sides == 0) & (np.cumsum(sides == 0) > place.had))

    def _page_of(self, block: Block) -> tuple[Page, Key | None]:
        """It ends with the last row of a value. If rows are left, it gives their first value."""
        page, most = self._between_commits(block, min(block.rows, _MOST_KNOWN))
        while len(page.keys) == most:
            end = page.keys.index(last := page.keys[-1])
            unsorted = block.null or (isinstance(last, str) and _DAY_FIRST.match(last))
            if end and not unsorted:
                return page[:end], last
            most = EVERY_ROW if unsorted else 4 * most
            page = self._selection.page(block, most, self._place.start)
        return page, None

    def _between_commits(self, block: Block, known: int) -> tuple[Page, int]:
        """A page, and the most rows that it could have. It shrinks until no writer is held up."""
        while True:
            most = known + self._page
            with suppress(Crowded):
                page = self._selection.page(block, most, self._place.start, insist=False)
                self._page = min(_MOST_ROWS, self._page * 5 // 4)
                return page, most
            if self._page <= _LEAST_ROWS:
                most = known + _MOST_ROWS
                return self._selection.page(block, most, self._place.start), most
            self._page = max(_LEAST_ROWS, self._page // 4)

    def _parsed(self, found: _Found) -> Parsed:
        parser, rows = self._parser_for(found.names, found.rows), found.rows
        if not parser.layout.clock:  # then its column is all that gives their order
            with suppress(TypeError):
                rows = sorted(rows, key=itemgetter(found.names.index(self._selection.column)))
        return parser.parse(_as_text(found.names, rows))

    def _parser_for(self, names: list[str], rows: list[Any]) -> Parser:
        if not (
            self._parser and self._parser.is_sure and list(self._parser.layout.columns) == names
        ):
            with naming(frame := _as_text(names, rows), "the query's rows"):
                self._parser = Parser.of_frame(frame, self.baseline)
        return self._parser

    def _keep(self, **changes: object) -> None:
        if (place := structs.replace(self._place, **changes)) != self._place:
            self._place = place
            self.cursor.put(place, "query")


def _as_text(names: list[str], rows: list[Any]) -> pl.DataFrame:
    text = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return pl.DataFrame(text, dict.fromkeys(names, pl.String), orient="row")


def _passed_over(rows: int) -> str:
    return f"Left out {words.count(rows, 'row')} before the value that the cursor was moved to."
