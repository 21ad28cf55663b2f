"""Baseline: choose the reference and the method, look at Phase I, and save."""

from functools import partial

import streamlit as st

from dashboard import places, ui
from dashboard.baseline import drivers, file, phase_one, reference, settings
from dashboard.widgets import choices, intake, nature
from engine import Study, words

work = intake.with_data("Baseline", first_only=True)
table = intake.needed_table(work, work.first)
study: Study | None = None
with ui.errors_shown():
    study = work.own_study()

if work.loaded:
    ui.say(f"A baseline from a file is in use. {work.loaded.promise()}", "lead")
    ui.say(work.loaded.nature())
else:
    reference.section(work, table, study)
    if study:
        nature.line(work, study, "secondary")
    elif work.spec.follow:
        nature.freeze_or_free(work, True, "secondary")
    drivers.section(work, table, study)
    settings.form(work, table, study)

if baseline := study.baseline if study else work.loaded:
    st.header("What the fit found")
    if idle := [name for name in work.spec.out_of_service if name in baseline.stations]:
        ui.say(f"Out of service, here and in the downloaded baseline: {words.names(idle)}.")
    ui.notes(baseline.notes)
    with st.expander("The limits and their formulas"):
        ui.notes(baseline.describe())
file.section(work, study)

if study and not work.loaded:
    st.header("Checks of the reference")
    checks = {
        "Phase I": phase_one.chart,
        "Rows left out": phase_one.left_out,
        "Classical and robust": phase_one.masking,
        "Tails": phase_one.tails,
        "Autocorrelation": phase_one.autocorrelation,
        "Methods compared": phase_one.methods,
    }
    choices.tabs(
        "baseline tabs", {name: partial(draw, work, study) for name, draw in checks.items()}
    )
st.page_link(places.page("chart"), label="Go to the control chart", icon=":material/arrow_forward:")
