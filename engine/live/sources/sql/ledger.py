"""The rows of a query that have been read, by identity, in blocks of its rising column.

The blocks cover every value. Their bounds are values of rows, in the order that the database gave,
so they are never compared here: it may sort text in its own way.
"""

from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np
from msgspec import structs

from engine.errors import FileError
from engine.stats.arrays import Ints
from engine.stored.records import Count, Record
from engine.workspace.cursors import Cursor

Key = int | float | str
OVERLAP = 200  # rows, at least, in the top block, which every poll reads again
_BLOCK = 5_000  # rows in any other, unless more have the same value


class Block(Record, frozen=True):
    """From `low` up to before `high`; None is no bound. One block is of the rows with a NULL."""

    low: Key | None = None
    high: Key | None = None
    rows: Count = 0
    stale: bool = False  # whether it is yet to be read
    null: bool = False

    @property
    def name(self) -> str:
        return "" if self.null else msgspec.json.encode(self.low).decode()


class Digests(Record, frozen=True):
    content: bytes  # two 64-bit numbers for each row


class Ledger:
    """A row's digests (n, 2) are that of its place in the table, and that of all it holds."""

    def __init__(self, cursor: Cursor):
        self._cursor = cursor
        saved = cursor.all(Block, "block")
        self.null = saved.pop("", Block(null=True))
        self.blocks = [saved.pop("null", Block(stale=True))]
        while self.blocks[-1].high is not None:
            if (following := saved.pop(Block(self.blocks[-1].high).name, None)) is None:
                raise FileError("Its stored place in the table is damaged; restore a backup.")
            self.blocks.append(following)

    @property
    def top(self) -> Block:
        return self.blocks[-1]

    @property
    def every(self) -> list[Block]:
        return [*self.blocks, self.null]

    def digests(self, block: Block) -> Ints:
        saved = self._cursor.get(Digests, "digests", block.name)
        return np.frombuffer(saved.content if saved else b"", "<i8").reshape(-1, 2)

    def mark_stale(self, block: Block) -> None:
        self._put(structs.replace(block, stale=True), None)

    def renew(
        self, block: Block, keys: Sequence[Key], digests: Ints, rest: tuple[Key, Ints] | None
    ) -> None:
        """With the rows that it holds now. From the value in `rest` on it is yet to be read."""
        if block.null:
            self._put(Block(rows=len(digests), null=True), digests)
            return
        cuts = _cuts(keys, is_top=block.high is None and rest is None)
        bounds = [block.low, *(keys[cut] for cut in cuts), rest[0] if rest else block.high]
        parts = [
            (Block(low, high, len(own)), own)
            for (low, high), own in zip(pairwise(bounds), np.split(digests, cuts), strict=True)
        ]
        if rest:
            parts.append((Block(rest[0], block.high, len(rest[1]), stale=True), rest[1]))
        at, (first, own) = self._position(block), parts[0]
        below = self.blocks[at - 1] if at else None
        # Small blocks, such as the top one sheds, join the one below.
        if (
            below
            and not below.stale
            and first.high is not None
            and below.rows + first.rows <= _BLOCK
        ):
            joined = Block(below.low, first.high, below.rows + first.rows)
            parts[0] = joined, np.vstack([self.digests(below), own])
            self._replace(at - 1, at + 1, parts)
        else:
            self._replace(at, at + 1, parts)

    def collapse(self, *, forget: bool) -> None:
        """Make it one block that is yet to be read, as rows may have moved to other values.

        With `forget`, it knows no row any more.
        """
        digests = np.vstack([self.digests(block) for block in self.blocks])
        if forget:
            digests = digests[:0]
        digests = digests[:, [1, 1]]  # what takes a row's old place is another row now
        self._replace(0, len(self.blocks), [(Block(rows=len(digests), stale=True), digests)])
        self.mark_stale(self.null)

    def _position(self, block: Block) -> int:
        return next(
            at for at in reversed(range(len(self.blocks))) if self.blocks[at].low == block.low
        )

    def _replace(self, start: int, stop: int, parts: list[tuple[Block, Ints]]) -> None:
        for old in self.blocks[start:stop]:
            self._cursor.put(None, "block", old.name)
            self._cursor.put(None, "digests", old.name)
        self.blocks[start:stop] = [block for block, _ in parts]
        for block, digests in parts:
            self._put(block, digests)

    def _put(self, block: Block, digests: Ints | None) -> None:
        if block.null:
            self.null = block
        else:
            self.blocks[self._position(block)] = block
        self._cursor.put(block, "block", block.name)
        if digests is not None:
            self._cursor.put(Digests(digests.astype("<i8").tobytes()), "digests", block.name)


def _cuts(keys: Sequence[Key], *, is_top: bool) -> list[int]:
    """Where new blocks start among those sorted values, which is never inside a run of one."""
    end = len(keys) - OVERLAP if is_top and len(keys) > 2 * OVERLAP else None
    wanted = [*range(_BLOCK, end or len(keys), _BLOCK), *([end] if end else [])]
    cuts = set()
    for cut in wanted:
        while cut and keys[cut] == keys[cut - 1]:
            cut -= 1
        cuts.add(cut)
    return sorted(cuts - {0})
