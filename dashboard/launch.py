"""The `stationwatch` command: the engine's commands, and `serve`."""

import os
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from dashboard import places, sharing
from engine import cli
from engine.errors import StationwatchError

_USUAL_PORT = 8501


def serve(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The first free from 8501 if unset.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
    data_dir: Annotated[
        list[Path] | None,
        typer.Option(exists=True, file_okay=False, help="A folder whose files the pages may open."),
    ] = None,
    watch: Annotated[bool, typer.Option(help="Also follow the monitors' sources.")] = True,
    address: Annotated[
        str, typer.Option(help="Any other needs --allow or --behind-proxy.")
    ] = "127.0.0.1",
    allow: Annotated[
        list[str] | None, typer.Option(help="Who may sign in: an e-mail address, or @domain.")
    ] = None,
    behind_proxy: Annotated[
        bool, typer.Option("--behind-proxy", help="A proxy in front signs people in.")
    ] = False,
) -> None:
    """Start the dashboard. This is also what runs when no command is given."""
    door = sharing.Door.of(address, allow or [], behind_proxy)
    port = _free_port(address, port)
    if data_dir:
        os.environ[places.FOLDERS_VARIABLE] = os.pathsep.join(str(d.resolve()) for d in data_dir)
    from dashboard.server import run

    run(door, port, open_browser=browser, watch=watch)


def _free_port(address: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(_USUAL_PORT, _USUAL_PORT + 100):
        try:
            with socket.create_server(
                (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
            ):
                return port
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
    raise StationwatchError(f"Cannot listen on port {port}: {reason}; choose another with --port.")


def main() -> None:
    app = cli.commands()
    app.command()(serve)
    app.info.help = "Is the process in control, and which station is wrong?"
    if not sys.argv[1:] or (sys.argv[1].startswith("--") and sys.argv[1] != "--help"):
        sys.argv.insert(1, "serve")
    cli.run(app)
