"""The study in the browser's address, which every page keeps."""

from datetime import timedelta

import streamlit as st

from dashboard.work import Work, current

_PARAMETER, _AS_LAST_SEEN = "study", "address as last seen"


def follow() -> None:
    """Put a study that was just opened into the address, or else open the one that is there.

    A hidden widget holds it, as Streamlit clears any other parameter on a change of page. It clears
    this one too while the browser is still loading that widget, and then it is put back.
    """
    work = current()
    is_cleared = _PARAMETER not in st.query_params
    if is_cleared or work.address != st.session_state.get(_AS_LAST_SEEN, ""):
        st.session_state[_PARAMETER] = work.address
    address = st.text_input(
        "Address of the study", key=_PARAMETER, bind="query-params", disabled=True
    )
    if address != work.address:
        switch_to(Work(address))
    else:
        work.refresh()
    st.session_state[_AS_LAST_SEEN] = address
    with st.container(key="reconnecting"):
        _run_again_on_reconnecting()


@st.fragment(run_every=timedelta(days=1))
def _run_again_on_reconnecting() -> None:
    """A browser does that only for a page with a part that refreshes.

    Otherwise a restarted server would know none of the page's controls, and drop the next edit.
    """


def switch_to(work: Work) -> Work:
    """Open that study. The address follows with the next run of the page."""
    st.session_state["work"] = work
    work.refresh()
    return work
