"""Web addresses in the one spelling that browsers use, so that they can be compared."""

import ipaddress
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

_USUAL_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    scheme: str
    host: str  # in lower case and ASCII; an IPv6 address is short, and has no brackets
    port: int


def origin_of(url: str) -> Origin | None:
    """None unless it is an http or https address with a host, and without a user name.

    >>> origin_of("HTTPS://Watch.Example.com:443/events") == origin_of("https://watch.example.com")
    True
    """
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    if parts.scheme not in _USUAL_PORTS or not host or parts.username is not None:
        return None
    with suppress(ValueError):
        host = str(ipaddress.ip_address(host))
    return Origin(parts.scheme, host, port or _USUAL_PORTS[parts.scheme])
