"""The pages, run in this process by Streamlit's AppTest. Clicks on charts are in `browser`."""

import html

import pytest
import streamlit as st
from acting import act_as  # noqa: F401
from streamlit.testing.v1 import AppTest

import engine


class Tab:
    """One browser tab."""

    def __init__(self, root, study=None):
        self.app = AppTest.from_file(str(root / "dashboard/app.py"), default_timeout=120)
        self._opened = {}
        if study:
            self.app.query_params["study"] = study
        self.rerun()

    def rerun(self):
        # A browser keeps its tabs open, and AppTest does not.
        for tabs, name in self._opened.items():
            self.app.session_state[tabs] = name
        self.app.run()
        assert not self.app.exception
        return self

    def go(self, folder, **address):
        self.app.switch_page(f"{folder}/page.py")
        for name in set(self.app.query_params) - {"study"}:  # a browser keeps that one
            del self.app.query_params[name]
        self.app.query_params.update({name: str(value) for name, value in address.items()})
        return self.rerun()

    def open(self, tabs, name):
        self._opened[tabs] = name
        return self.rerun()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.rerun()

    def field(self, label):
        kinds = ("text_input", "text_area", "number_input", "selectbox", "multiselect", "toggle")
        return next(w for kind in kinds for w in getattr(self.app, kind) if w.label == label)

    def fill(self, label, value):
        self.field(label).set_value(value)
        return self.rerun()

    def sample(self, name):
        self.app.button(key=f"sample_{name}").click()
        return self.rerun()

    def drop(self, name, content, zone=0):
        self.app.file_uploader[zone].set_value((name, content, "text/plain"))
        return self.rerun()

    @property
    def work(self):
        return self.app.session_state["work"]

    @property
    def text(self):
        """What its sentences and messages say."""
        said = [html.unescape(element.proto.body) for element in self.app.get("html")]
        said = [body for body in said if not body.startswith("<style>")]
        boxes = [*self.app.info, *self.app.warning, *self.app.error]
        return " ".join([*said, *(box.value.replace("\\", "") for box in boxes)])


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("STATIONWATCH_HOME", str(tmp_path))
    st.cache_resource.clear()
    return engine.Workspace()


@pytest.fixture
def new_tab(root, workspace):
    return lambda study=None: Tab(root, study)
