"""A source once it is open: seekable UTF-8 text, or a typed frame."""

from dataclasses import dataclass, field
from typing import BinaryIO

import polars as pl


@dataclass(frozen=True)
class Opened:
    content: BinaryIO | pl.LazyFrame | pl.DataFrame
    notes: list[str] = field(default_factory=list)
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
