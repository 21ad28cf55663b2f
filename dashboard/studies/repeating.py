"""The Python and the commands that repeat the open study."""

import streamlit as st

from dashboard import ui
from dashboard.work import Work
from engine.cli.recipe import Reading, Recipe
from engine.workspace import Readings

_PYTHON, _POSIX, _POWERSHELL = "Python", "Linux or macOS", "PowerShell"


@st.dialog("Repeat the study", width="large")
def dialog(recipe: Recipe) -> None:
    language = ui.choice("In", [_PYTHON, _POSIX, _POWERSHELL], "recipe")
    with ui.errors_shown():
        if language == _PYTHON:
            st.code(recipe.python(), "python", wrap_lines=True)
        elif language == _POSIX:
            st.code(recipe.commands("posix"), "bash", wrap_lines=True)
        else:
            st.code(recipe.commands("powershell"), "powershell", wrap_lines=True)
    ui.say("Run it beside the files. Export gives them all, in a zip.", "muted")


def recipe_of(work: Work) -> Recipe:
    own, loaded = work.own_study(), work.loaded
    first, *scored = map(_reading, work.contents.readings)
    idle = work.in_service(loaded or own.baseline).spec.out_of_service
    return Recipe(
        first,
        work.spec.changed(out_of_service=idle),
        loaded or own.baseline,
        work.contents.baseline.name if work.contents.baseline else None,
        scored,
        own.is_phase_one,
    )


def _reading(readings: Readings) -> Reading:
    names, modes = [file.name for file in readings.files], readings.modes
    return Reading(names, readings.keywords, readings.lacks, modes.name if modes else None)
