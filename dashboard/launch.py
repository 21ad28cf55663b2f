"""The `stationwatch` command: the engine's commands, and `serve`."""

import os
import sys
from pathlib import Path
from typing import Any
lazy import socket

import click

from dashboard import places
from engine import StationwatchError, cli
lazy from dashboard.server import run
lazy from dashboard.sharing.door import Door

_USUAL_PORT = 8501


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="The first free from 8501 if unset.")
@click.option("--browser/--no-browser", default=True, help="Open a browser.")
@click.option(
    "--data-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    help="A folder whose files the pages may open.",
)
@click.option("--watch/--no-watch", default=True, help="Also follow the monitors' sources.")
@click.option("--address", default="127.0.0.1", help="Any other needs --allow or --behind-proxy.")
@click.option("--allow", multiple=True, help="Who may change things: an address, or @domain.")
@click.option("--viewer", "viewers", multiple=True, help="Who may only view, in the same form.")
@click.option("--sign-in-hours", "hours", type=float, help="How long a sign-in lasts; 12 if unset.")
@click.option("--viewer-hours", type=float, help="How long a viewer's lasts, if that differs.")
@click.option("--behind-proxy", is_flag=True, help="A proxy in front signs people in.")
@click.option("--proxy-header", metavar="NAME", help="The header in which it names the user.")
def serve(
    port: int | None, browser: bool, data_dir: tuple[Path, ...], watch: bool, **sharing: Any
) -> None:
    """Start the dashboard. This is also what runs when no command is given."""
    door = Door.of(**sharing)
    port = _free_port(door.address, port)
    if data_dir:
        os.environ[places.FOLDERS_VARIABLE] = os.pathsep.join(str(d.resolve()) for d in data_dir)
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
    app.add_command(serve)
    if not sys.argv[1:] or (sys.argv[1].startswith("--") and sys.argv[1] != "--help"):
        sys.argv.insert(1, "serve")
    cli.run(app)
