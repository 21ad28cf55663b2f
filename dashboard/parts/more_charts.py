"""The charts that go beside the control chart."""

import streamlit as st

import engine
from dashboard import ui
from dashboard.work import Work
from engine import Study
from engine.charts import control
from engine.charts.timeline import Timeline

Window = tuple[int, int]
_MEANINGS = {
    "t2": "T² judges the readings themselves.",
    "spe": "SPE is how far a row lies from the components.",
    "steady": "Steady is T² without the slow stations.",
    "sudden": "Sudden is the T² of the forecast errors.",
    "smoothed": "Smoothed is the moving average of the sudden check.",
    "link": "An exact relation is broken above 1.",
}
_COMPANIONS = {
    "MEWMA": ("mewma", "MEWMA averages recent rows, so it finds a small lasting shift sooner."),
    "MEWMC": ("mewmc", "MEWMC follows the covariance. A shift of the mean moves it too."),
    "Generalized variance": (
        "ratio",
        "The scatter of each subgroup, as a multiple of the usual variance.",
    ),
}


def parts(work: Work, study: Study, window: Window) -> None:
    checks = control.checks_of(study.scores)
    if checks == ["t2"]:
        return
    figures = work.remember(
        "parts", (study, window), lambda: [control.part_chart(study, c, window) for c in checks]
    )
    for check, figure, place in zip(checks, figures, st.columns(len(checks)), strict=True):
        with place, st.container(gap="xsmall"):
            meaning = f"{_MEANINGS[check]} Severity is the largest ratio to a limit."
            st.caption(control.TITLES[check], help=meaning)
            ui.chart(figure, f"part {check}", toolbar=False)


def slow_drifts(study: Study) -> None:
    found = study.slow_drifts
    if not found or study.verdict.state == "out of control":
        return
    st.header("Slow drift", anchor=False)
    ui.say("Each reading less what the other stations imply, averaged over time.", "muted")
    for i, (one, place) in enumerate(zip(found, st.columns(len(found)), strict=True)):
        with place, st.container(gap="xsmall"):
            ui.say(one.station)
            ui.chart(control.slow_drift_chart(study, one), f"slow {i}", toolbar=False)


def heat_map(work: Work, study: Study, window: Window) -> None:
    choices = ["What the other stations imply", "Its own usual level"]
    basis = ui.choice("Each station against", choices, "heat basis")
    given = basis == choices[0]
    ui.chart(
        work.remember(
            "heat", (study, window, given), lambda: control.heat_map(study, window, given=given)
        ),
        "heat",
    )


def companions(work: Work, study: Study, window: Window) -> None:
    baseline, table = study.baseline, study.table
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column, meaning = _COMPANIONS[ui.choice("Chart", list(_COMPANIONS), "companion")]
        if column == "ratio":
            options = {
                "size": st.number_input(
                    "Rows per subgroup", 2, value=None, placeholder="Automatic", width=170
                )
            }
        else:
            options = {
                "run_length": st.number_input(
                    "Rows per false signal", 10, 10_000, 1_000, 100, width=170
                )
            }
            if weight := st.number_input(
                "Weight of the newest row",
                0.005,
                0.9,
                None,
                0.05,
                placeholder="Automatic",
                width=190,
            ):
                options["weight"] = weight  # type: ignore[assignment]
    compute = engine.generalized_variance if column == "ratio" else getattr(engine, column)
    scores = work.remember(
        "companion",
        (study, column, options),
        lambda: compute(baseline, table, **options),
        "Working out the limit",
    )
    lags = " It charts the forecast errors." * bool(baseline.chart.dynamics)
    ui.say(f"{meaning}{lags} Its limit assumes Gaussian rows, and it raises no events.", "muted")
    ui.chart(
        control.against_limit(scores, column, Timeline.of(table), window, 300), "companion chart"
    )
    ui.download(scores, column)
