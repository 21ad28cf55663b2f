"""Text, tables and charts as every page shows them. Users' text always stays text."""

import html
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import streamlit as st
lazy import plotly.graph_objects as go
lazy import polars as pl

import engine
from engine import StationwatchError
lazy from engine import Verdict

_SHOWN_ROWS = 2_000
# NOW makes each script a new one, which the browser therefore runs.
_SCROLL = """{ // NOW
    const show = () => document.querySelector('.st-key-KEY')
        ?.scrollIntoView({block: 'nearest', behavior: 'smooth'});
    const timers = [150, 700, 1500, 3000].map(delay => setTimeout(show, delay));
    for (const act of ['wheel', 'pointerdown', 'keydown'])
        addEventListener(act, () => timers.forEach(clearTimeout), {once: true, capture: true});
}"""
_SPELLED = {"t2": "T²", "f": "F", "df1": "df1", "df2": "df2", "sd": "sd"}


def say(text: str, look: Literal["lead", "name", "text", "muted"] = "text") -> None:
    st.html(f'<p class="sw-{look}">{html.escape(text)}</p>')


def notes(lines: Iterable[str]) -> None:
    if items := "".join(f"<li>{html.escape(line)}</li>" for line in lines):
        st.html(f'<ul class="sw-notes">{items}</ul>')


def verdict(found: Verdict, name: str = "", more: str = "") -> None:
    """`name` goes above the headline, and `more`, which is HTML, at the right."""
    name = f'<p class="sw-name">{html.escape(name)}</p>' if name else ""
    sentence = "".join(f'<p class="sw-text">{html.escape(line)}</p>' for line in found.lead)
    st.html(
        f'<div role="status" class="sw-verdict sw-{found.state.replace(" ", "-")}">'
        f"<div>{name}<strong>{html.escape(found.headline)}</strong>{sentence}"
        f'<p class="sw-muted">{html.escape(found.detail)}</p></div>{more}</div>'
    )


def reserve_progress() -> None:
    """One fixed place for it; a spinner among the page's own elements would shift them all."""
    st.session_state["progress"] = st.container(key="progress")


@contextmanager
def busy(doing: str) -> Iterator[None]:
    with st.session_state["progress"], st.spinner(f"{doing}…", show_time=True):
        yield


def scroll_to(key: str) -> None:
    """Bring the container with this key into view, moving the page as little as possible.

    It is kept in view while the tables and charts above it load, unless the visitor takes over.
    """
    script = _SCROLL.replace("KEY", key).replace("NOW", str(time.monotonic()))
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def literal(text: str) -> str:
    """For labels that read Markdown. A word joiner keeps an address from becoming a link."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", re.sub(r"(:(?=\S)|@|(?i:www))", "\\1\u2060", text))


def confirm(sentence: str, place: str = "page") -> None:
    """Keep what an action did for the `outcome` in that place, as the page is about to rerun."""
    st.session_state[f"confirmation {place}"] = sentence


def confirmation() -> None:
    """The place for what was confirmed of the page as a whole."""
    with outcome("page"):
        pass


@contextmanager
def outcome(place: str) -> Iterator[None]:
    """Where the actions in this block are confirmed or refused; that is brought into view."""
    key = f"outcome-{place}"
    with st.container(key=key):  # a fixed place, so that nothing below it is rebuilt
        if sentence := st.session_state.pop(f"confirmation {place}", None):
            st.info(literal(sentence), icon=":material/check:")
            scroll_to(key)
        try:
            yield
        except StationwatchError as error:
            problem(error)
            scroll_to(key)


def problem(error: Exception) -> None:
    st.error(literal(str(error)), icon=":material/error:")


@contextmanager
def errors_shown() -> Iterator[None]:
    """A user's mistake ends the block with its message, and the page goes on."""
    try:
        yield
    except StationwatchError as error:
        problem(error)


def chart(
    figure: go.Figure,
    key: str,
    on_select: Callable[[Any], None] | None = None,
    mode: str = "points",
    *,
    toolbar: bool = True,
) -> None:
    """`on_select` is given the selection before the page is drawn again."""
    buttons = ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d", "sendChartToCloud"]
    options: dict[str, Any] = {
        "key": key,
        "config": {"displaylogo": False, "modeBarButtonsToRemove": buttons},
    }
    if not toolbar:
        options["config"]["displayModeBar"] = False
    if on_select:
        options |= {
            "selection_mode": mode,
            "on_select": lambda: on_select(st.session_state[key].selection),
        }
    st.plotly_chart(figure, **options)


def live_chart(figure: go.Figure, key: str, on_select: Callable[[Any], None] | None = None) -> None:
    """A chart that changes by itself, without blinking.

    Streamlit rebuilds a changed chart from nothing. So two frames take turns in one place, and
    the back one shows through until the front one is drawn.
    """
    frames, front = st.session_state.get(f"{key} frames", ({0: figure}, 0))
    if frames[front].to_json() != figure.to_json():
        front = 1 - front
    st.session_state[f"{key} frames"] = (frames := frames | {front: figure}), front
    with st.container(key="frames"):
        for side in (0, 1):
            with st.container(key=f"frame{side}"):
                if side in frames:
                    chart(frames[side], f"{key} {side}", on_select)
        st.html(f'<i class="sw-front{front}"></i>')


def download(
    frame: pl.DataFrame | Callable[[], pl.DataFrame],
    name: str,
    label: str = "Download",
    *,
    ready: bool = False,
) -> None:
    """The file is made when the button is pressed, unless it is to be `ready` beforehand.

    In a fragment that refreshes it must be: each refresh withdraws a file that is yet to be made.
    """

    def content() -> bytes:
        return engine.to_csv(frame() if callable(frame) else frame)

    st.download_button(
        label,
        content() if ready else content,
        f"{name}.csv",
        "text/csv",
        key=f"download {name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def table(
    frame: pl.DataFrame,
    name: str,
    *,
    headings: Mapping[str, str] | None = None,
    ready: bool = False,
    **options: Any,
) -> None:
    """The first rows to look at, and all of them to download.

    A column's name becomes a plain heading, unless `headings` has one for it, as it must for names
    that are the user's own. The download keeps every name; see `download` for `ready`.
    """
    given = options.pop("column_config", {})
    columns = {
        column: given.get(column, {}) | {"label": (headings or {}).get(column) or _heading(column)}
        for column in frame.columns
    }
    st.dataframe(
        frame.head(_SHOWN_ROWS), hide_index=True, placeholder="", column_config=columns, **options
    )
    download(
        frame,
        name,
        "Download" if frame.height <= _SHOWN_ROWS else f"Download all {frame.height:,} rows",
        ready=ready,
    )


def _heading(column: str) -> str:
    """Such as "T² limit" for t2_limit."""
    first, *rest = (_SPELLED.get(word, word) for word in column.split("_"))
    is_symbol = len(first) == 1 or first in _SPELLED.values()
    return " ".join([first if is_symbol else first[:1].upper() + first[1:], *rest])


def choice(label: str, options: Sequence[str], key: str, hint: str | None = None) -> str:
    """One of a few fixed options, the first at first; it is kept across page switches."""
    chosen = st.segmented_control(
        label,
        options,
        default=options[0],
        required=True,
        key=key,
        help=hint,
        persist_state="session",
    )
    return chosen or options[0]


def answer(sentence: str, more: Iterable[str] = ()) -> None:
    say(sentence, "lead")
    if text := " ".join(more):
        say(text, "muted")


def formats(frame: pl.DataFrame, *shares: str) -> dict[str, Any]:
    """For `column_config`: numbers to four digits, and the `shares` as percentages."""
    return {
        name: st.column_config.NumberColumn(format="percent" if name in shares else "%.4g")
        for name, dtype in frame.schema.items()
        if dtype.is_float()
    }


def tabs(key: str, sections: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab is worked out."""
    for tab, draw in zip(
        st.tabs(list(sections), key=key, on_change="rerun"), sections.values(), strict=True
    ):
        if tab.open:
            with tab, errors_shown():
                draw()
