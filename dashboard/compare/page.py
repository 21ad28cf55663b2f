"""Compare: against a target, before and after, line against line, block against block."""

from typing import Any

import streamlit as st

from dashboard import ui
from dashboard.compare import blocks, means
from dashboard.widgets import groups, intake
from dashboard.work import current

CHANGED, TARGET, SHAPE = "Did it change?", "Is it on target?", "Is the shape the same?"
TIED, RELATION = "Are these tied to those?", "Does a relation hold?"

work = current()
st.title("Compare")
question = ui.choice("Your question", [CHANGED, TARGET, SHAPE, TIED, RELATION], "question")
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
            st.number_input(
                f"{end} row",
                1,
                len(whole),
                row,
                width=140,
                key=f"{end} of {len(whole)}",
                persist_state="session",
            )
            for end, row in (("First", 1), ("Last", len(whole)))
        )
    table = work.remember(
        "part", (whole, first, last), lambda: whole[min(first, last) - 1 : max(first, last)]
    )

options: dict[str, Any] = {}
if question != TIED:
    key = f"compared {hash(tuple(table.stations))}"
    label = "Stations, in their order along the line" if question == SHAPE else "Stations"
    options["stations"] = (
        bar.multiselect(label, table.stations, placeholder="All", key=key, persist_state="session")
        or None
    )
with bar.popover("Test", type="tertiary", icon=":material/tune:"):
    options["alpha"] = st.number_input("Alpha", 0.001, 0.5, 0.05, 0.01, "%.3g")
    options["independent"] = st.toggle("Take the rows for independent, as the textbook does")

if question == CHANGED:
    means.changed(work, grouping, options)
elif question == SHAPE:
    means.profiles(work, grouping, options)
else:
    answer = {TARGET: means.on_target, TIED: blocks.section, RELATION: means.relation}
    answer[question](work, table, options)
