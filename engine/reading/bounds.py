"""Limits on input, set well above real use. Past one, reading stops at once."""

from engine.errors import ReadError

MB = 1024**2

UPLOAD_BYTES = 1000 * MB  # through the browser; a path has no limit
UNPACKED_BYTES = 50_000 * MB  # of a gzip or zip file
UNPACK_RATIO = 500  # unpacked over packed size, once past UNPACK_GRACE
UNPACK_GRACE = 200 * MB
WORKBOOK_BYTES = 2000 * MB  # unpacked; a workbook is held in memory
SHEET_CELLS = 100_000_000  # the rectangle around a sheet's filled cells
COLUMNS = 10_000
LINE_BYTES = 2 * MB
PIVOT_CELLS = 500_000_000


def check_columns(count: int, what: str = "columns") -> None:
    if count > COLUMNS:
        raise ReadError(
            f"it has {count:,} {what}, and the limit is {COLUMNS:,}; "
            "export fewer, with one station per column and one time per row."
        )


def long_line() -> ReadError:
    return ReadError(
        f"it has a line longer than the limit of {LINE_BYTES // MB} MB, "
        "so it is not a table with one row per line."
    )


def check_unpacked(size: int, packed: int, most: int = UNPACKED_BYTES) -> None:
    allowed = min(most, max(UNPACK_GRACE, UNPACK_RATIO * packed))
    if size > allowed:
        raise ReadError(
            f"it unpacks to more than {allowed // MB:,} MB, the limit for a file of its size; "
            "save the readings as plain CSV."
        )
