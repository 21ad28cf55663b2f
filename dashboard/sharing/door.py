"""Where the server listens and who may enter. It is settled at launch."""

import ipaddress
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from dashboard.sharing.addresses import origin_of
from dashboard.sharing.people import People, domain_of, entries
from engine import StationwatchError
from engine.live import public_url
from engine.workspace import EVERYONE

USUAL_HOURS = 12.0  # a long shift
_MOST_HOURS = 366 * 24  # browsers drop a cookie after 400 days
SIGN_OUT = "/auth/logout"
_OIDC = ("STATIONWATCH_OIDC_URL", "STATIONWATCH_OIDC_CLIENT_ID", "STATIONWATCH_OIDC_CLIENT_SECRET")


@dataclass(frozen=True)
class Provider:
    """An OpenID Connect provider, and what this server is known by there."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)


@dataclass(frozen=True)
class Door:
    """A shared server has a `provider` or a `proxy_header`, never both."""

    address: str = "127.0.0.1"
    url: str = ""  # as it was typed, since a provider compares it letter by letter
    people: People = field(default_factory=People)
    provider: Provider | None = None
    proxy_header: str | None = None
    hours: float = USUAL_HOURS
    viewer_hours: float = USUAL_HOURS

    @classmethod
    def of(
        cls,
        address: str = "127.0.0.1",
        *,
        allow: Sequence[str] = (),
        viewers: Sequence[str] = (),
        behind_proxy: bool = False,
        proxy_header: str | None = None,
        hours: float | None = None,
        viewer_hours: float | None = None,
    ) -> Door:
        """From the options of `serve` and the environment. Whatever would be unsafe is refused."""
        ip, people = _ip(address), People(entries(allow), entries(viewers))
        if proxy_header and not behind_proxy:
            raise StationwatchError("--proxy-header goes with --behind-proxy; give both.")
        if not (people.editors or people.viewers or behind_proxy):
            if ip.is_loopback:
                return cls(str(ip))
            raise StationwatchError(
                f"On {ip} anyone on the network could enter; name who may sign in with --allow, "
                "or give --behind-proxy if a proxy signs people in."
            )
        _check_entries("--allow", people.editors, behind_proxy)
        _check_entries("--viewer", people.viewers, behind_proxy)
        if behind_proxy:
            _check_header(proxy_header)
            _demand("STATIONWATCH_URL")
            people, provider = People(people.editors or frozenset([EVERYONE]), people.viewers), None
        else:
            _demand(*_OIDC, "STATIONWATCH_URL")
            provider = Provider(*(os.environ[name].strip() for name in _OIDC))
            _check_url("STATIONWATCH_OIDC_URL", provider.issuer)
        _check_url("STATIONWATCH_URL", url := public_url())
        hours = _hours("--sign-in-hours", hours, USUAL_HOURS)
        viewer_hours = _hours("--viewer-hours", viewer_hours, hours)
        return cls(str(ip), url, people, provider, proxy_header, hours, viewer_hours)

    @property
    def is_shared(self) -> bool:
        return bool(self.provider or self.proxy_header)

    @property
    def hosts(self) -> list[str]:
        """What the Host header may say; the one that people use comes last."""
        public = origin_of(self.url)
        return ["localhost", "127.0.0.1", "::1", public.host if public else self.address]

    def seconds_for(self, name: str) -> float:
        """How long this person stays signed in."""
        return 3600 * (self.hours if self.people.may_change(name) else self.viewer_hours)


def _ip(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(address.lower().replace("localhost", "127.0.0.1").strip("[]"))
    except ValueError:
        raise StationwatchError(
            f"--address takes an IP address such as 0.0.0.0, not {address!r}."
        ) from None


def _hours(option: str, given: float | None, usual: float) -> float:
    if given is not None and not 0 < given <= _MOST_HOURS:
        raise StationwatchError(
            f"{option} takes a number above 0 and up to {_MOST_HOURS:,}, not {given:g}."
        )
    return given or usual


def _check_entries(option: str, listed: frozenset[str], behind_proxy: bool) -> None:
    for entry in sorted(listed):
        is_address_or_domain = bool(domain_of(entry) or re.fullmatch("@[^@]+", entry))
        is_user_name = behind_proxy and not entry.startswith("@")
        if "*" in entry or not (is_address_or_domain or is_user_name):
            takes = f"a user name, '{EVERYONE}'" if behind_proxy else "an e-mail address"
            raise StationwatchError(f"{option} takes {takes} or @domain, not {entry!r}.")


def _check_header(name: str | None) -> None:
    # No default is safe: a visitor can send any header that the proxy does not set.
    if not name:
        raise StationwatchError(
            "--behind-proxy needs --proxy-header, the one header in which your proxy names the "
            "user, such as --proxy-header X-Forwarded-Email. If the proxy signs nobody in, leave "
            "out --behind-proxy and use --allow; see docs/sharing.md."
        )
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise StationwatchError(f"--proxy-header takes the name of one header, not {name!r}.")


def _demand(*variables: str) -> None:
    if absent := [name for name in variables if not os.environ.get(name, "").strip()]:
        raise StationwatchError(
            f"Sharing needs {', '.join(absent)} in the environment; see docs/sharing.md."
        )


def _check_url(variable: str, url: str) -> None:
    if not origin_of(url) or re.search(r"[?#\s]", url):
        raise StationwatchError(
            f"{variable} takes an address such as https://host.example.com, with no user name, "
            "query or fragment."
        )


current = Door()  # that of the running server
