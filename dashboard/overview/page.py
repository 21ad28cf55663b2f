"""Overview: drop a file or try a sample; how the open file is doing; the recent studies."""

from contextlib import suppress

import streamlit as st

from dashboard import access, places, ui
from dashboard.overview import cards, replay
from dashboard.studies import heading, opening, recent
from dashboard.tab import studies
from dashboard.widgets import intake
from dashboard.work import current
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
with ui.outcome("study"):
    heading.notices(work)
with ui.errors_shown():
    cards.section()


def start(files: opening.Given) -> None:
    st.switch_page(opening.page_of(opening.start(work, files)))


def drop_zone() -> None:
    ui.say(
        "Drop in your station readings to see which station is wrong, and what it should have "
        "read.",
        "lead",
    )
    intake.first_files(work, "drop")
    private = " Nobody else sees it until you share it." if access.is_shared() else ""
    ui.say(
        "CSV, text, Excel, Parquet or gzip, just as it was exported. Several files become one "
        f"table. It is kept as a study, with every choice that you make.{private}",
        "muted",
    )
    if files := intake.from_folders("drop"):
        start(files)
    if work.contents.baseline and work.hands_on_baseline and not work.locked:
        with st.container(horizontal=True, vertical_alignment="center"):
            ui.say("Files are scored against the baseline that you loaded.")
            if st.button("Stop using it"):
                work.hands_on_baseline = False
                st.rerun()


def open_now() -> None:
    with suppress(StationwatchError):
        study = work.study()
        st.subheader("Open now")
        ui.say(f"{work.shown.name}: {study.table.extent()}", "muted")
        ui.verdict(study.verdict)
        st.page_link(
            places.page("chart"), label="See its control chart", icon=":material/arrow_forward:"
        )


def samples() -> None:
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
                    work.hands_on_baseline = False
                    start([Upload(path.name, path.read_bytes())])
                if name == "oven" and st.button("Try it live", icon=":material/sensors:"):
                    replay.start(f"{title} (simulated)", path, first_row=1_205)


def paste() -> None:
    with st.expander("Or paste from a spreadsheet"), st.form("paste", border=False):
        text = st.text_area("Cells, with the row of names", height=160)
        with ui.errors_shown():
            if st.form_submit_button("Read it") and text.strip():
                start([Upload("the pasted text", text.encode(errors="replace"))])


if access.may_change():
    with ui.errors_shown():
        drop_zone()
verdict = st.container()  # filled last, as after a restart it has to be worked out
recent.section()
if access.may_change():
    samples()
    paste()
elif not studies().all():
    ui.say("Studies that others share with you will be listed here.", "muted")
if work.contents.readings:
    with verdict:
        open_now()
