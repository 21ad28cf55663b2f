"""The one place that every request and socket passes before Streamlit sees it."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard.sharing import runtime, sockets
from dashboard.sharing.addresses import origin_of
from dashboard.sharing.door import Door
from dashboard.sharing.entrance import Entrance
from dashboard.sharing.notice import Refusal
from dashboard.sharing.proxy import ProxyEntrance
lazy from dashboard.sharing.oidc import OidcEntrance  # Authlib would slow every other start


class Guard:
    """ASGI middleware. It refuses foreign hosts and origins on every server.

    On a shared one it also refuses whoever is not admitted, on every path but the entrance's own
    pages and `runtime.PROBES`, and keeps each person to their own downloads and uploads.
    """

    def __init__(self, app: ASGIApp, door: Door):
        self._app, self._door, self._entrance = app, door, _entrance_of(door)
        self._hosts, self._public = door.hosts, origin_of(door.url)
        if self._entrance:
            runtime.seal_downloads()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        is_socket = scope["type"] == "websocket"
        try:
            self._check_site(Headers(scope=scope))
        except Refusal as refusal:
            await (WebSocketClose() if is_socket else refusal.page())(scope, receive, send)
            return
        # Shown an Origin that it does not know, Streamlit looks up its address on the internet.
        del MutableHeaders(scope=scope)["origin"]
        if self._entrance is None:
            await self._app(scope, receive, send)
        elif is_socket:
            await self._socket(self._entrance, scope, receive, send)
        else:
            await self._request(self._entrance, scope, receive, send)

    def _check_site(self, headers: Headers) -> None:
        """Another site's pages must not reach this server through a visitor's browser."""
        host = headers.get("host", "")
        plain, secure = origin_of(f"http://{host}"), origin_of(f"https://{host}")
        if plain is None or plain.host not in self._hosts:
            raise Refusal(
                "This is not the dashboard's address",
                "It does not answer under this host name. Ask whoever runs it for its address.",
                status=400,
            )
        own = {plain, secure, self._public} - {None}
        if any(origin_of(origin) not in own for origin in headers.getlist("origin")):
            raise Refusal("Another site sent this request", "Open the dashboard itself.")

    async def _socket(self, entrance: Entrance, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] != runtime.SOCKET:
            await WebSocketClose()(scope, receive, send)
            return
        try:
            admission = entrance.admit(HTTPConnection(scope))
        except Refusal:
            await sockets.turn_away(scope, receive, send, entrance.refused_tabs_go_to)
            return
        runtime.introduce(scope, admission.name)
        socket = sockets.AdmittedSocket(receive, send, admission.holds)
        await self._app(scope, socket.receive, socket.send)

    async def _request(
        self, entrance: Entrance, scope: Scope, receive: Receive, send: Send
    ) -> None:
        path, send_privately = scope["path"], _uncacheable(send)
        try:
            if path in entrance.routes:
                await entrance.routes[path](scope, receive, send_privately)
                return
            if path not in runtime.PROBES:
                self._keep_to_own(scope, entrance.admit(HTTPConnection(scope)).name)
        except Refusal as refusal:
            await refusal.page()(scope, receive, send_privately)
            return
        await self._app(scope, receive, send if path.startswith(runtime.STATIC) else send_privately)

    def _keep_to_own(self, scope: Scope, name: str) -> None:
        """Refuse a download or an upload that is not this person's, and unseal one that is."""
        path = scope["path"]
        if path.startswith(runtime.DOWNLOADS):
            scope["path"] = runtime.download_path(path, name)
            if scope["path"] is None:
                raise Refusal(
                    "There is no such download",
                    "A download's address works only for the person who pressed its button.",
                    status=404,
                )
        if path.startswith(runtime.UPLOADS):
            if not self._door.people.may_change(name):
                raise Refusal("You may only view", "A viewer cannot upload files.")
            if runtime.upload_owner(path) != name:
                raise Refusal("This upload has no open tab", "Reload the page, and try again.")


def _entrance_of(door: Door) -> Entrance | None:
    if door.provider:
        return OidcEntrance(door, door.provider)
    return ProxyEntrance(door, door.proxy_header) if door.proxy_header else None


def _uncacheable(send: Send) -> Send:
    """Neither a proxy nor a browser that several people use may keep the answer."""

    async def marked(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)["Cache-Control"] = "private, no-store"
        await send(message)

    return marked
