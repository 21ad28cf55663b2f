"""All that sharing needs of Streamlit's routes and inner parts.

Streamlit promises none of it. tests/sharing/test_routes.py and tests/browser/test_sharing.py fail
if it changes.
"""

import hmac
import secrets
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote, unquote

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.types import Scope
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import get_instance

SOCKET, UPLOADS = "/_stcore/stream", "/_stcore/upload_file/"
DOWNLOADS, STATIC = "/media/", "/static/"
# They hold nothing of the plant's, and a tab opens no socket until both answer.
PROBES = ("/_stcore/health", "/_stcore/host-config")

_HEADER, _USER_KEY = "x-stationwatch-person", "stationwatch_person"
CONFIG = {
    # Streamlit resumes a session only for a socket that brings the same `st.user`.
    "server.trustedUserHeaders": f'{{"{_HEADER}": "{_USER_KEY}"}}',
    "server.baseUrlPath": "",  # any other would move the routes named above
}
_SEAL_KEY = secrets.token_bytes(32)
_asking: ContextVar[str] = ContextVar("asking")


def introduce(scope: Scope, name: str) -> None:
    """Tell Streamlit whose request this is, whatever the request itself claims."""
    MutableHeaders(scope=scope)[_HEADER] = quote(name)
    _asking.set(name)


def script_person() -> str | None:
    """Whom the running script, callback or fragment serves."""
    name = st.user.get(_USER_KEY)
    return unquote(name) if isinstance(name, str) else None


def upload_owner(path: str) -> str | None:
    """Whose open session an address under `UPLOADS` leads into."""
    client = get_instance().get_client(path.removeprefix(UPLOADS).partition("/")[0])
    if client is None or client.client_context is None:
        return None
    return unquote(dict(client.client_context.headers)[_HEADER])


def redirection(url: str) -> bytes:
    """The socket message that sends a tab to this address."""
    message = ForwardMsg()
    message.auth_redirect.url = url
    return message.SerializeToString()


def seal_downloads() -> None:
    """From now on, the address of a download holds a seal that fits only the person it is for.

    So does the id by which a tab asks for a file that is made when its button is pressed.
    """
    files: Any = get_instance().media_file_mgr
    add, add_deferred, execute_deferred = files.add, files.add_deferred, files.execute_deferred

    def sealed_address(address: str, name: str | None) -> str:
        return DOWNLOADS + _sealed(address.removeprefix(DOWNLOADS), name)

    def execute(sealed_id: str) -> str:
        name = _asking.get()  # no script runs now; this thread was started by the socket
        if not (file_id := _unsealed(sealed_id, name)):
            raise PermissionError("The download was offered to someone else.")
        return sealed_address(execute_deferred(file_id), name)

    files.add = lambda *args, **named: sealed_address(add(*args, **named), script_person())
    files.add_deferred = lambda *args, **named: _sealed(
        add_deferred(*args, **named), script_person()
    )
    files.execute_deferred = execute


def download_path(path: str, name: str) -> str | None:
    """Streamlit's own path for a sealed one under `DOWNLOADS`; None if it is not this person's."""
    file = _unsealed(path.removeprefix(DOWNLOADS), name)
    return DOWNLOADS + file if file else None


def _sealed(file: str, name: str | None) -> str:
    seal = hmac.new(_SEAL_KEY, repr((file, name)).encode(), "sha256").hexdigest()
    return f"{seal}/{file}"


def _unsealed(sealed: str, name: str) -> str | None:
    file = sealed.partition("/")[2]
    return file if hmac.compare_digest(sealed.encode(), _sealed(file, name).encode()) else None
