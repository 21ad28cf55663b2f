"""What is done to a whole study: rename, share, copy, export and delete."""

import io
import re

import streamlit as st

from dashboard import access, address, ui
from dashboard.studies import opening
from dashboard.tab import studies
from dashboard.work import Work, current
from engine import StationwatchError, words
from engine.workspace import EVERYONE, LONGEST_NAME, StoredStudy, export_study, safe_name

RENAME, SHARE, COPY, EXPORT, DELETE = "Rename", "Share", "Make a copy", "Export", "Delete"
_LARGEST_EXPORT = 2 * 10**9  # bytes before packing; a download is held in memory


def offered(study: StoredStudy) -> list[str]:
    """Those that this visitor may do."""
    owns = study.is_own and study.may_change
    may = {
        RENAME: owns,
        SHARE: owns and access.is_shared(),
        COPY: access.may_change(),
        EXPORT: True,
        DELETE: owns,
    }
    return [action for action, allowed in may.items() if allowed]


def do(action: str | None, study: StoredStudy) -> None:
    if action:
        {RENAME: _rename, SHARE: _share, COPY: copy, EXPORT: _export, DELETE: _delete}[action](
            study
        )


def copy(study: StoredStudy) -> None:
    saved = studies().copy(study.id)
    ui.confirm(f"This is your own copy, {words.quoted(saved.study.name)}.", "study")
    st.switch_page(opening.page_of(opening.switch_to(saved, current())))


def sharing(study: StoredStudy) -> str:
    """Who else can open it, in a few words; nothing if no one."""
    if not study.is_own:
        return f"Shared by {study.owner}"
    whom = [EVERYONE] if EVERYONE in study.shared_with else study.shared_with
    return f"Shared with {words.listing(whom, 2)}" if whom else ""


@st.dialog("Rename the study")
def _rename(study: StoredStudy) -> None:
    with st.form("rename", border=False), ui.errors_shown():
        name = st.text_input("Name", study.name, max_chars=LONGEST_NAME)
        ui.say("A study that you have named is never dropped to make room.", "muted")
        if st.form_submit_button("Save the name", type="primary"):
            studies().rename(study.id, name)
            st.rerun()


@st.dialog("Share the study")
def _share(study: StoredStudy) -> None:
    with st.form("share", border=False), ui.errors_shown():
        ui.say(f"Who else may open {words.quoted(study.name)}, and download its files?")
        everyone = st.checkbox("Everyone who can enter here", EVERYONE in study.shared_with)
        people = st.text_input(
            "Or these people, as they sign in",
            ", ".join(name for name in study.shared_with if name != EVERYONE),
            placeholder="lab@example.com, shift@example.com",
        )
        joint = st.checkbox("They may change it too, unless they are viewers", study.joint)
        if st.form_submit_button("Save", type="primary"):
            names = _people_in(people)
            studies().share(study.id, [*names, EVERYONE] if everyone else names, joint=joint)
            told = sharing(studies().get(study.id))
            ui.confirm(
                f"{told}. They find it on Overview." if told else "Only you can open it.", "study"
            )
            st.rerun()


def _people_in(text: str) -> list[str]:
    """A user name may hold spaces, and an e-mail address does not."""
    parts = (part.strip() for part in re.split("[,;]", text))
    names = [name for part in parts for name in (part.split() if "@" in part else [part]) if name]
    if strangers := [name for name in names if not access.may_enter(name)]:
        raise StationwatchError(
            f"{words.names(strangers)} cannot sign in here. Give each person's whole address or "
            "user name, or ask whoever runs this dashboard to add them."
        )
    return names


@st.dialog("Export the study")
def _export(study: StoredStudy) -> None:
    reachable = studies()  # the download is made where nothing says who the visitor is

    def content() -> bytes:
        export_study(reachable, study.id, out := io.BytesIO())
        return out.getvalue()

    with ui.errors_shown():
        files = list(reachable.read(study.id)[1].files())
        for file in files:  # a download cannot show an error
            reachable.opened(file)
        ui.say(
            f"One file holds every choice in {words.quoted(study.name)}, and its data: "
            f"{words.names(dict.fromkeys(file.name for file in files))}. Drop it on the Overview "
            "page of any Stationwatch to open it."
        )
        if sum(file.size for file in files) > _LARGEST_EXPORT:
            ui.say("It is too large to download. On the server, run:")
            st.code(f"stationwatch study export {study.id} -o study.zip", None)
            return
        st.download_button(
            "Download the study",
            content,
            f"{safe_name(study.name)}.study.zip",
            "application/zip",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )


@st.dialog("Delete the study")
def _delete(study: StoredStudy) -> None:
    also = " Those whom it is shared with lose it too." if study.shared_with else ""
    ui.say(
        f"{words.quoted(study.name)} and its copies of files are deleted for good.{also} Monitors "
        "that were made from it stay."
    )
    with ui.errors_shown():
        if st.button("Delete it", icon=":material/delete:"):
            studies().delete(study.id)
            if current().address == study.id:
                address.switch_to(Work())
            ui.confirm(f"{words.quoted(study.name)} was deleted.", "study")
            st.rerun()
