"""People whom a proxy has signed in, and names in one header."""

import time
from collections.abc import Mapping

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp

from dashboard.sharing.door import Door
from dashboard.sharing.entrance import Admission, not_listed
from dashboard.sharing.notice import Link, Refusal
from engine.workspace import normalised

_NOBODY = ("", "(null)")  # Apache writes the second for a variable that is not set
_UNNAMED_SOCKET = "/auth/unnamed"


class ProxyEntrance:
    def __init__(self, door: Door, header: str):
        self._door, self._header = door, header
        # Reloading would never end if the proxy named people for pages, but not for sockets.
        self.refused_tabs_go_to = door.url + _UNNAMED_SOCKET
        unnamed = Refusal(
            "The live connection was refused",
            f"The proxy has to name someone who may enter, in the header {header}, on WebSocket "
            "requests too. If this page comes again, tell whoever runs this dashboard.",
            Link("Try again", f"{door.url}/"),
        )
        self.routes: Mapping[str, ASGIApp] = {_UNNAMED_SOCKET: unnamed.page()}

    def admit(self, connection: HTTPConnection) -> Admission:
        """A proxy checks a socket only as it opens, so the admission runs out like a sign-in."""
        name = self._name_in(connection)
        if not self._door.people.entry_for(name):
            raise not_listed(name)
        until = time.time() + self._door.seconds_for(name)
        return Admission(name, lambda: time.time() < until)

    def _name_in(self, connection: HTTPConnection) -> str:
        # A proxy that adds to the visitor's own header sends two, or joins them with a comma.
        value = ",".join(connection.headers.getlist(self._header))
        if "," in value:
            raise Refusal(
                "The proxy gave more than one name",
                f"The header {self._header} came twice, or holds a comma. Whoever runs this "
                "dashboard has to make the proxy replace that header, and not add to it.",
            )
        if (name := normalised(_decoded(value))) in _NOBODY:
            raise Refusal(
                "The proxy did not say who you are",
                f"This request has no name in the header {self._header}. Open the dashboard at "
                f"{self._door.url}. If you did, tell whoever runs it.",
            )
        return name


def _decoded(value: str) -> str:
    """Headers are read as Latin-1, while most proxies write UTF-8."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeDecodeError:
        return value
