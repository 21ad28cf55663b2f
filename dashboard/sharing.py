"""Where the server listens and who may enter. It is settled at launch."""

import ipaddress
import os
import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from engine import StationwatchError
from engine.live import public_url

_OIDC = {
    "server_metadata_url": "STATIONWATCH_OIDC_URL",
    "client_id": "STATIONWATCH_OIDC_CLIENT_ID",
    "client_secret": "STATIONWATCH_OIDC_CLIENT_SECRET",
}
_WELL_KNOWN = "/.well-known/openid-configuration"


@dataclass(frozen=True)
class Door:
    address: str = "127.0.0.1"
    allowed: tuple[str, ...] = ()  # with any, people sign in
    behind_proxy: bool = False
    url: str = ""

    @classmethod
    def of(cls, address: str, allow: list[str], behind_proxy: bool) -> "Door":
        allowed = tuple(
            part.strip().lower() for entry in allow for part in entry.split(",") if part.strip()
        )
        try:
            local = ipaddress.ip_address(
                address := address.replace("localhost", "127.0.0.1")
            ).is_loopback
        except ValueError:
            raise StationwatchError(
                f"--address takes an IP address such as 0.0.0.0, not {address!r}."
            ) from None
        if not (allowed or behind_proxy):
            if local:
                return cls(address)
            raise StationwatchError(
                f"On {address} anyone on the network could enter; name who may sign in with "
                "--allow, "
                "or give --behind-proxy if a proxy signs people in."
            )
        if wrong := [entry for entry in allowed if entry.count("@") != 1 or entry.endswith("@")]:
            raise StationwatchError(
                f"--allow takes an e-mail address or @domain, not {wrong[0]!r}."
            )
        absent = [name for name in _OIDC.values() if allowed and not os.environ.get(name)]
        if not urlsplit(public_url()).hostname:
            absent.append("STATIONWATCH_URL")
        if absent:
            raise StationwatchError(
                f"Sharing needs {', '.join(absent)} in the environment; see docs/sharing.md."
            )
        return cls(address, allowed, behind_proxy, public_url())

    @property
    def hosts(self) -> list[str]:
        """What the Host header may say; the one that people use comes last."""
        return ["localhost", "127.0.0.1", urlsplit(self.url).hostname or self.address]

    def admits(self, email: object, verified: object) -> bool:
        """Some providers do not say whether an address is verified; only a no refuses."""
        address = str(email or "").lower()
        listed = address in self.allowed or "@" + address.rpartition("@")[2] in self.allowed
        return listed and "@" in address[1:] and str(verified).lower() != "false"

    def secrets(self) -> dict[str, Any] | None:
        if not self.allowed:
            return None
        auth = {key: os.environ[name] for key, name in _OIDC.items()}
        auth["server_metadata_url"] = (
            auth["server_metadata_url"].removesuffix(_WELL_KNOWN).rstrip("/") + _WELL_KNOWN
        )
        cookie = os.environ.get("STATIONWATCH_COOKIE_SECRET") or secrets.token_urlsafe(32)
        return {
            "auth": auth | {"redirect_uri": f"{self.url}/oauth2callback", "cookie_secret": cookie}
        }


door = Door()
