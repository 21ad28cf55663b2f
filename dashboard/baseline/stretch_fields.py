"""The stretches of the reference as fields, which take row numbers or times."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st

from dashboard import ui
from dashboard.work import Work
from engine import ReadError, Table, words
from engine.reading import typed_row

_DRAFT = "reference draft"
_WIDTH = 170  # pixels; a time fits, and so do two fields on a phone
_HEIGHT = 36  # pixels, of a field


@dataclass
class _Line:
    """One stretch as it was typed."""

    first: str = ""
    last: str = ""
    key: str = field(default_factory=lambda: uuid4().hex)


@dataclass
class _Draft:
    """It outlasts its own changes, so that one field can be typed in while the other is fitted."""

    lines: list[_Line]
    basis: object  # the state of the work that it goes with


@dataclass(frozen=True)
class _Meaning:
    """The rows of a line; or what it waits for; or what is wrong. A blank line has none of them."""

    rows: tuple[int, int] | None = None
    hint: str = ""
    problem: ReadError | None = None


def fields(work: Work, table: Table, stretches: Sequence[tuple[int, int]]) -> None:
    """A line for each of the `stretches` in use, or for what has been typed over them since."""
    draft: _Draft | None = st.session_state.get(_DRAFT)
    if draft is None or draft.basis != _basis(work, table):
        lines = [_Line(f"{first:,}", f"{last:,}") for first, last in stretches]
        st.session_state[_DRAFT] = draft = _Draft(lines, _basis(work, table))
    with st.container(key="stretches", gap="xsmall"):
        for line in draft.lines:
            _draw(work, table, draft, line)
        if work.locked:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Add a stretch",
                on_click=lambda: draft.lines.append(_Line()),
                type="tertiary",
                icon=":material/add:",
            )
            if table.time is not None:
                example = words.moment(table.time[-1])
                ui.say(f"A field takes a row number, a date or a time such as {example}.", "muted")


def _draw(work: Work, table: Table, draft: _Draft, line: _Line) -> None:
    def remove() -> None:
        draft.lines.remove(line)
        _apply(work, table, draft)

    number, meaning = draft.lines.index(line) + 1, _meaning(table, line)
    with st.container(horizontal=True, vertical_alignment="bottom", key=f"stretch {line.key}"):
        for end, text in (("First", line.first), ("Last", line.last)):
            st.text_input(
                f"{end} row" if number == 1 else f"{end} row of stretch {number}",
                text,
                key=f"{end} {line.key}",
                on_change=_apply,
                args=(work, table, draft),
                placeholder=f"{end} row",
                label_visibility="visible" if number == 1 else "collapsed",
                width=_WIDTH,
                disabled=work.locked,
            )
        if len(draft.lines) > 1 and not work.locked:
            st.button(
                "Remove",
                key=f"remove {line.key}",
                on_click=remove,
                type="tertiary",
                icon=":material/close:",
            )
        if meaning.rows:
            with st.container(height=_HEIGHT, border=False, vertical_alignment="center"):
                ui.say(_extent(table, *meaning.rows), "muted")
    with st.container():  # a fixed place, so that the fields below keep their focus
        if meaning.problem:
            ui.problem(meaning.problem)
        elif meaning.hint:
            st.info(ui.literal(meaning.hint), icon=":material/hourglass_empty:")


def _apply(work: Work, table: Table, draft: _Draft) -> None:
    """Make the typed stretches the reference, once all of them are complete."""
    for line in draft.lines:
        line.first = st.session_state.get(f"First {line.key}", line.first)
        line.last = st.session_state.get(f"Last {line.key}", line.last)
    meanings = [_meaning(table, line) for line in draft.lines]
    rows = [meaning.rows for meaning in meanings if meaning.rows]
    if rows and not any(meaning.hint or meaning.problem for meaning in meanings):
        work.change(rows=rows)
        draft.basis = _basis(work, table)


def _meaning(table: Table, line: _Line) -> _Meaning:
    try:
        first = typed_row(table, line.first, "first") if line.first.strip() else None
        last = typed_row(table, line.last, "last") if line.last.strip() else None
    except ReadError as error:
        return _Meaning(problem=error)
    if first is None and last is None:
        return _Meaning()
    if first is None or last is None:
        end = "first" if first is None else "last"
        return _Meaning(hint=f"Give the {end} row too; the reference stays as it is until then.")
    if first > last:
        return _Meaning(
            hint=f"The first row, {first:,}, is after the last, {last:,}. Change one of them; "
            "the reference stays as it is until then."
        )
    return _Meaning((first, last))


def _extent(table: Table, first: int, last: int) -> str:
    size = words.count(last - first + 1, "row")
    if table.time is None:
        return size
    return f"{size}, {words.moment(table.time[first - 1])} to {words.moment(table.time[last - 1])}"


def _basis(work: Work, table: Table) -> object:
    return work.version, work.spec, table.extent()
