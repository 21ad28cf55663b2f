"""Something that befell a source's rows, to be told in an event."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from engine import words
from engine.workspace.events import FAILURE, LOST, RESET


@dataclass(frozen=True)
class Incident:
    """Those with the same `cause` add up in one event, until that is acknowledged."""

    kind: str
    cause: str
    sentence: Callable[[int], str]  # for the number of rows so far
    rows: int = 0
    digests: Sequence[int] = ()  # one for each row, if the same rows may be read again


def left_out(cause: str, why: str, rows: Iterable[object], noun: str = "row") -> Incident:
    """`why` follows "Left out 3 rows". Each of the `rows` is anything that tells it from others."""
    digests = [digest_of(row) for row in rows]
    return Incident(
        LOST, cause, lambda n: f"Left out {words.count(n, noun)} {why}", len(digests), digests
    )


def unread(name: str, sentence: str, lines: int = 0) -> Incident:
    """Of a file that is given up, with its number of lines if that is known."""
    left = f" Left out its {words.count(lines, 'line')}." if lines else ""
    return Incident(FAILURE, name, lambda _: sentence + left, lines)


def reset(cause: str, sentence: str) -> Incident:
    return Incident(RESET, cause, lambda _: sentence)


def digest_of(value: object) -> int:
    """64 bits that are the same on every run, for a value made of Python's own types."""
    return int.from_bytes(
        hashlib.blake2b(repr(value).encode(), digest_size=8).digest(), signed=True
    )
