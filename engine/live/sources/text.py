"""Reading on from a place in a text file, for the sources that follow files."""

import hashlib
from typing import BinaryIO

from engine.baseline.baseline import Baseline
from engine.live.sources.poller import Batch, reader_of
from engine.reading import Options
from engine.reading.incremental import Carried
from engine.reading.sources.growing import GrowingText
from engine.reading.text.blocks import size_of
from engine.stored.records import Count, Micros, Record

_DIGESTED = 2_048  # bytes


class Mark(Record, frozen=True):
    """A place in a file that is known by its contents: names change, and inodes are reused."""

    offset: Count = 0
    digest: str = ""
    repeats_until: Micros | None = None

    def fits(self, file: BinaryIO) -> bool:
        return self.digest == _digest(file, self.offset)


class FollowedText:
    """With `final`, the file is finished."""

    def __init__(self, file: BinaryIO, baseline: Baseline, *, final: bool):
        self._text = GrowingText(file, Options().after(baseline.layout.options), final=final)
        self.reader = reader_of(self._text.raw, baseline)

    def read(self, file: BinaryIO, mark: Mark, carried: Carried, *, final: bool) -> Batch | None:
        """The rows after the mark. The batch's cursor is the next mark, and what is carried."""
        if not (block := self._text.block(file, mark.offset, final=final)):
            return None
        layout = self.reader.layout
        # Rows that may be carried stay text, as that is how a cursor stores them.
        numbers, comma = ([], False) if self.reader.reshapes else layout.plain()
        frame = self._text.body(list(layout.columns)).parse(block.lines, numbers, comma)
        piece = self.reader.more(frame, carried, final=final and not block.more)
        after = Mark(block.end, _digest(file, block.end), mark.repeats_until)
        return Batch(
            piece.table, (after, piece.carried), piece.problem, mark.repeats_until, block.more
        )


def _digest(file: BinaryIO, offset: int) -> str:
    """Of the file's start, and of what lies just before `offset`."""
    if size_of(file) < offset:
        return "too short"
    digest = hashlib.blake2b(digest_size=12)
    for start in (0, max(0, offset - _DIGESTED)):
        file.seek(start)
        digest.update(file.read(min(offset, _DIGESTED)))
    return digest.hexdigest()
