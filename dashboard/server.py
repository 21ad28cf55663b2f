"""The web server, with settings that no config file or environment variable can loosen."""

import importlib
import socket
import sys
import threading
import time
import webbrowser

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from dashboard import places


def run(address: str, port: int, *, open_browser: bool) -> None:
    hosts = [address, "localhost"]
    # Streamlit's own host list guards only the WebSocket.
    guard = Middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app = st.App(places.PACKAGE / "app.py", middleware=[guard])
    sys.argv = [str(places.ROOT / "app.py")]  # Streamlit looks for .streamlit beside this path
    threading.Thread(target=_when_up, args=(address, port, open_browser), daemon=True).start()
    app.run(
        config={
            "server.address": address,
            "server.port": port,
            "server.allowedHosts": hosts,
            "server.headless": True,
            "server.enableCORS": True,
            "server.enableXsrfProtection": True,
            "server.enableStaticServing": False,
            "server.enableAgentApi": False,
            "browser.gatherUsageStats": False,
            "client.showErrorDetails": "none",
            "logger.hideWelcomeMessage": True,
        }
    )


def _when_up(address: str, port: int, open_browser: bool) -> None:
    while True:
        with socket.socket() as probe:
            if not probe.connect_ex((address, port)):
                break
        time.sleep(0.1)
    url = f"http://{address}:{port}"
    print(f"Stationwatch is at {url} (Ctrl+C stops it).", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    for module in ("dashboard.work", "pandas", "engine.charts.control"):  # while the browser starts
        importlib.import_module(module)
