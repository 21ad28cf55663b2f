"""Finding rows below those read last, as after a late commit or when the column falls back."""

import random
import time
from contextlib import suppress

from engine.live.sources.sql.databases import Crowded
from engine.live.sources.sql.ledger import Block, Ledger
from engine.live.sources.sql.selection import Selection

_SHARE = 0.01  # of the time, that it may keep the database busy
_SPAN = 20  # blocks that one statement counts, so that none takes long on any size of table
_STARVED = 600.0  # seconds that it waits for a moment between a writer's commits
_PER_ROW = 1e-5  # seconds, about, to read one again


class Audit:
    """It compares the table's counts of rows with the ledger's, and marks blocks as stale."""

    def __init__(self, selection: Selection, ledger: Ledger):
        self._selection, self._ledger = selection, ledger
        self._due, self._done = 0.0, time.monotonic()
        self._turn: int | None = None
        self._watched: str | None = None

    def watch(self, block: Block) -> None:
        """Count it at every poll from now on, as the next rows may well go where the last did."""
        self._watched = block.name

    def run(self) -> Block | None:
        """At first of the whole table. Later of its upper end and, in turn, of another part.

        It may give a block to read again: counts miss a row that changed, or came as another went.
        """
        ledger, start = self._ledger, time.monotonic()
        below = ledger.blocks[:-1]
        with suppress(Crowded):
            for block in [*below, ledger.null]:
                if block.name == self._watched:
                    self._compare([block])
            if start < self._due:
                return None
            self._due = start + 1  # if it is crowded out
            spans = [below[max(0, end - _SPAN) : end] for end in range(len(below), 0, -_SPAN)]
            if self._turn is not None and len(spans) > 2:
                spans = [spans[0], spans[1 + self._turn % (len(spans) - 1)]]
            for span in [*spans, [ledger.null]]:
                self._compare(span)
            self._turn = random.randrange(2**20) if self._turn is None else self._turn + 1
            every, self._done = [*below, ledger.null], time.monotonic()
            block = every[self._turn % len(every)]
            self._due = start + (self._done - start + block.rows * _PER_ROW) / _SHARE
            return block if block.rows else None
        return None

    def _compare(self, span: list[Block]) -> None:
        whole = Block(span[0].low, span[-1].high, null=span[0].null)
        insist = time.monotonic() > self._done + _STARVED
        if self._selection.count(whole, insist=insist) == sum(block.rows for block in span):
            return
        if len(span) == 1:
            self._ledger.mark_stale(span[0])
        else:
            self._compare(span[: len(span) // 2])
            self._compare(span[len(span) // 2 :])
