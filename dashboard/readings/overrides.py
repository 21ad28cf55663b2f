"""A field for each inference about a file. An empty field leaves the inference to the reader."""

from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard import ui
from dashboard.studies import editing
from dashboard.tab import OVERTAKEN
from dashboard.work import Work
from engine import ReadError, StationwatchError, Table
from engine.reading import ORDER_WORDS, SEPARATORS, Layout, Options, duration, missing_codes
from engine.workspace import Readings

_NONE = "(none)"
_ENCODINGS = [
    "utf_8",
    "utf_16",
    "cp1252",
    "cp1250",
    "cp1251",
    "shift_jis",
    "gb18030",
    "big5",
    "euc_kr",
]


def form(work: Work, readings: Readings, table: Table | None) -> None:
    layout, given = table.layout if table else Layout(), readings.keywords
    dialect, clock, long = layout.dialect, layout.clock, layout.long
    values: dict[str, Any] = {}
    # The fields keep what was typed in them until the file's options change.
    name_of_form = f"overrides {work.address} {readings.number}"
    seen, turn = st.session_state.get(f"{name_of_form} seen", (readings.options, 0))
    turn += seen != readings.options
    st.session_state[f"{name_of_form} seen"] = readings.options, turn

    def field(name: str, now: object) -> dict[str, Any]:
        shown = ", ".join(map(str, now)) if isinstance(now, list | tuple) else now
        return {
            "key": f"{name_of_form} {name} {turn}",
            "placeholder": "Automatic" + (f": {shown}" if shown else ""),
        }

    def one(
        place: Any, name: str, label: str, choices: dict[str, str], now: object = None, **more: Any
    ) -> None:
        options = list(dict.fromkeys([*choices, *([given[name]] if name in given else [])]))
        index = options.index(given[name]) if name in given else None
        values[name] = place.selectbox(
            label,
            options,
            index,
            lambda o: choices.get(o, o),
            **field(name, choices.get(str(now), now)),
            **more,
        )

    def several(place: Any, name: str, label: str, now: object, *, none: bool = False) -> None:
        chosen = given.get(name)
        chosen = [chosen] if isinstance(chosen, str) else [_NONE] if chosen == [] else chosen or []
        options = list(dict.fromkeys([*([_NONE] if none else []), *layout.columns, *chosen]))
        picked = place.multiselect(
            label, options, chosen, accept_new_options=not table, **field(name, now)
        )
        values[name] = [] if _NONE in picked else picked or None

    def text(place: Any, name: str, label: str, now: object, hint: str) -> None:
        values[name] = (
            place.text_input(label, given.get(name), help=hint, **field(name, now)) or None
        )

    def line(place: Any, name: str, label: str, least: int) -> None:
        values[name] = place.number_input(
            label, least, value=given.get(name), **field(name, dialect and getattr(dialect, name))
        )

    with st.form(name_of_form, border=False):
        a, b, c, d = st.columns(4)
        one(
            a,
            "sheet",
            "Sheet",
            {name: name for name in table.sheets} if table else {},
            layout.sheet,
            accept_new_options=not table,
        )
        one(b, "encoding", "Encoding", {name: name for name in _ENCODINGS}, accept_new_options=True)
        one(c, "separator", "Separator", SEPARATORS, dialect and dialect.separator)
        one(
            d,
            "decimal",
            "Decimal mark",
            {".": "point", ",": "comma"},
            table and ("," if layout.comma else "."),
        )
        a, b, c, d = st.columns(4)
        line(a, "header_row", "Line of names (0 for none)", 0)
        line(b, "first_row", "First line of readings", 1)
        several(c, "stations", "Only these are stations", None)
        several(d, "labels", "These are not stations", layout.labels)
        a, b, c, d = st.columns(4)
        several(a, "time", "Time columns", clock and list(clock.parts.values()), none=True)
        one(b, "date_order", "Date order", ORDER_WORDS, clock and clock.order)
        text(c, "time_format", "Time format", None, "Such as `%d.%m.%Y %H:%M`")
        text(d, "timezone", "Time zone", None, "Such as `Europe/Berlin`")
        a, b, c, d = st.columns(4)
        several(a, "key", "Long file: station names", long and long.keys, none=True)
        several(b, "value", "Long file: readings", long and layout.numbers)
        text(
            c,
            "grid",
            "Common time step",
            layout.grid and duration(layout.grid.step),
            "Such as `5m`, or `none`",
        )
        codes = sorted({f"{code:g}" for found in layout.sentinels.values() for code in found})
        typed = (
            " ".join(f"{code:.10g}" for code in given["missing"]) or "none"
            if "missing" in given
            else ""
        )
        missing = d.text_input(
            "Numbers that mean missing",
            typed,
            help="Such as `-999 9999`, or `none`",
            **field("missing", codes),
        )
        typed = "; ".join(f"{name} = {unit}" for name, unit in given.get("units", {}).items())
        units = st.text_input(
            "Units", typed, help="Such as `Flow = m³/h; Level = %`", **field("units", None)
        )
        with st.container(horizontal=True):
            apply = st.form_submit_button("Read again", type="primary")
            reset = st.form_submit_button("Back to automatic", type="tertiary")
    with ui.outcome("reading"):
        if (apply or reset) and seen != readings.options:
            raise StationwatchError(OVERTAKEN)
        if apply:
            values["missing"] = missing_codes(missing) if missing.strip() else None
            values["units"] = _units_in(units)
        if apply or reset:
            options = Options.of(values if apply else {})
            editing.read_again(work, replace(readings, options=options))
            st.session_state[f"{name_of_form} seen"] = options, turn + 1
            st.rerun()


def _units_in(text: str) -> dict[str, str] | None:
    pairs = [part.rpartition("=") for part in text.split(";") if part.strip()]
    if not all(name.strip() for name, _, _ in pairs):
        raise ReadError("Write each station with its unit, like Flow = m³/h; Level = %.")
    return {name.strip(): unit.strip() for name, _, unit in pairs} or None
