"""The options that override how a file is read, shared by every command."""

import functools
from collections.abc import Callable
from typing import Any

import click

_OPTIONS: dict[str, tuple[Any, str]] = {
    "sheet": (str, "The sheet of a workbook."),
    "encoding": (str, "Such as cp1251."),
    "separator": (str, "One character, tab or space."),
    "header_row": (int, "The line with the column names; 0 for none."),
    "first_row": (int, "The first line of readings; any above it are skipped."),
    "decimal": (str, "The decimal mark: . or ,"),
    "time": (list[str], "The time column; repeat for several, or give 'none'."),
    "time_format": (str, "Such as '%d.%m.%Y %H:%M'."),
    "date_order": (str, "dmy, mdy or ymd."),
    "timezone": (str, "Such as Europe/Berlin."),
    "stations": (list[str], "A column to take as a station; repeat for each."),
    "labels": (list[str], "A column that is not a station; repeat for each."),
    "missing": (list[str], "A code for missing, as in the file; repeat for each, or 'none'."),
    "units": (list[str], "STATION=UNIT; repeat for each."),
    "key": (list[str], "The column that names the station in a long file, or 'none'."),
    "value": (list[str], "The column of readings in a long file."),
    "grid": (str, "Put stations on a common grid, such as 5m, or 'none'."),
}


def with_reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """An option for each keyword of `engine.read`; the command gets them as `reading`."""

    @functools.wraps(command)
    def wrapped(**given: Any) -> Any:
        reading = {name: _value(name, given.pop(name)) for name in _OPTIONS}
        return command(**given, reading=reading)

    for name, (kind, text) in reversed(_OPTIONS.items()):
        many = kind == list[str]
        option = click.option(
            f"--{name.replace('_', '-')}", type=str if many else kind, multiple=many, help=text
        )
        option(wrapped)
    return wrapped


def _value(name: str, given: Any) -> Any:
    if not isinstance(given, tuple) or not given:
        return None if given == () else given
    if given == ("none",):
        return {} if name == "units" else []
    try:
        return dict(pair.rsplit("=", 1) for pair in given) if name == "units" else given
    except ValueError:
        raise click.BadParameter(_OPTIONS[name][1], param_hint=f"--{name}") from None
