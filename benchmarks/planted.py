"""Faults of known kind, size and place in simulated readings, and what events make of them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

KINDS = ("spike", "bias", "ramp", "noise", "intermittent", "stuck", "dropout")
FACTS = {"stuck": "flat", "dropout": "dropout"}
ON, PERIOD = 3, 20  # rows of an intermittent fault


@dataclass(frozen=True)
class Fault:
    """Rows count from 1. The size is in the station's units; a ramp reaches it at its end."""

    kind: str
    station: int
    start: int
    length: int
    size: float

    @property
    def name(self):
        return f"x{self.station + 1}"

    def change(self, rng):
        """What is added to each of its rows."""
        at = np.arange(1 if self.kind == "spike" else self.length)
        shape = {
            "ramp": (at + 1) / self.length,
            "noise": rng.choice([-1, 1], len(at)) * rng.uniform(0.7, 1.3, len(at)),
            "intermittent": at % PERIOD < ON,
        }
        return np.trim_zeros(self.size * shape.get(self.kind, np.ones(len(at))), "b")


def planted(rng, x, faults):
    """A copy of `x` with the faults, and each one's last row."""
    x, ends = x.copy(), []
    for fault in faults:
        change = fault.change(rng)
        rows = slice(fault.start - 1, fault.start - 1 + len(change))
        if fault.kind == "stuck":  # its first row is the first repeat
            x[rows, fault.station] = x[fault.start - 2, fault.station]
        else:
            x[rows, fault.station] += np.nan if fault.kind == "dropout" else change
        ends.append(rows.stop)
    return x, ends


def drawn(rng, p, count):
    """That many faults in different stations, which often overlap but never start together."""
    starts = 100 + np.cumsum(rng.integers(15, 150, count))
    return [
        Fault(str(kind), int(station), int(start), int(rng.integers(45, 300)), float(size))
        for kind, station, start, size in zip(
            rng.choice(KINDS, count),
            rng.choice(p, count, replace=False),
            starts,
            rng.choice([-1, 1], count) * rng.uniform(8, 30, count),
            strict=True,
        )
    ]


def misses(events, faults, ends, x, healthy):
    """A sentence for each way in which the notable `events` differ from the truth.

    x: the readings. healthy: those without the faults, whose stations have an sd of 1.
    """
    notable, found = events.filter("notable"), []
    if notable.height != len(faults):
        found.append(f"count: {notable.height} events for {len(faults)} faults")
    for fault, end in zip(faults, ends, strict=True):
        own = notable.filter(pl.col("suspects").list.first() == fault.name).to_dicts()
        if len(own) != 1 or own[0]["suspects"] != [fault.name]:
            found.append(f"station: {[event['suspects'] for event in own]} for {fault}")
        else:
            wrong = _wrong(own[0], fault, end, x[:, fault.station], healthy[:, fault.station])
            found += [f"{what}: {fault} gave {own[0]}" for what in wrong]
    return found


def _wrong(event, fault, end, readings, healthy):
    # A ramp cannot show before it has reached a few sd.
    late = 3 + (fault.kind == "ramp") * fault.length * 4 / abs(fault.size)
    early = 30 if fault.kind == "ramp" else 2
    if not -early <= event["start_row"] - fault.start <= late:
        yield "start"
    if abs(event["end_row"] - end) > 3:
        yield "end"
    if event["kind"] != FACTS.get(fault.kind, "alarm"):
        yield "kind"
    if fault.kind in FACTS:
        return
    added = (readings - healthy)[event["start_row"] - 1 : event["end_row"]]
    added = added[added != 0] if fault.kind == "intermittent" else added
    if fault.kind != "noise" and abs(event["offset"] - added.mean()) > (
        3 if len(added) < 2 else 1.5
    ):
        yield "size"
    times = -(-fault.length // PERIOD) if fault.kind == "intermittent" else 1
    if event["occurrences"] != times and fault.kind != "ramp":
        yield "occurrences"
    row, reading = event["summary_row"], event["reading"]
    if reading is not None or fault.kind != "ramp":
        true = reading == readings[row - 1] != healthy[row - 1]
        if not true or event["low"] <= reading <= event["high"]:
            yield "quote"
        elif (
            abs(event["expected"] - healthy[row - 1]) > 2 * (event["high"] - event["expected"]) + 1
        ):
            yield "expected"
