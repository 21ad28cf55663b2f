"""Stretches of time without rows."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import engine
from benchmarks import simulated
from engine.figures.control import control_chart


def gaps(events):
    return events.filter(kind="gap")["start_time", "end_time"].rows()


def test_four_days_without_rows_are_an_event_and_a_break_in_the_line(shared):
    study = engine.study(shared / "plants/wind_turbine.csv")
    january = (datetime(2018, 1, 26, 6, 20), datetime(2018, 1, 30, 14, 40))
    assert january in gaps(study.all_events())
    line = control_chart(study, (1, len(study.table))).data[0]
    broken = line.x[np.isnan(line.y)]
    assert ((broken >= np.datetime64("2018-01-25")) & (broken <= np.datetime64(january[0]))).any()


def test_nights_and_weekends_are_no_gaps_but_a_lost_morning_is(rng):
    time = pl.col("time")
    frame = simulated.timed(simulated.rows(rng, 6_048, 3), timedelta(minutes=10))
    frame = frame.filter(time.dt.weekday() < 6, time.dt.hour().is_between(7, 17))
    baseline = engine.fit(frame.filter(time < datetime(2026, 1, 22)))
    assert gaps(baseline.events(frame)) == []
    lost = datetime(2026, 2, 3, 8), datetime(2026, 2, 3, 11)
    holed = frame.filter(~time.is_between(*lost, closed="none"))
    assert gaps(engine.load(baseline.to_json()).events(holed)) == [lost]


def test_rows_at_random_times_have_no_gaps(rng):
    seconds = np.cumsum(rng.exponential(60, 6_000)).astype(int)
    frame = simulated.timed(simulated.rows(rng, 6_000, 3)).with_columns(
        time=datetime(2026, 1, 1) + pl.duration(seconds=pl.Series(seconds))
    )
    assert len(gaps(engine.fit(frame[:3_000]).events(frame[3_000:]))) <= 1


def test_a_gap_between_two_batches_is_found_once(rng):
    frame = simulated.timed(simulated.rows(rng, 900, 3))
    baseline = engine.fit(frame[:500])
    state = engine.State.load(baseline.step(baseline.start(), frame[500:600]).state.to_json())
    [gap] = baseline.step(state, frame[800:], last=True).events.filter(kind="gap").to_dicts()
    assert (gap["start_row"], gap["end_row"]) == (100, 101) and "no rows for 3 h" in gap["summary"]
