"""The web server, with settings that no config file or environment variable can loosen."""

import importlib
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress

import streamlit as st
from starlette.middleware import Middleware

import engine
from dashboard import places, sharing
from dashboard.sharing import runtime
from dashboard.sharing.door import Door
from dashboard.sharing.guard import Guard
from engine import StationwatchError


def run(door: Door, port: int, *, open_browser: bool, watch: bool) -> None:
    sharing.door.current = door
    app = st.App(places.PACKAGE / "app.py", middleware=[Middleware(Guard, door=door)])
    sys.argv = [str(places.ROOT / "app.py")]  # Streamlit looks for .streamlit beside this path
    threading.Thread(target=_when_up, args=(door, port, open_browser), daemon=True).start()
    if watch:
        threading.Thread(target=_watch, daemon=True).start()
    app.run(
        config={
            **runtime.CONFIG,
            "server.address": door.address,
            "server.port": port,
            "server.allowedHosts": [],  # the guard checks the host, and not only of sockets
            "server.headless": True,
            "server.enableCORS": True,
            "server.enableXsrfProtection": True,
            "server.enableStaticServing": False,
            "server.enableAgentApi": False,
            "browser.serverAddress": door.hosts[-1],
            "browser.gatherUsageStats": False,
            "client.showErrorDetails": "none",
            "logger.hideWelcomeMessage": True,  # which would look up the public address
        }
    )


def _watch() -> None:
    try:
        engine.watch()
    except StationwatchError as error:
        print(f"stationwatch: no monitor is followed. {error}", file=sys.stderr, flush=True)


def _when_up(door: Door, port: int, open_browser: bool) -> None:
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(door.address, door.address)
    while True:
        with suppress(OSError), socket.create_connection((address, port)):
            break
        time.sleep(0.1)
    host = f"[{address}]" if ":" in address else address
    url = door.url or f"http://{host}:{port}"
    print(f"Stationwatch is at {url} (Ctrl+C stops it).", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    for module in ("dashboard.work", "pandas", "engine.figures.control"):  # as the browser starts
        importlib.import_module(module)
