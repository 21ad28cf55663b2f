"""Real servers on loopback, for the tests to talk to."""

import email
import email.policy
import json
import os
import random
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller

PASSWORD = "pw-that-must-not-show"


def free_port():
    """Below the range from which the system hands out ports, so that it stays free until used."""
    for port in random.SystemRandom().sample(range(12_000, 32_000), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


def eventually(check, seconds=60):
    """The first true result."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result


@contextmanager
def http_receiver():
    """A webhook. Its `received` are the JSON bodies that it took, and `requests` all that came.

    It answers with `status`, but with 413 to more than `longest` bytes, and with 400 if
    `refuses(body)`. It keeps a request waiting for as long as `hangs(body)`, and then drops it.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            content = self.rfile.read(int(self.headers["Content-Length"]))
            body = json.loads(content)
            server.requests.append(body)
            if server.hangs(body):
                while server.hangs(body):
                    time.sleep(0.02)
                return
            status = server.status
            if len(content) > server.longest:
                status = 413
            elif server.refuses(body):
                status = 400
            if status == 200:
                server.received.append(body)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status, server.handle_error = [], 200, lambda *_: None
        server.requests, server.longest = [], float("inf")
        server.hangs = server.refuses = lambda body: False
        server.address = f"json://127.0.0.1:{server.server_port}/{PASSWORD}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.hangs = lambda body: False
            server.shutdown()


@contextmanager
def mail_server():
    """Yields an Apprise address, and the list that mails are put in. It knows no user "gone"."""
    mails, port = [], free_port()

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            if envelope.rcpt_tos == ["gone@example.com"]:
                return "550 No such user"
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    (controller := Controller(Handler(), "127.0.0.1", port)).start()
    try:
        yield f"mailto://127.0.0.1:{port}?from=watch@example.com&to=shift@example.com", mails
    finally:
        controller.stop()


@contextmanager
def postgres():
    """Yields the address of a new, empty server."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    programs, port = Path(found).resolve().parent, free_port()
    user = {"user": "nobody"} if os.getuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        (Path(folder) / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, "nobody")

        def run(program, *arguments):
            subprocess.run(
                [programs / program, "-D", "data", *arguments],
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
                **user,
            )

        run(
            "initdb",
            "-U",
            "plant",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
            "-N",
            "-E",
            "UTF8",
            "--no-locale",
        )
        run("pg_ctl", "-w", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            yield f"postgresql://plant:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
