"""Emptying the outbox. Each address is served by itself, so that none can hold up another."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from engine.live import environment
from engine.live.notify.addresses import addresses_of
from engine.live.notify.lane import Lane
from engine.workspace.outbox import Outbox, Queue


@dataclass(frozen=True)
class _Route:
    """The way to one address. With a lane each, a fresh message never waits for a summary."""

    fresh: Lane
    history: Lane

    def start(self, fresh: list[Queue], history: list[Queue]) -> None:
        """Summaries set out after the fresh messages have had a try, even one that is not due."""
        summaries = partial(self.history.start, history) if history else None
        self.fresh.start(fresh, then=summaries)

    def finish(self, fresh: list[Queue], history: list[Queue]) -> None:
        """Let what is under way end, and then try all that is left."""
        self._join()
        self.start(fresh, history)
        self._join()

    def close(self) -> None:
        self.fresh.closed = self.history.closed = True

    def _join(self) -> None:
        self.fresh.join()
        self.history.join()


class Courier:
    """In a flood, an address gets a digest every `digest_every` seconds."""

    def __init__(self, outbox: Outbox, digest_every: float):
        self._outbox, self._digest_every = outbox, digest_every
        self._routes: dict[str, dict[str, _Route]] = {}  # by channel, and the key of the address
        self._variables: dict[str, str] = {}  # from which each channel's routes were made

    def turn(self, catching_up: Collection[int]) -> None:
        """Start sending what is due, and return at once.

        The history of the monitors with these ids waits. That of any other goes as one summary.
        """
        for route, fresh, history in self._work(catching_up):
            if route.fresh.busy:
                continue
            summaries_due = route.history.is_due(history)
            if summaries_due or route.fresh.is_due(fresh):
                route.start(fresh, history if summaries_due else [])

    def finish(self) -> None:
        """Try everything once, and wait for that. What fails, or waits for a digest, stays."""
        work = list(self._work(catching_up=()))
        with ThreadPoolExecutor(len(work) or 1) as pool:
            for route, fresh, history in work:
                pool.submit(route.finish, fresh, history)

    def close(self) -> None:
        """Send nothing more. A request that is under way may still end, and is then recorded."""
        for routes in self._routes.values():
            for route in routes.values():
                route.close()

    def _work(
        self, catching_up: Collection[int]
    ) -> Iterator[tuple[_Route, list[Queue], list[Queue]]]:
        """Each route of a channel with messages; the fresh queues, and the history that may go."""
        queues = self._outbox.queues()
        for channel in sorted({queue.channel for queue in queues}):
            ours = [queue for queue in queues if queue.channel == channel]
            fresh = [queue for queue in ours if not queue.history]
            history = [q for q in ours if q.history and q.monitor not in catching_up]
            for route in self._routes_of(channel):
                yield route, fresh, history

    def _routes_of(self, channel: str) -> Collection[_Route]:
        """One for each address that the channel's variable now holds."""
        variable = environment.setting(environment.CHANNELS, channel)
        if self._variables.get(channel) != variable:
            addresses, old = addresses_of(channel), self._routes.get(channel, {})
            self._outbox.set_addresses(channel, [address.key for address in addresses])
            routes = {}
            for address in addresses:
                lane = partial(Lane, self._outbox, channel, address, self._digest_every)
                route = old.pop(address.key, _Route(lane(history=False), lane(history=True)))
                route.fresh.address = route.history.address = address  # its password may be new
                routes[address.key] = route
            for route in old.values():
                route.close()
            self._routes[channel], self._variables[channel] = routes, variable
        return self._routes[channel].values()
