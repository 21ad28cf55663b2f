"""Overview: drop a file or try a sample; then, how the open file is doing."""

from contextlib import suppress

import streamlit as st

from dashboard import places, ui
from dashboard.overview import cards, replay
from dashboard.widgets import intake
from dashboard.work import Files, current
from engine import StationwatchError
from engine.reading import Upload

SAMPLES = {
    "oven": (
        "Tunnel oven",
        "A week of zone temperatures. One thermocouple goes wrong, yet mostly looks normal.",
    ),
    "air": (
        "Air quality network",
        "Eight sites, hourly. One spikes, one sticks at a value and one falls silent.",
    ),
    "chiller": (
        "Chiller",
        "Weather and load hide a fault. Accept the likely drivers on the Baseline page to see it.",
    ),
    "gauges": (
        "Machined parts",
        "Six dimensions of 600 parts from a healthy line, to show a calm page.",
    ),
}

work = current()
st.title("Is your process in control?")
ui.confirmation()
with ui.errors_shown():
    cards.section()
ui.say(
    "Drop in your station readings to see which station is wrong, and what it should have read.",
    "lead",
)
with st.container(key="drop"), ui.errors_shown():
    if source := intake.uploaded(work, "Readings", "drop", show_label=False):
        intake.start(work, source)
ui.say(
    "CSV, text, Excel, Parquet or gzip, just as it was exported. "
    "Several files become one table. Nobody else sees them unless you save a monitor.",
    "muted",
)
if source := intake.from_folders("drop"):
    intake.start(work, source)
if work.loaded:
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.say("Files are scored against the baseline that you loaded.")
        if st.button("Stop using it"):
            work.loaded = None
            work.look_afresh()
            st.rerun()

if work.source:
    with suppress(StationwatchError):
        study = work.study()
        st.subheader("Open now")
        ui.say(f"{(work.second or work.source).name}: {study.table.extent()}", "muted")
        ui.verdict(study.verdict)
        st.page_link(
            places.page("chart"), label="See its control chart", icon=":material/arrow_forward:"
        )

st.subheader("Or try a simulated sample")
boxes = [*st.columns(2, border=True), *st.columns(2, border=True)]
for column, (name, (title, story)) in zip(boxes, SAMPLES.items(), strict=True):
    with column:
        st.markdown(f"**{title}**")
        with st.container(height="stretch"):
            ui.say(story, "muted")
        path = places.ROOT / "data" / f"simulated_{name}.csv"
        with st.container(horizontal=True, vertical_alignment="center"), ui.errors_shown():
            if st.button("Try it", key=f"sample_{name}", icon=":material/play_arrow:"):
                work.loaded = None
                intake.start(work, Files([path]))
            if name == "oven" and st.button("Try it live", icon=":material/sensors:"):
                replay.start(f"{title} (simulated)", path, first_row=1_205)

with st.expander("Or paste from a spreadsheet"), st.form("paste", border=False):
    text = st.text_area("Cells, with the row of names", height=160)
    if st.form_submit_button("Read it") and text.strip():
        intake.start(work, Files([Upload("the pasted text", text.encode(errors="replace"))]))
