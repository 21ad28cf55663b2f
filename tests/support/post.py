"""A monitor whose events are made up, and a courier that the test turns by hand."""

import re
import time

import numpy as np
from services import eventually

import engine
from benchmarks import simulated
from engine.live.notify.courier import Courier

DIAGNOSIS = "Station 'x1' read 62.0; the other stations imply 50.1 (48.2 to 52.0). " * 2


def numbers(bodies):
    """The events that those webhook bodies name, in order."""
    return [int(n) for body in bodies for n in re.findall(r"Event (\d+),", body["message"])]


def counted(body):
    """How many more it counts."""
    found = re.search(r"([\d,]+) more in the event log", body["message"])
    return int(found[1].replace(",", "")) if found else 0


class Post:
    def __init__(self, workspace, digest_every=300):
        self.workspace, self.outbox, self.digest_every = workspace, workspace.outbox, digest_every
        self.baseline = engine.fit(simulated.rows(np.random.default_rng(0), 60, 2))
        self.monitor = self.add("line")
        self.courier = Courier(self.outbox, digest_every)

    def add(self, name):
        settings = engine.Settings(None, channels=("hook",))
        return self.workspace.monitors.add(name, self.baseline, settings)

    def queue(self, n=1, *, text=DIAGNOSIS, channel="hook", monitor=None, history=False, **event):
        """The ids of `n` new events, each with a message."""
        monitor, ids = monitor or self.monitor, []
        found = {"kind": "alarm", "start_row": 1, "end_row": 1, "suspects": ["x1"], "open": False}
        with self.workspace.database.transaction():
            for _ in range(n):
                new = self.workspace.events.put(monitor, found | {"summary": text} | event, None)
                title = f"{monitor.name}: out of control ('x1')"
                body = f"Event {new['id']}, since row 1. {text}".strip()
                self.outbox.add(new["id"], [channel], title, body, history=history)
                ids.append(new["id"])
        return ids

    def until(self, check, catching_up=()):
        return eventually(lambda: self.courier.turn(catching_up) or check(), 20)

    def drain(self):
        self.until(lambda: not self.outbox.channels())

    def idle(self, catching_up=()):
        """Some turns, in which whatever was going to be sent would be."""
        for _ in range(10):
            self.courier.turn(catching_up)
            time.sleep(0.02)

    def restart(self):
        self.courier.close()
        self.courier = Courier(self.outbox, self.digest_every)
