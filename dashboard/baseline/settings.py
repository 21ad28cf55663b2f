"""The method, the sensitivity and the other choices of a fit. Each takes effect once it is set."""

from collections.abc import Callable
from typing import Any

import streamlit as st

import engine
from dashboard.work import Work
from engine import Study, Table

METHODS = {
    "auto": "Automatic",
    "classical": "Classical",
    "robust": "Robust (MCD)",
    "chebyshev": "Chebyshev weights",
    "pca": "Principal components",
}
_ESTIMATES = {"sample": "Sample", "successive": "Successive differences"}
# The choices of one method do not carry over to another.
_OF_A_METHOD = ("components", "scale", "robust", "covariance", "mean", "support", "weights")


def form(work: Work, table: Table, study: Study | None) -> None:
    spec, baseline = work.spec, study.baseline if study else None
    a, b, c = st.columns(3)
    a.selectbox(
        "Method",
        METHODS,
        list(METHODS).index(spec.method),
        METHODS.__getitem__,
        **_bound(work, "method", resets=_OF_A_METHOD),
    )
    b.number_input(
        "Alpha: the chance that a normal row signals",
        1e-12,
        0.5,
        baseline.alpha if baseline else spec.alpha,
        0.001,
        "%.3g",
        **_bound(work, "alpha"),
    )
    c.number_input(
        "Or false events a week",
        1e-12,
        None,
        baseline.events_per_week if baseline else spec.events_per_week,
        1.0,
        "%.3g",
        placeholder="Needs times",
        **_bound(work, "events_per_week", disabled=table.time is None),
    )
    _further_checks(work)
    with st.expander(
        "Stations, products, running condition and more",
        icon=":material/tune:",
        key="more settings",
    ):
        _rows_and_alarms(work, table)
        _of_the_method(work, table)


def _further_checks(work: Work) -> None:
    offered = {check.name: check for check in engine.optional_checks()}
    tuned = dict(work.spec.checks)
    st.pills(
        "Further checks, for small shifts and scatter",
        offered,
        selection_mode="multi",
        default=list(tuned),
        format_func=lambda name: offered[name].title,
        help=" ".join(check.meaning for check in offered.values()) + " They take half of alpha.",
        **_bound(work, "checks", lambda names: {name: tuned.get(name) for name in names}),
    )


def _rows_and_alarms(work: Work, table: Table) -> None:
    spec, labels = work.spec, table.labels.columns
    st.multiselect(
        "Stations to watch",
        dict.fromkeys([*table.stations, *(spec.stations or ())]),
        spec.stations,
        placeholder="All",
        **_bound(work, "stations"),
    )
    a, b, c = st.columns(3)
    _column(a, work, "by", "One baseline per value of", labels, help="A product, stage or mode.")
    running = " ".join(map(str, spec.running)) if isinstance(spec.running, tuple) else spec.running
    b.text_input(
        "Running when",
        running,
        placeholder="Always",
        help="Such as `speed > 10` or `state = RUN`.",
        **_bound(work, "running"),
    )
    c.text_input(
        "Settling after a start",
        str(spec.settling) if spec.settling else None,
        placeholder="None",
        help="Rows, or a time such as `10m`.",
        **_bound(work, "settling"),
    )
    a, b, c = st.columns(3)
    _column(
        a,
        work,
        "subgroup",
        "Subgroups by a column, or of a size",
        labels,
        lambda text: int(text) if text.isdecimal() else text,
        accept_new_options=True,
    )
    b.number_input(
        "Rows out of control that make an alarm",
        1,
        None,
        spec.on_delay,
        help="A row at twice its limit always does.",
        **_bound(work, "on_delay"),
    )
    c.number_input(
        "Rows in control that an alarm bridges",
        0,
        None,
        spec.off_delay,
        **_bound(work, "off_delay"),
    )


def _of_the_method(work: Work, table: Table) -> None:
    spec, (a, b, c) = work.spec, st.columns(3, vertical_alignment="bottom")
    if spec.method == "pca":
        a.number_input(
            "Components",
            1,
            None,
            spec.components,
            placeholder="By cross-validation",
            **_bound(work, "components"),
        )
        b.toggle("Scale the stations", spec.scale, **_bound(work, "scale"))
        c.toggle("Leave out outliers", spec.robust, **_bound(work, "robust"))
    elif spec.method != "auto" and isinstance(spec.covariance, str):
        index = list(_ESTIMATES).index(spec.covariance)
        a.selectbox(
            "Covariance", _ESTIMATES, index, _ESTIMATES.__getitem__, **_bound(work, "covariance")
        )
    if spec.method == "chebyshev":
        columns = [*table.labels.columns, *table.stations]
        _column(b, work, "weights", "Your own row weights, from column", columns)


def _column(
    place: Any,
    work: Work,
    choice: str,
    label: str,
    options: list[str],
    read: Callable[[str], object] = str,
    **more: Any,
) -> None:
    """A select box that also offers what is chosen now."""
    index, now = None, getattr(work.spec, choice)
    if now is not None:
        options = list(dict.fromkeys([*options, str(now)]))
        index = options.index(str(now))
    place.selectbox(label, options, index, placeholder="None", **_bound(work, choice, read), **more)


def _bound(
    work: Work,
    choice: str,
    read: Callable[[Any], object] = lambda value: value,
    resets: tuple[str, ...] = (),
    disabled: bool = False,
) -> dict[str, Any]:
    """The keywords that make a widget set this choice. Left empty, it gives the default."""
    key = f"fit {choice} {work.version}"

    def changed() -> None:
        value = st.session_state[key]
        value = None if value in (None, "", []) else read(value)
        work.change(**{choice: value}, **dict.fromkeys(resets))

    return {"key": key, "on_change": changed, "disabled": disabled or work.locked}
