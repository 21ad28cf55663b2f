"""The method, the sensitivity and the other options of a fit."""

from typing import Any

import streamlit as st

from dashboard.work import Work
from engine import Study, Table

METHODS = {
    "auto": "Automatic",
    "classical": "Classical",
    "robust": "Robust (MCD)",
    "chebyshev": "Chebyshev weights",
    "pca": "Principal components",
}


def form(work: Work, table: Table, study: Study | None) -> None:
    """Each field changes the fit as soon as it is set."""
    given = work.options

    def bound(name: str, *, clears: str | None = None) -> dict[str, Any]:
        key = f"fit {name} {work.version}"

        def changed() -> None:
            value = st.session_state[key]
            value = None if value in ("", []) else value
            work.change(
                **{
                    name: int(str(value))
                    if name == "subgroup" and str(value).isdecimal()
                    else value
                },
                **({clears: None} if clears else {}),
            )

        return {"key": key, "on_change": changed}

    def column(place: Any, name: str, label: str, options: list[str], **more: Any) -> None:
        options = list(dict.fromkeys([*options, *([str(given[name])] if name in given else [])]))
        index = options.index(str(given[name])) if name in given else None
        place.selectbox(label, options, index, placeholder="None", **bound(name), **more)

    method, baseline = given.get("method", "auto"), study.baseline if study else None
    a, b, c = st.columns(3)
    a.selectbox(
        "Method",
        METHODS,
        list(METHODS).index(method),
        METHODS.__getitem__,
        key=f"method {work.version}",
        on_change=_method,
        args=(work,),
    )
    alpha = baseline.alpha if baseline else given.get("alpha")
    b.number_input(
        "Alpha: the chance that a normal row signals",
        1e-12,
        0.5,
        alpha,
        0.001,
        "%.3g",
        **bound("alpha", clears="events_per_week"),
    )
    weekly = baseline.events_per_week if baseline else given.get("events_per_week")
    c.number_input(
        "Or false events a week",
        1e-12,
        None,
        weekly,
        1.0,
        "%.3g",
        disabled=table.time is None,
        placeholder="Needs times",
        **bound("events_per_week", clears="alpha"),
    )
    with st.expander(
        "Stations, products, running condition and more",
        icon=":material/tune:",
        key="more settings",
    ):
        st.multiselect(
            "Stations to watch",
            table.stations,
            given.get("stations"),
            placeholder="All",
            **bound("stations"),
        )
        labels = table.labels.columns
        a, b, c = st.columns(3)
        column(a, "by", "One baseline per value of", labels, help="A product, stage or mode.")
        b.text_input(
            "Running when",
            given.get("running"),
            placeholder="Always",
            help="Such as `speed > 10` or `state = RUN`.",
            **bound("running"),
        )
        c.text_input(
            "Settling after a start",
            given.get("settling"),
            placeholder="None",
            help="Rows, or a time such as `10m`.",
            **bound("settling"),
        )
        a, b, c = st.columns(3)
        column(
            a, "subgroup", "Subgroups by a column, or of a size", labels, accept_new_options=True
        )
        b.number_input(
            "Rows out of control that make an alarm",
            1,
            None,
            given.get("on_delay", 1),
            help="A row at twice its limit always does.",
            **bound("on_delay"),
        )
        c.number_input(
            "Rows in control that an alarm bridges",
            0,
            None,
            given.get("off_delay", 5),
            **bound("off_delay"),
        )
        a, b, c = st.columns(3, vertical_alignment="bottom")
        if method == "pca":
            a.number_input(
                "Components",
                1,
                None,
                given.get("components"),
                placeholder="By cross-validation",
                **bound("components"),
            )
            b.toggle("Scale the stations", given.get("scale", True), **bound("scale"))
            c.toggle("Leave out outliers", given.get("robust", True), **bound("robust"))
        elif method != "auto":
            estimates = {"sample": "Sample", "successive": "Successive differences"}
            index = list(estimates).index(given.get("covariance", "sample"))
            a.selectbox(
                "Covariance", estimates, index, estimates.__getitem__, **bound("covariance")
            )
        if method == "chebyshev":
            column(b, "weights", "Your own row weights, from column", [*labels, *table.stations])


def _method(work: Work) -> None:
    """The options of one method do not carry over to another."""
    own = dict.fromkeys(("components", "scale", "robust", "covariance", "weights"))
    work.change(method=st.session_state[f"method {work.version}"], **own)
