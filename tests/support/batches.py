"""Feeding a baseline its rows a few at a time."""

from itertools import pairwise

import polars as pl

import engine
from engine.detect.event_table import in_order


def assert_same_in_batches(baseline, rows, cuts):
    """As in one go, with the state saved and opened again at each of the `cuts`."""
    state, scores, events = baseline.start(), [], []
    for batch in [*(rows[a:b] for a, b in pairwise([0, *sorted(cuts), len(rows)])), None]:
        step = baseline.step(state, batch)
        state = engine.State.load(step.state.to_json())
        scores += [step.scores] if step.scores.height else []
        events += [step.events] if step.events.height else []
    assert pl.concat(scores).equals(baseline.score(rows))
    assert in_order(pl.concat(events)).equals(baseline.events(rows))
