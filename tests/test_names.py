"""A station may be called anything."""

import polars as pl
import pytest

import engine
from benchmarks import simulated
from engine import export
from engine.figures import components, control, diagnosis, readings

NAMES = ["*", "^a.*$", "row", "time", "<b>t2</b>", "%{y} $x$", "=1+1", "severity", "z"]


@pytest.mark.parametrize(
    "through", [lambda frame: frame, pl.DataFrame.write_csv, pl.DataFrame.to_pandas]
)
@pytest.mark.parametrize("method", ["auto", "pca"])
def test_odd_names_go_through_everything(rng, through, method):
    x = simulated.rows(rng, 400, len(NAMES), phi=0.7)
    x[300:, 1] += 9
    x[20:25, :2] = float("nan")
    data = through(pl.DataFrame(x, schema=NAMES, orient="row", nan_to_null=True))
    study = engine.study(data, method=method)
    baseline, table, found = (
        engine.load(study.baseline.to_json()),
        study.table,
        study.explain_row(350),
    )
    assert (
        table.stations
        == table.summary()["station"].to_list()
        == baseline.contributions(data).columns
        == NAMES
    )
    assert found.suspects == [baseline.score(data)["top_station"][349]] == ["^a.*$"]
    assert "^a.*$" not in baseline.without("^a.*$").score(data)["top_station"]
    assert study.trace(found, "*", 1, 400).height == 400
    assert len(readings.small_traces(table)) == len(NAMES)
    assert (
        export.to_csv(engine.components(table).reconstruction(2))
        .decode("utf-8-sig")
        .startswith("*,^a.*$,row")
    )
    figures = [
        control.heat_map(study, (1, 400), given=True),
        diagnosis.contribution_bars(found),
        readings.missing_map(table),
        readings.stacked_traces(table, baseline.reference, []),
        components.loading_map(engine.components(table).loading_table(2)),
    ]
    for figure in figures:
        assert not any(mark in "".join(figure.layout.yaxis.ticktext) for mark in "<%$")
