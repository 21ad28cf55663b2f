"""Widgets whose values belong to the open study, and so outlast a page switch and a reload.

Each is kept under its `name`. A kept value that is no longer on offer gives way to the default.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import polars as pl
import streamlit as st

from dashboard import ui
from dashboard.work import current


def switch(label: str, options: Sequence[str], name: str, hint: str | None = None) -> str:
    """One of a few options side by side, the first at first."""
    kept = current().chosen(name, str, options[0])
    tie = _tied(name, kept if kept in options else options[0])
    return st.segmented_control(label, options, required=True, help=hint, **tie) or options[0]


def one[T](label: str, options: Iterable[T], name: str, **more: Any) -> T:
    """The first at first."""
    offered, kept = list(options), current().chosen(name, Any, None)
    tie = _tied(name, kept if kept in offered else next(iter(offered), None))
    return st.selectbox(label, offered, **tie, **more)


def one_or_none[T](label: str, options: Iterable[T], name: str, **more: Any) -> T | None:
    """None at first."""
    offered, kept = list(options), current().chosen(name, Any, None)
    tie = _tied(name, kept if kept in offered else None)
    return st.selectbox(label, offered, None, **tie, **more)


def several[T](
    label: str, options: Iterable[T], name: str, default: Iterable[T] = (), **more: Any
) -> list[T]:
    offered, kept = list(options), current().chosen(name, list, list(default))
    return st.multiselect(label, offered, **_tied(name, [x for x in kept if x in offered]), **more)


def number(label: str, least: Any, most: Any, default: Any, name: str, **more: Any) -> Any:
    """Of the type of `least`. With None for the default it may be left empty."""
    kept = current().chosen(name, type(least), None)
    fits = kept is not None and least <= kept and (most is None or kept <= most)
    tie = _tied(name, kept if fits else default)
    return st.number_input(label, least, most, None if default is None else "min", **tie, **more)


def toggle(label: str, name: str) -> bool:
    return st.toggle(label, **_tied(name, current().chosen(name, bool, False)))


def grid(start: pl.DataFrame, name: str, about: Iterable[str], **more: Any) -> pl.DataFrame:
    """A table to type in. It begins as `start` for each set of things that it is `about`."""
    work, name = current(), f"{name} {zlib.crc32(repr(list(about)).encode()):08x}"
    key = f"{name} {work.address}"
    if key not in st.session_state:  # the editor holds changes to the table that it was first given
        st.session_state[f"{key} given"] = start
        with suppress(pl.exceptions.PolarsError, TypeError, ValueError):
            if kept := work.chosen(name, dict[str, list[Any]], None):
                st.session_state[f"{key} given"] = pl.DataFrame(kept, start.schema)
    edited = st.data_editor(st.session_state[f"{key} given"], key=key, **more)
    if any(st.session_state[key].values()) or work.chosen(name, Any, None):
        work.choose(name, edited.to_dict(as_series=False))
    return edited


def tabs(name: str, sections: Mapping[str, Callable[[], None]]) -> None:
    work, first = current(), next(iter(sections))
    kept = work.chosen(name, str, first)
    if name not in st.session_state or st.session_state.get(f"{name} of") != work.address:
        st.session_state[f"{name} of"] = work.address
        st.session_state[name] = kept if kept in sections else first
    elif st.session_state[name] != kept:
        work.choose(name, st.session_state[name])
    ui.tabs(name, sections)


def _tied(name: str, value: object) -> dict[str, Any]:
    """The keywords that make a widget show this value, and keep what it is changed to."""
    work, key = current(), f"choice {name}"
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: work.choose(name, st.session_state[key])}
