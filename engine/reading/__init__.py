"""Files, folders and frames into `Table`s: infer a `Layout`, then apply it batch by batch."""

from engine.reading.cells.codes import missing_codes
from engine.reading.layout import Layout, Options, ReadOptions
from engine.reading.reader import Data, read, read_batches, read_records, stream
from engine.reading.rows_moved import moved_rows
from engine.reading.rows_typed import typed_row
from engine.reading.shape.grid import duration
from engine.reading.sources.files import SUFFIXES, Upload, files_under
from engine.reading.table import Table
from engine.reading.text.header import SEPARATORS, distinct_names
from engine.reading.time.date_order import ORDER_WORDS

__all__ = [
    "ORDER_WORDS",
    "SEPARATORS",
    "SUFFIXES",
    "Data",
    "Layout",
    "Options",
    "ReadOptions",
    "Table",
    "Upload",
    "distinct_names",
    "duration",
    "files_under",
    "missing_codes",
    "moved_rows",
    "read",
    "read_batches",
    "read_records",
    "stream",
    "typed_row",
]
