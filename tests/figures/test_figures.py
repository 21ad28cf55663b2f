import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import engine
from benchmarks import simulated
from engine.figures import components, control, readings
from engine.figures.timeline import extremes


def drawn(figure, *names):
    return {row for trace in figure.data if trace.name in names for row in trace.customdata}


@given(st.integers(0, 10_000), st.integers(1, 30_000))
def test_thinning_keeps_a_peak_even_among_gaps(seed, n):
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(n) < 0.7, np.nan, rng.random(n))
    y[at := rng.integers(n)] = 5
    assert at in extremes(y) and len(extremes(y)) <= 2_000


def test_a_long_chart_hides_no_alarm_and_a_window_brings_back_every_row(rng):
    study = engine.study(simulated.rows(rng, 200_000, 3))
    figure = control.control_chart(study, (1, 200_000))
    assert drawn(figure, "Alarm", "Could be chance") == set(
        study.scores.filter("out_of_control")["row"]
    )
    assert len(drawn(figure, "T²")) <= 2_000
    assert drawn(control.control_chart(study, (501, 1_500)), "T²") == set(range(501, 1_501))


def test_one_huge_excluded_row_does_not_stretch_the_axes(rng):
    x = simulated.rows(rng, 300, 4)
    x[40] = [1e6, 0, 0, 0]
    plot = components.score_plot(engine.components(x, robust=True), 1, 2)
    assert max(plot.layout.xaxis.range + plot.layout.yaxis.range) < 10
    traces = readings.stacked_traces(engine.read(x), [(1, 40), (42, 300)], [])
    assert np.std(traces.data[0].y) > 0.05
    study = engine.study(x, rows=(1, 300), exclude_rows=[41], method="classical")
    assert control.control_chart(study, (1, 300)).layout.yaxis.type == "log"
