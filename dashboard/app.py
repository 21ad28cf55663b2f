"""The frame around every page."""

import streamlit as st

from dashboard import access, address, places, ui

# By group: each page's folder, title and icon. Its address is its folder's name, but for Data.
PAGES = {
    "Watch": [
        ("overview", "Overview", "home"),
        ("chart", "Control chart", "monitoring"),
        ("monitor", "Live monitor", "sensors"),
        ("events", "Events", "notifications"),
    ],
    "Set up": [("readings", "Data", "table_view"), ("baseline", "Baseline", "tune")],
    "Analyse": [
        ("components", "Components", "scatter_plot"),
        ("regimes", "Regimes", "bubble_chart"),
        ("classify", "Classify", "category"),
        ("compare", "Compare", "compare_arrows"),
        ("patterns", "Patterns", "hub"),
    ],
}

st.set_page_config(page_icon=places.PACKAGE / "icon.svg", layout="wide", initial_sidebar_state=210)
st.logo(places.PACKAGE / "logo.svg", icon_image=places.PACKAGE / "icon.svg", size="large")
st.html(places.PACKAGE / "style.css")
admitted = access.admitted()
page = st.navigation(
    {
        group: [
            st.Page(
                places.page(folder),
                title=title,
                icon=f":material/{icon}:",
                url_path="data" if folder == "readings" else folder,
            )
            for folder, title, icon in pages
        ]
        for group, pages in PAGES.items()
    },
    position="sidebar" if admitted else "hidden",
)
access.gate(admitted)
ui.reserve_progress()
with ui.errors_shown():
    address.follow()
    page.run()
