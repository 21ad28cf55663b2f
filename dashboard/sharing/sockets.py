"""Ending the socket of a tab. Everything that a tab does to the plant comes through its socket."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocket

from dashboard.sharing import runtime

_LOOK_EVERY = 1.0  # seconds that an idle tab goes on showing its page after its sign-in has ended


class AdmittedSocket:
    """Passes messages on for as long as `holds()`. Then it reloads the tab, and closes."""

    def __init__(self, receive: Receive, send: Send, holds: Callable[[], bool]):
        self._receive, self._send, self._holds, self._closed = receive, send, holds, False

    async def receive(self) -> Message:
        while True:
            message = await self._next()
            if message and message["type"] != "websocket.receive":  # it opens, or has closed
                return message
            if not self._holds():
                self._closed = True
                await _send_away(self._send, "")
                return {"type": "websocket.disconnect", "code": 1000}
            if message:
                return message

    async def send(self, message: Message) -> None:
        if not self._closed:
            await self._send(message)

    async def _next(self) -> Message | None:
        try:
            async with asyncio.timeout(_LOOK_EVERY):
                return await self._receive()
        except TimeoutError:
            return None


async def turn_away(scope: Scope, receive: Receive, send: Send, url: str) -> None:
    """Open the socket only to send its tab to `url`.

    A tab whose socket is merely refused tries for ever, and goes on showing its last verdict.
    """
    with suppress(OSError):  # the tab has gone already
        await WebSocket(scope, receive, send).accept(next(iter(scope["subprotocols"]), None))
        await _send_away(send, url)


async def _send_away(send: Send, url: str) -> None:
    with suppress(OSError):
        await send({"type": "websocket.send", "bytes": runtime.redirection(url)})
        await send({"type": "websocket.close", "code": 1000})
