"""Signing in and out with an OpenID Connect provider. Authlib speaks the protocol."""

import logging
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

import httpx2
from authlib.common.urls import add_params_to_uri
from authlib.integrations.starlette_client import OAuth
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from dashboard.sharing import accounts
from dashboard.sharing.door import SIGN_OUT, Door, Provider
from dashboard.sharing.entrance import Admission
from dashboard.sharing.notice import Link, Refusal, notice
from dashboard.sharing.sign_ins import SignIn, SignIns
from engine.workspace import home

_SIGN_IN, _CALLBACK = "/auth/login", "/oauth2callback"
_WELL_KNOWN = "/.well-known/openid-configuration"
_PATIENCE = 10  # seconds for the provider to answer, while a person waits
_TIME_AT_PROVIDER = 3600  # seconds; enough to reset a password on the way
_COOKIE_LINGERS = 24 * 3600  # seconds, so that the page can say that a sign-in has ended
_LONGEST_LINK = 1500  # characters; it travels in a cookie, and those hold 4,096 bytes
_log = logging.getLogger(__name__)


class OidcEntrance:
    refused_tabs_go_to = ""  # reloaded, a tab shows the way to sign in and keeps its address

    def __init__(self, door: Door, provider: Provider):
        self._door, self._provider = door, provider
        self._secure = door.url.lower().startswith("https:")
        # With this prefix, browsers let no neighbouring host set the cookie.
        self._cookie = "__Host-stationwatch" if self._secure else "stationwatch"
        fixed = os.environ.get("STATIONWATCH_COOKIE_SECRET")
        self._sign_ins = SignIns(
            f"{fixed or secrets.token_urlsafe(32)} {provider.issuer} {provider.client_id}",
            door.seconds_for,
            home() / "sign-ins" if fixed else None,
        )
        routes = [
            Route(_SIGN_IN, self._leave_for_provider),
            Route(_CALLBACK, self._return_from_provider),
            Route(SIGN_OUT, self._sign_out, methods=["POST"]),
        ]
        pages = SessionMiddleware(
            ExceptionMiddleware(Router(routes)),
            secret_key=secrets.token_urlsafe(32),
            session_cookie=f"{self._cookie}-signing-in",
            max_age=_TIME_AT_PROVIDER,
            https_only=self._secure,
        )
        self.routes: Mapping[str, ASGIApp] = {route.path: pages for route in routes}

    def admit(self, connection: HTTPConnection) -> Admission:
        cookie = self._cookie_in(connection)
        if not (sign_in := self._sign_ins.find(cookie)):
            path, query = connection.scope["path"], connection.scope["query_string"]
            link = quote(path) + (f"?{query.decode('latin-1')}" if query else "")
            raise Refusal(
                "Your sign-in has ended" if cookie else "You are not signed in",
                "Sign in to see this plant's monitors.",
                self._to_sign_in("Sign in", link),
                status=401,
            )
        # The lists may have changed at a restart.
        another = self._to_another_account(sign_in.provider_sign_out, "/")
        accounts.check_listed(sign_in, self._door.people, another)
        return Admission(sign_in.name, lambda: self._sign_ins.find(cookie) is not None)

    async def _leave_for_provider(self, request: Request) -> Response:
        link = request.query_params.get("next", "")
        # It is put after this server's own address, where the slash keeps it from naming a host.
        if not link.startswith("/") or len(link) > _LONGEST_LINK:
            link = "/"
        request.session["link"] = link
        with self._failures_explained(link):
            client = await self._client()
            return await client.authorize_redirect(request, self._door.url + _CALLBACK)

    async def _return_from_provider(self, request: Request) -> Response:
        link = request.session.pop("link", "/")
        onward = RedirectResponse(self._door.url + link, 303)
        if not request.query_params:  # from signing out at the provider
            return onward
        with self._failures_explained(link):
            client = await self._client()
            token = await client.authorize_access_token(request)
            claims, sign_out = token["userinfo"], self._provider_sign_out(client, token["id_token"])
        # Whoever was signed in here before, their tabs do not stay open for the newcomer.
        self._sign_ins.end(self._cookie_in(request))
        another = self._to_another_account(sign_out, link)
        sign_in = accounts.sign_in_of(claims, sign_out, another)
        accounts.check_listed(sign_in, self._door.people, another)
        self._give_cookie(onward, sign_in)
        return onward

    async def _sign_out(self, request: Request) -> Response:
        sign_in = self._sign_ins.find(cookie := self._cookie_in(request))
        self._sign_ins.end(cookie)
        request.session.clear()
        page = notice(
            "You are signed out",
            "That holds for every tab of this browser.",
            self._to_sign_in("Sign in", "/"),
        )
        page.delete_cookie(self._cookie, secure=self._secure, httponly=True)
        # No redirect: the tab would be told to reload while it waited for a slow provider.
        if sign_in and sign_in.provider_sign_out:
            page.headers["Refresh"] = f"0; url={sign_in.provider_sign_out}"
        return page

    def _cookie_in(self, connection: HTTPConnection) -> str:
        return connection.cookies.get(self._cookie, "")

    def _give_cookie(self, response: Response, sign_in: SignIn) -> None:
        response.set_cookie(
            self._cookie,
            self._sign_ins.begin(sign_in),
            max_age=round(self._sign_ins.seconds_left(sign_in)) + _COOKIE_LINGERS,
            secure=self._secure,
            httponly=True,
        )

    async def _client(self) -> Any:
        """A new one each time, so that nobody is sent to a provider that has gone down."""
        client = OAuth().register(
            "provider",
            client_id=self._provider.client_id,
            client_secret=self._provider.client_secret,
            server_metadata_url=self._provider.issuer.removesuffix(_WELL_KNOWN).rstrip("/")
            + _WELL_KNOWN,
            authorize_params={"prompt": "select_account"},
            client_kwargs={
                "scope": "openid email profile",
                "code_challenge_method": "S256",
                "timeout": _PATIENCE,
            },
        )
        await client.load_server_metadata()
        return client

    def _provider_sign_out(self, client: Any, id_token: str) -> str:
        """The address that signs this person out at the provider; '' if it has none."""
        if not (endpoint := client.server_metadata.get("end_session_endpoint")):
            return ""
        parameters = {
            "client_id": self._provider.client_id,
            "id_token_hint": id_token,
            "post_logout_redirect_uri": self._door.url + _CALLBACK,
        }
        return add_params_to_uri(endpoint, parameters)

    def _to_sign_in(self, label: str, link: str) -> Link:
        """By the public address: the provider sends people back there, so the cookies must be."""
        return Link(label, f"{self._door.url}{_SIGN_IN}?{urlencode({'next': link})}")

    def _to_another_account(self, provider_sign_out: str, link: str) -> Link:
        """Many providers offer no other account until the first is signed out."""
        to_sign_in = self._to_sign_in("Use another account", link)
        return to_sign_in._replace(url=provider_sign_out or to_sign_in.url)

    @contextmanager
    def _failures_explained(self, link: str) -> Iterator[None]:
        """Whatever a provider answers ends in a page for the visitor and a line in the log."""
        try:
            yield
        except Exception as error:
            _log.warning("A sign-in failed: %s: %.300r", type(error).__name__, str(error))
            raise _refusal_for(error, self._to_sign_in("Try again", link)) from None


def _refusal_for(error: Exception, again: Link) -> Refusal:
    if isinstance(error, httpx2.HTTPError):
        return Refusal(
            "The sign-in provider does not answer",
            "Nobody can sign in until it does. Try again in a minute; if this lasts, tell whoever "
            "runs this dashboard.",
            again,
            status=503,
        )
    code = getattr(error, "error", None)
    if code == "access_denied":
        return Refusal(
            "The provider did not sign you in",
            "The sign-in was cancelled, or your account may not use this dashboard.",
            again,
        )
    if code == "mismatching_state":
        return Refusal(
            "This sign-in is out of date",
            "It was used already, or another one was begun since, or this browser blocks cookies.",
            again,
            status=400,
        )
    return Refusal(
        "The sign-in did not work",
        "The provider's answer could not be used. Whoever runs this dashboard finds the reason in "
        "its log, and should check the provider's address, the client id and the secret.",
        again,
        status=502,
    )
