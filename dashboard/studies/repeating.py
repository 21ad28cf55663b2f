"""The Python and the commands that repeat the open study."""

import streamlit as st

from dashboard import ui
from dashboard.work import Work
from engine.cli.recipe import Reading, Recipe
from engine.workspace import member_names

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
    ui.say("Run it beside the files. Export gives them all in a zip, under these names.", "muted")


def recipe_of(work: Work) -> Recipe:
    """With the names that the files have in an export, which tell apart those of one name."""
    own, contents, names = work.own_study(), work.contents, member_names(work.contents)
    first, *scored = (
        Reading(
            [names[file] for file in one.files],
            one.keywords,
            one.lacks,
            names[one.modes] if one.modes else None,
        )
        for one in contents.readings
    )
    baseline = work.loaded or own.baseline
    return Recipe(
        first,
        work.spec.changed(out_of_service=work.in_service(baseline).spec.out_of_service),
        baseline,
        names[contents.baseline] if contents.baseline else None,
        scored,
        own.is_phase_one,
    )
