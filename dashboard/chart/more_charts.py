"""The charts that go beside the control chart."""

import math
from typing import Any

import streamlit as st

import engine
from dashboard import ui
from dashboard.widgets import choices
from dashboard.work import Work
from engine import Study
from engine.figures import control
from engine.figures.timeline import Timeline

Window = tuple[int, int]
_MOST_ACROSS, _MOST_SLOW_DRIFTS = 5, 3
_MEWMA, _MEWMC, _VARIANCE = "MEWMA", "MEWMC", "Generalized variance"
_OF_VARIANCE = "The scatter of each subgroup, as a multiple of the usual variance."


def parts(work: Work, study: Study, window: Window) -> None:
    """Each check, small."""
    checks = control.shown_checks(study.baseline, study.scores)
    if len(checks) == 1:
        ui.say(f"One check decides, and the chart above is its own. {checks[0].meaning}", "muted")
        return
    figures = work.remember(
        "parts", (study, window), lambda: [control.part_chart(study, c, window) for c in checks]
    )
    across = len(checks) if len(checks) <= _MOST_ACROSS else math.ceil(len(checks) / 2)
    places = [place for _ in checks[::across] for place in st.columns(across)]
    for check, figure, place in zip(checks, figures, places, strict=False):
        with place, st.container(gap="xsmall"):
            meaning = f"{check.meaning} Severity is the largest ratio to a limit."
            st.caption(check.title, help=meaning)
            ui.chart(figure, f"part {check.column}", toolbar=False)


def slow_drifts(study: Study) -> None:
    if not (found := study.slow_drifts[:_MOST_SLOW_DRIFTS]):
        return
    st.header("Slow drift", anchor=False)
    ui.say("Each reading less what the other stations imply, averaged over time.", "muted")
    for i, (one, place) in enumerate(zip(found, st.columns(len(found)), strict=True)):
        with place, st.container(gap="xsmall"):
            ui.say(one.station)
            ui.chart(control.slow_drift_chart(study, one), f"slow {i}", toolbar=False)


def heat_map(work: Work, study: Study, window: Window) -> None:
    bases = ["What the other stations imply", "Its own usual level"]
    given = choices.switch("Each station against", bases, "heat basis") == bases[0]
    ui.chart(
        work.remember(
            "heat", (study, window, given), lambda: control.heat_map(study, window, given=given)
        ),
        "heat",
    )


def scores(study: Study) -> None:
    checks = study.baseline.checks
    headings = {check.column: check.title for check in checks}
    headings |= {
        check.limit_column: f"{check.title} limit" for check in checks if check.limit_column
    }
    ui.table(study.scores, "scores", headings=headings)


def small_shifts(work: Work, study: Study, window: Window) -> None:
    """The textbook charts, which raise no events."""
    baseline, table = study.baseline, study.table
    options: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = choices.switch("Chart", [_MEWMA, _MEWMC, _VARIANCE], "small shifts")
        if title == _VARIANCE:
            compute: Any = engine.generalized_variance
            plotted, meaning = control.Plotted("ratio", "Variance ratio", "limit"), _OF_VARIANCE
            options["size"] = choices.number(
                "Rows per subgroup",
                2,
                None,
                None,
                "subgroup size",
                placeholder="Automatic",
                width=170,
            )
        else:
            [check] = [check for check in engine.optional_checks() if check.title == title]
            compute = engine.mewma if title == _MEWMA else engine.mewmc
            plotted = control.Plotted(check.name, title, "limit")
            meaning = f"{check.meaning} For events from it, switch it on under Baseline."
            options["run_length"] = choices.number(
                "Rows per false signal", 10, 10_000, 1_000, "run length", step=100, width=170
            )
            if weight := choices.number(
                "Weight of the newest row",
                0.005,
                0.9,
                None,
                "newest weight",
                step=0.05,
                placeholder="Automatic",
                width=190,
            ):
                options["weight"] = weight
    found = work.remember(
        "small shifts",
        (study, title, options),
        lambda: compute(baseline, table, **options),
        "Working out the limit",
    )
    charted = baseline.chart.expectations[-1].residuals_are
    if baseline.follows or baseline.drivers:
        charted = "each reading less what was expected of it"
    ui.say(f"{meaning} This one charts {charted}, with a limit for Gaussian rows.", "muted")
    ui.chart(control.against_limit(found, plotted, Timeline.of(table), window, 300), "shifts chart")
    ui.download(found, plotted.column)
