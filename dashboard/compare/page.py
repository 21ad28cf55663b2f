"""Compare: against a target, before and after, line against line, block against block."""

from typing import Any

import streamlit as st

from dashboard.compare import blocks, means
from dashboard.studies import heading
from dashboard.widgets import choices, groups, intake

CHANGED, TARGET, SHAPE = "Did it change?", "Is it on target?", "Is the shape the same?"
TIED, RELATION = "Are these tied to those?", "Does a relation hold?"

work = heading.draw("Compare")
question = choices.switch("Your question", [CHANGED, TARGET, SHAPE, TIED, RELATION], "question")
bar = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
if question in (CHANGED, SHAPE):
    way = groups.way(work, "Groups come from", bar)
    grouping = groups.chosen(work, way, "groups", ("Before", "After"), bar)
    table = grouping.table
else:
    intake.ask_for_data(work)
    whole = intake.needed_table(work)
    with bar:
        first, last = (
            choices.number(
                f"{end} row", 1, len(whole), row, f"{end} of {work.shown.number}", width=140
            )
            for end, row in (("First", 1), ("Last", len(whole)))
        )
    table = work.remember(
        "part", (whole, first, last), lambda: whole[min(first, last) - 1 : max(first, last)]
    )

options: dict[str, Any] = {}
if question != TIED:
    label = "Stations, in their order along the line" if question == SHAPE else "Stations"
    with bar:
        chosen = choices.several(label, table.stations, "compared", placeholder="All")
    options["stations"] = chosen or None
with bar.popover("Test", type="tertiary", icon=":material/tune:"):
    options["alpha"] = choices.number(
        "Alpha", 0.001, 0.5, 0.05, "test alpha", step=0.01, format="%.3g"
    )
    options["independent"] = choices.toggle(
        "Take the rows for independent, as the textbook does", "independent"
    )

if question == CHANGED:
    means.changed(work, grouping, options)
elif question == SHAPE:
    means.profiles(work, grouping, options)
else:
    answer = {TARGET: means.on_target, TIED: blocks.section, RELATION: means.relation}
    answer[question](work, table, options)
