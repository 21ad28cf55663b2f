"""One click to change what a baseline takes for normal."""

from typing import Literal

import streamlit as st

from dashboard import ui
from dashboard.work import Work
from engine import Study

Look = Literal["secondary", "tertiary"]


def line(work: Work, study: Study, look: Look) -> None:
    """Which kind of baseline it is; beside one that was fitted here, the way to the other kind."""
    left, right = st.columns([7, 2], vertical_alignment="center")
    with left:
        ui.say(study.baseline.nature(), "muted" if look == "tertiary" else "text")
    if not work.loaded:
        with right, st.container(horizontal_alignment="right"):
            freeze_or_free(work, study.baseline.follows, look)


def freeze_or_free(work: Work, follows: bool, look: Look) -> None:
    if follows:
        label, icon = "Freeze the baseline", ":material/lock:"
        hint = "Judge every row by a fixed reference, and learn nothing after it."
    else:
        label, icon = "Let it follow the plant", ":material/lock_open:"
        hint = (
            "Learn seasons and new operating points, but not faults. That takes the automatic "
            "method, with no further checks and no subgroups."
        )
    st.button(
        label,
        on_click=lambda: work.change(follow=not follows),
        help=hint,
        type=look,
        icon=icon,
        disabled=work.locked,
    )


def offer_swap(work: Work, study: Study, look: Look) -> None:
    """Where the file cannot tell which side of a change is the normal one."""
    if study.reference and (other := study.reference.other):
        st.button(
            f"Use rows {other[0]:,} to {other[1]:,} instead",
            on_click=lambda: work.change(rows=other),
            help="Make those the reference. The Baseline page can undo this.",
            type=look,
            icon=":material/swap_horiz:",
            disabled=work.locked,
        )
