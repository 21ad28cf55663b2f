"""A `Spec` and the keywords of `engine.read`, as options of the commands.

The options' names come from the commands themselves; only the forms of their values are here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import click

from engine import words
from engine.cli.fit import fit
from engine.control.spec import Spec
from engine.errors import StationwatchError

Option = list[str]  # its name, and its value unless it is a flag

_PARAMETERS = {parameter.name: parameter for parameter in fit.params}
_RENAMED = {"stations": "only"}  # of a Spec; --stations is an option of reading


def choices_in(spec: Spec) -> dict[str, Any]:
    """The fields that are not at their defaults, with those by name as dicts."""
    chosen = {
        field.name: getattr(spec, field.name)
        for field in fields(spec)
        if getattr(spec, field.name) != field.default
    }
    by_name = [name for name in ("kinds", "deadband", "checks") if name in chosen]
    return chosen | {name: dict(chosen[name]) for name in by_name}


def fit_options(spec: Spec, columns: Sequence[str]) -> list[Option]:
    """Those of `stationwatch fit` that give this spec, for a table with these columns.

    Raises a StationwatchError for a choice that no option can give.
    """
    options = []
    for name, value in choices_in(spec).items():
        if name == "drivers":
            value = [_not_none(driver, columns) for driver in value]
        elif name in ("rows", "exclude_rows"):
            stretches = [value] if isinstance(value[0], int) else value
            value = [f"{first}:{last}" for first, last in stretches]
        elif name == "running" and not isinstance(value, str):
            value = _as_text(spec)
        elif name == "subgroup" and isinstance(value, str) and value.isdecimal():
            raise only_in_python("subgroups by a column whose name is a number")
        elif name in ("covariance", "weights") and not isinstance(value, str):
            raise only_in_python(f"'{name}' given as numbers")
        options += _options(_RENAMED.get(name, name), value)
    return options


def reading_options(keywords: Mapping[str, Any], columns: Sequence[str]) -> list[Option]:
    """Those that give these keywords of `engine.read`, for a table with these columns."""
    options = []
    for name, value in keywords.items():
        if value is None:
            continue
        if name == "separator" and value == "\t":
            value = "tab"  # a terminal swallows a tab that is pasted
        elif name == "units" and any("=" in unit for unit in value.values()):
            raise only_in_python("a unit with = in it")
        elif _option(name).multiple and _texts(value) == ["none"]:
            value = _not_none("none", columns)
        options += _options(name, value) or _options(name, "none")
    return options


def _options(name: str, value: Any) -> list[Option]:
    option = _option(name)
    if option.is_flag:
        return [[option.opts[0] if value else option.secondary_opts[0]]]
    texts = _texts(value)
    if len(texts) > 1 and not option.multiple:
        raise only_in_python(f"several values of '{name}'")
    return [[option.opts[0], text] for text in texts]


def _option(name: str) -> click.Option:
    if not isinstance(option := _PARAMETERS.get(name), click.Option):
        raise only_in_python(f"'{name}'")
    return option


def _texts(value: Any) -> list[str]:
    """One for each time that its option is given."""
    if isinstance(value, Mapping):
        return [name if given is None else f"{name}={given}" for name, given in value.items()]
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]


def _not_none(name: str, columns: Sequence[str]) -> str:
    """To an option, "none" means no column; a column of that name is also found as "None"."""
    if name != "none":
        return name
    if words.match_names(["None"], {*columns, name}) != {"None": name}:
        raise only_in_python("a column 'none' beside another whose name differs only in case")
    return "None"


def _as_text(spec: Spec) -> str:
    """Its running condition, which was given as a column, a test and a value."""
    text = " ".join(map(str, spec.running or ()))
    try:
        if spec.changed(running=text).condition == spec.condition:
            return text
    except StationwatchError:
        pass
    raise only_in_python("this running condition")


def only_in_python(what: str) -> StationwatchError:
    return StationwatchError(f"The commands have no option for {what}; use the Python instead.")
