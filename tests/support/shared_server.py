"""A shared dashboard with a local sign-in provider, and people who sign in to it.

with provider() as issuer, shared(home, "--allow", "@example.com", issuer=issuer) as url:
    first = signed_in(browser, f"{url}/events", "first@example.com", first="Events")
"""

import os
import sys
import warnings
from contextlib import contextmanager
from operator import attrgetter
from unittest.mock import patch
from urllib.parse import urlsplit

import httpx
from authlib.oauth2 import OAuth2Request
from driving import Visitor, serving
from oidc_provider_mock import run_server_in_thread
from services import free_port

LOOKUPS = "lookups"  # a file in the server's home, made if Streamlit asks for its own address
_COMMAND = """#!{python}
import pathlib
from streamlit import net_util
net_util.get_external_ip = net_util.get_internal_ip = pathlib.Path({lookups!r}).touch
from dashboard.launch import main
main()
"""


@contextmanager
def provider():
    """Yields its issuer address. It signs anyone in, with what they type as their address."""
    # oidc-provider-mock 0.4 looks for these on the request, where Authlib no longer has them.
    moved = {name: property(attrgetter(f"payload.{name}")) for name in ("data", "redirect_uri")}
    with (
        warnings.catch_warnings(action="ignore"),
        patch.multiple(OAuth2Request, create=True, **moved),
        run_server_in_thread() as server,
    ):
        yield f"http://127.0.0.1:{server.server_port}"


def set_claims(issuer, account, **claims):
    """What the provider says of that account from now on."""
    httpx.put(f"{issuer}/users/{account}", json=claims, trust_env=False).raise_for_status()


@contextmanager
def shared(home, *arguments, issuer=None, port=None, **variables):
    """Yields the address of a server that cannot look up its address on the internet.

    With the same `home` and `port`, sign-ins outlast a restart.
    """
    port, command = port or free_port(), home / "serve"
    home.mkdir(exist_ok=True)
    command.write_text(_COMMAND.format(python=sys.executable, lookups=str(home / LOOKUPS)))
    command.chmod(0o700)
    environment = {"STATIONWATCH_HOME": str(home), "STATIONWATCH_URL": f"http://127.0.0.1:{port}"}
    if issuer:
        environment |= {
            "STATIONWATCH_OIDC_URL": issuer,
            "STATIONWATCH_OIDC_CLIENT_ID": "stationwatch",
            "STATIONWATCH_OIDC_CLIENT_SECRET": "only for tests",
            "STATIONWATCH_COOKIE_SECRET": "only for tests, too",
        }
    environment = os.environ | environment | variables
    with serving(*arguments, command=command, port=port, env=environment) as (url, _):
        yield url


class Tab(Visitor):
    """A visitor who may still be at the door. With a `context`, another tab of that browser."""

    def __init__(self, browser, url, context=None, **options):
        self.context = context or browser.new_context(
            **{"viewport": {"width": 1280, "height": 1400}} | options
        )
        self.page, self.requests = self.context.new_page(), []
        self.page.route(_is_outside, lambda route: route.abort())  # the provider's style sheet
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)

    def sign_in(self, account, label="Sign in"):
        self.page.get_by_role("link", name=label).click()
        self.authorize(account)

    def authorize(self, account):
        """On the provider's page."""
        self.page.locator("input[name=sub]").first.fill(account)
        self.page.get_by_role("button", name="Authorize", exact=True).click()

    def arrives(self, text):
        self.sees(text)
        self.settle()
        return self


def signed_in(browser, url, account, first="Is your process in control?", **options):
    """A visitor with a browser of their own, who opened `url` and signed in."""
    tab = Tab(browser, url, **options)
    tab.sign_in(account)
    return tab.arrives(first)


@contextmanager
def client_of(url, account=None, **options):
    """An HTTP client without a browser; with an `account`, one that has tried to sign in.

    Its `arrival` is the page on which that ended.
    """
    with httpx.Client(base_url=url, trust_env=False, timeout=60, **options) as client:
        if account:
            form = client.get("/auth/login").headers["location"]
            client.arrival = client.post(form, data={"sub": account}, follow_redirects=True)
        yield client


def _is_outside(url):
    return urlsplit(url).hostname not in ("127.0.0.1", "localhost")
