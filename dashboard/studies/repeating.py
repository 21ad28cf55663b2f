"""The Python and the commands that repeat the open study."""

import streamlit as st

from dashboard.work import Work


@st.dialog("Repeat the study", width="large")
def dialog(work: Work) -> None:
    raise NotImplementedError
