"""One scoring path: batches, saved states and saved baselines all give the same results."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from benchmarks import simulated
from engine.detect.event_table import in_order

OPTIONS = {
    "classical": {"method": "classical", "on_delay": 2},
    "subgroups": {"method": "classical", "subgroup": 4},
    "auto": {},
    "pca": {"method": "pca", "health": True},
    "modes": {"by": "product", "running": "speed > 10", "settling": "3m"},
}


@cache
def troubled(name):
    """A baseline, and later rows with a spike, biases, a stuck and a silent station, a pause."""
    rng = np.random.default_rng(1)
    x = simulated.rows(rng, 1_600, 6, phi=0.8)
    x[:, 5] = np.cumsum(x[:, 5]) / 9
    x[1_230, 0] += 9
    x[1_300:1_380, 1] += 5
    x[1_400:1_450, 2], x[1_500:1_530, 3], x[1_570:, 4] = 0.25, np.nan, x[1_570:, 4] - 6
    x[rng.random(x.shape) < 0.02] = np.nan
    row = pl.int_range(pl.len())
    frame = simulated.timed(x).with_columns(
        twin="x1",
        product=pl.when(row // 170 % 2 == 0).then(pl.lit("A")).otherwise(pl.lit("B")),
        speed=pl.when(row % 130 < 4).then(0.0).otherwise(20.0),
        time=pl.col("time") + pl.duration(hours=row // 450),
    )
    table = engine.read(frame, labels=["speed"])
    return engine.fit(table[:1_200], alpha=0.01, **OPTIONS[name]), table[1_200:]


@pytest.mark.parametrize("name", OPTIONS)
@settings(max_examples=6)
@given(cuts=st.sets(st.integers(1, 399), min_size=1, max_size=25))
def test_batch_size_never_changes_a_result(name, cuts):
    baseline, table = troubled(name)
    state, scores, events, edges = baseline.start(), [], [], [0, *sorted(cuts), 400]
    for batch in [*(table[a:b] for a, b in zip(edges, edges[1:], strict=False)), None]:  # noqa: RUF007
        step = baseline.step(state, batch)
        state = engine.State.load(step.state.to_json())
        scores.append(step.scores)
        events.append(step.events)
    assert pl.concat([s for s in scores if s.height]).equals(baseline.score(table))
    assert in_order(pl.concat([e for e in events if e.height])).equals(baseline.events(table))


def test_rows_fed_one_at_a_time_show_an_event_while_it_is_open():
    baseline, table = troubled("auto")
    state, scores = baseline.start(), []
    for at in range(130):
        step = baseline.step(state, table[at : at + 1])
        state, scores = step.state, [*scores, step.scores]
    assert pl.concat(scores).equals(baseline.score(table[:130]))
    assert step.open_events.filter("open", "notable")["suspects"].to_list() == [["x2"]]


@pytest.mark.parametrize("name", OPTIONS)
def test_a_saved_baseline_gives_the_same_results(name, tmp_path):
    baseline, table = troubled(name)
    baseline.save(tmp_path / "b.json")
    loaded = engine.load(tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text())["version"] == 2
    assert loaded.score(table).equals(baseline.score(table))
    assert loaded.events(table).equals(baseline.events(table))
    assert loaded.reference_scores.equals(baseline.reference_scores)
    assert (loaded.describe(), loaded.notes) == (baseline.describe(), baseline.notes)


def test_severity_is_the_largest_ratio_and_above_one_exactly_when_out_of_control():
    baseline, table = troubled("auto")
    scores = baseline.score(table)
    ratios = [pl.col(c) / pl.col(f"{c}_limit") for c in ("steady", "sudden", "smoothed")]
    assert scores["severity"].equals(
        scores.select(pl.max_horizontal(pl.col("t2") / pl.col("limit"), *ratios)).to_series()
    )
    assert scores["out_of_control"].equals(scores["severity"] > 1)


def test_a_state_goes_with_one_baseline():
    with pytest.raises(engine.StationwatchError, match="another baseline"):
        troubled("auto")[0].step(troubled("pca")[0].start(), None)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "cut short"),
        (lambda text: b"a,b\n1,2", "not a Stationwatch baseline"),
        (lambda text: text.replace(b'"version":2', b'"version":9'), "upgrade"),
        (lambda text: text.replace(b'"center":[', b'"center":[1,', 1), "damaged"),
        (lambda text: text.replace(b'"alpha":0.01', b'"alpha":7.0'), "damaged"),
    ],
)
def test_a_damaged_baseline_file_gets_a_sentence(damage, message):
    with pytest.raises(engine.StationwatchError, match=message):
        engine.load(damage(troubled("auto")[0].to_json()))


def test_a_file_in_blocks_scores_like_the_table(tmp_path, monkeypatch):
    baseline, table = troubled("auto")
    table.to_frame().write_csv(tmp_path / "new.csv")
    monkeypatch.setattr("engine.reading.text.blocks.BLOCK_BYTES", 3_000)
    assert baseline.score(tmp_path / "new.csv").equals(baseline.score(table))
    assert baseline.events(tmp_path / "new.csv").equals(baseline.events(table))
