"""The addresses of a channel, and sending to one through Apprise.

An address holds secrets, so nothing that leaves this module shows one.
"""

import copy
import hashlib
import logging
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

lazy import apprise
lazy from apprise import NotifyFormat
lazy from apprise.conversion import convert_between

from engine.errors import StationwatchError
from engine.live import environment
from engine.live.notify.texts import Text, cut

# Wider than Apprise's own rule, which leaves a mistyped scheme glued to the address before it.
_BETWEEN = re.compile(r"[\s,;]+(?=[\w+.-]+:/)")
_PATIENCE = 60.0  # seconds; Apprise's socket timeouts miss a service that answers drop by drop
_JOINT = 16  # characters of markup, at most, with which Apprise puts a title into a body


@dataclass(frozen=True)
class Address:
    """One recipient.

    key: a hash of the address with its passwords masked; it outlasts a change of their order.
    problem: what to tell the user when it does not take a message.
    service: Apprise's plugin; None if the address is missing or not understood.
    """

    key: str
    problem: str
    service: Any = field(repr=False)

    def fits(self, text: Text) -> bool:
        """Whether it is within the limits that Apprise knows for the service."""
        if (service := self.service) is None:
            return True
        content = text.body
        if service.title_maxlen <= 0:
            content = f"{text.title}\n{content}"
        if 0 < service.body_max_line_count <= content.count("\n"):
            return False
        form = service.resolve_format(NotifyFormat.TEXT)
        content = convert_between(NotifyFormat.TEXT, form, content)  # type: ignore[no-untyped-call]
        size = self._size(content)
        if service.title_maxlen <= 0:
            size += _JOINT
        elif service.overflow_amalgamate_title:
            size += self._size(self._title(text)) + service.overflow_buffer
        return service.body_maxlen <= 0 or size + service.body_reserved <= service.body_maxlen

    def send(self, text: Text) -> bool:
        """Whether the service took it."""
        if self.service is None:
            return False
        taken = threading.Event()

        def notify() -> None:
            kind, form = apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT
            if apprise.Apprise(self.service).notify(text.body, self._title(text), kind, form):
                taken.set()

        thread = threading.Thread(target=notify, daemon=True)
        thread.start()
        thread.join(_PATIENCE)
        return taken.is_set()

    def _title(self, text: Text) -> str:
        """Cut to the service's limit, if it has a place for titles."""
        most = self.service.title_maxlen
        if most <= 0:
            return text.title
        return cut(text.title, lambda title: self._size(title) <= most)

    def _size(self, content: str) -> int:
        return len(content.encode()) if self.service.maxlen_in_bytes else len(content)


def addresses_of(channel: str) -> list[Address]:
    """As the environment has them. A channel that is not set has one, which takes nothing."""
    try:
        urls = _BETWEEN.split(environment.secret(environment.CHANNELS, channel).strip(",; "))
    except StationwatchError as error:
        return [Address("unset", str(error), None)]
    variable, found, seen = environment.CHANNELS + channel.upper(), [], Counter[str]()
    for position, url in enumerate(urls, 1):
        if url in urls[: position - 1]:
            continue
        services = _services(url)
        for recipient, service in enumerate(services or [None], 1):
            masked = "unknown"
            problem = f"Address {position} in {variable} is not one that Apprise knows."
            if service is not None:
                masked = service.url(privacy=True)
                which = f", recipient {recipient}" if len(services) > 1 else ""
                problem = (
                    f"Address {position} ({masked.partition(':')[0]}{which}) did not take the "
                    "message; check the address, and that its service is up."
                )
            seen[masked] += 1  # two may differ only in what is masked
            key = hashlib.sha256(f"{seen[masked]} {masked}".encode()).hexdigest()[:16]
            found.append(Address(key, problem, service))
    return found


def send(channel: str, title: str, body: str) -> str | None:
    """Try each of the channel's addresses once, past the outbox; their problems, if any."""
    addresses = addresses_of(channel)
    with ThreadPoolExecutor(len(addresses)) as pool:
        taken = pool.map(lambda address: address.send(Text(title, body)), addresses)
    problems = [address.problem for address, ok in zip(addresses, taken, strict=True) if not ok]
    return " ".join(problems) or None


def _services(url: str) -> list[Any]:
    """Apprise's plugin for each recipient in that address; none if it does not know the address."""
    logging.getLogger("apprise").propagate = False
    # With a timeout, Apprise sends from one small pool, which a few hanging services would fill.
    asset = apprise.AppriseAsset(app_id="Stationwatch", app_desc="Stationwatch", service_timeout=0)
    try:
        service: Any = apprise.Apprise.instantiate(url, asset)
    except Exception:  # whatever a plugin's parser raises may quote the address
        return []
    return [] if service is None else _per_recipient(service)


def _per_recipient(service: Any) -> list[Any]:
    """A copy of the plugin for each of its `targets`, if those alone say whom it sends to.

    A plugin reports one failure for all of its recipients, so a retry would repeat to the others.
    """
    lists = {name: value for name, value in vars(service).items() if isinstance(value, list)}
    targets = lists.pop("targets", [])
    has_parallel_list = any(len(other) == len(targets) for other in lists.values())
    if has_parallel_list or not 1 < len(targets) == len(service):
        return [service]
    singles = [copy.copy(service) for _ in targets]
    for single, target in zip(singles, targets, strict=True):
        single.targets = [target]
    return singles if all(len(single) == 1 for single in singles) else [service]
