"""What the guard asks of a way to sign in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp

from dashboard.sharing.notice import Link, Refusal


@dataclass(frozen=True)
class Admission:
    name: str
    holds: Callable[[], bool]  # asked again and again while a socket is open


class Entrance(Protocol):
    routes: Mapping[str, ASGIApp]  # its own pages by path, which anyone may ask for
    refused_tabs_go_to: str  # the address for a tab whose socket is refused; '' reloads it

    def admit(self, connection: HTTPConnection) -> Admission:
        """Who made this request; or else raise a `Refusal`."""


def not_listed(name: str, link: Link | None = None) -> Refusal:
    return Refusal(
        "You are not on the list",
        f"{name} may not enter. Ask whoever runs this dashboard to add you.",
        link,
    )
