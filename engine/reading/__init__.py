"""Files, folders and frames into `Table`s: infer a `Layout`, then apply it batch by batch."""

from engine.reading.layout import Layout, Options, ReadOptions
from engine.reading.reader import Data, read, read_batches, read_records, stream
from engine.reading.source import Upload, files_under
from engine.reading.table import Table

__all__ = [
    "Data",
    "Layout",
    "Options",
    "ReadOptions",
    "Table",
    "Upload",
    "files_under",
    "read",
    "read_batches",
    "read_records",
    "stream",
]
