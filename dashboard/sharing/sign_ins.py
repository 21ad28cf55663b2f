"""The sign-ins that have not ended. A cookie is only a key to one, so that ending it is final."""

import hmac
import logging
import math
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SignIn:
    name: str
    since: float  # seconds since 1970
    domain_vouched: bool = True  # whether an @domain entry may admit it
    ends_at: float | None = None  # at the latest
    provider_sign_out: str = ""  # the address that ends it at the provider too


class SignIns:
    """Each lasts `seconds_for(name)`, or less if its provider said so.

    With a `folder` they outlast a restart with the same `secret`. Each is one file there, so that
    signing out works on a full disk too. No cookie can be made from those files.
    """

    def __init__(self, secret: str, seconds_for: Callable[[str], float], folder: Path | None):
        self._secret, self._seconds_for, self._folder = secret.encode(), seconds_for, folder
        self._by_key: dict[str, SignIn] = {}
        for file in folder.glob("*.json") if folder else ():
            try:
                self._by_key[file.stem] = msgspec.json.decode(file.read_bytes(), type=SignIn)
            except OSError, ValueError, msgspec.DecodeError:
                self._forget(file.stem)
        self._forget_expired()

    def begin(self, sign_in: SignIn) -> str:
        """Give the cookie for it."""
        self._forget_expired()
        # Fixed now, so that a restart with more hours revives none.
        sign_in = replace(sign_in, ends_at=time.time() + self.seconds_left(sign_in))
        key = self._key(cookie := secrets.token_urlsafe(32))
        self._by_key[key] = sign_in
        if self._folder:
            try:
                self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._folder.mkdir(0o700, exist_ok=True)
                (self._folder / f"{key}.json").write_bytes(msgspec.json.encode(sign_in))
            except OSError as error:
                _log.warning("A sign-in will not outlast a restart: %s", error)
        return cookie

    def find(self, cookie: str) -> SignIn | None:
        sign_in = self._by_key.get(self._key(cookie))
        return sign_in if sign_in and self.seconds_left(sign_in) > 0 else None

    def end(self, cookie: str) -> None:
        if (key := self._key(cookie)) in self._by_key:
            self._forget(key)

    def seconds_left(self, sign_in: SignIn) -> float:
        ours = sign_in.since + self._seconds_for(sign_in.name)
        return min(ours, sign_in.ends_at or math.inf) - time.time()

    def _key(self, cookie: str) -> str:
        return hmac.new(self._secret, cookie.encode(), "sha256").hexdigest()

    def _forget_expired(self) -> None:
        for key, sign_in in list(self._by_key.items()):
            if self.seconds_left(sign_in) <= 0:
                self._forget(key)

    def _forget(self, key: str) -> None:
        self._by_key.pop(key, None)
        if self._folder:
            try:
                (self._folder / f"{key}.json").unlink(missing_ok=True)
            except OSError as error:
                _log.warning("An ended sign-in may come back after a restart: %s", error)
