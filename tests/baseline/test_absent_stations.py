"""A later file that lacks some of a baseline's stations."""

import pickle

import numpy as np
import polars as pl
import pytest

import engine
from benchmarks import simulated


def plant(seed, n=900):
    x = simulated.rows(np.random.default_rng(seed), n, 6, phi=0.5)
    return simulated.timed(x).with_columns(
        product=pl.Series(["a", "b"]).gather(np.arange(n) // 50 % 2),
    )


def faulty():
    return plant(2).with_columns(pl.col("x4") + 9 * (pl.int_range(pl.len()) >= 800))


@pytest.mark.parametrize(
    "choices",
    [
        *({"method": name} for name in ("auto", "classical", "robust", "chebyshev", "pca")),
        {"follow": True},
        {"follow": True, "drivers": "x2"},
        {"drivers": "x2"},
        {"drivers": "x3"},
        {"by": "product"},
        {"by": "product", "recognise_modes": True},
        {"subgroup": 5},
        {"running": "x3 > -2"},
        {"checks": ["mewma"]},
        {"kinds": {"x2": "sample"}, "deadband": {"x2": 0.1}},
    ],
    ids=str,
)
def test_the_other_stations_are_judged(choices):
    baseline = engine.fit(plant(1).write_csv(), **choices)
    table = baseline.read(faulty().drop("x2").write_csv())
    for attempt in (baseline.score, baseline.expected, lambda t: engine.Study(baseline, t).verdict):
        with pytest.raises(engine.AbsentStationsError, match=r"without\(\['x2'\]\)") as caught:
            attempt(table)
    study = engine.Study(baseline.without(caught.value.stations), table)
    assert study.scores.equals(study.baseline.score(faulty().write_csv()))
    assert study.verdict.state != "in control" and "'x2'" in study.verdict.detail
    assert study.events["suspects"][0].to_list() == study.explain_event(0).suspects == ["x4"]
    assert "x2" not in study.events["suspects"].explode()
    assert abs(study.baseline.expected(table)["x4"][-15:].mean()) < 2
    assert b"x4" in engine.make_report(study).to_html()


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("is_silent", [False, True])
@pytest.mark.parametrize(
    ("seed", "phi", "noise"), [(0, 0, 0.01), (0, 0.9, 0.01), (22, 0.9, 0.1), (0, 0.9, 0.5)]
)
def test_a_station_is_not_blamed_once_its_twin_is_gone(seed, phi, noise, is_silent, follow):
    rng = np.random.default_rng(seed)
    x = simulated.rows(rng, 3_000, 5, phi=phi)
    frame = simulated.timed(np.column_stack([x, x[:, 0] + rng.normal(0, noise, len(x))]))
    baseline, row = engine.fit(frame[:1_500], follow=follow), pl.int_range(pl.len())
    alone = baseline if is_silent else baseline.without("x6")
    later = frame[1_500:].with_columns(pl.when(row < 300).then("x6"))

    def blamed(by, rows):
        return by.events(rows).filter("notable")["suspects"].to_list()

    by_chance = blamed(baseline, frame[1_500:])
    assert ["x1"] not in by_chance
    assert blamed(alone, later) == [["x6"]] * is_silent + by_chance
    assert ["x1"] in blamed(alone, later.with_columns(pl.col("x1") + 4 * (row >= 1_000)))


@pytest.mark.parametrize("absent", ["x1", "x2", "sum"])
def test_a_following_baseline_keeps_its_alpha_without_a_term_of_a_sum(absent):
    frame = plant(1, 4_000).drop("product").with_columns(sum=pl.col("x1") + pl.col("x2"))
    baseline = engine.fit(frame[:2_000], follow=True, alpha=0.01).without(absent)
    assert baseline.score(frame[2_000:].drop(absent))["out_of_control"].mean() < 0.01


def with_a_total(seed, noise):
    """The total is the load and x1; the load also moves x2."""
    rng = np.random.default_rng(seed)
    load, x = 50 + 10 * simulated.rows(rng, 4_000, 1, phi=0.9)[:, 0], simulated.rows(rng, 4_000, 5)
    total = load + x[:, 0] + rng.normal(0, noise, len(x))
    return simulated.timed(x).with_columns(x2=x[:, 1] + load / 2, load=load, total=total)


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_sum_is_not_judged_without_the_driver_that_is_one_of_its_terms(noise, follow):
    frame = with_a_total(3, noise)
    baseline = engine.fit(frame[:2_000], drivers="load", follow=follow, alpha=0.01).without("load")
    later = frame[2_000:].drop("load")
    study = engine.Study(baseline, baseline.read(later))
    assert study.scores["out_of_control"].mean() < 0.02
    assert "'total' and 'x2' (tied to 'load')" in study.verdict.detail
    biased = later.with_columns(pl.col("x1") + 8 * (pl.int_range(pl.len()) >= 1_500))
    assert baseline.events(biased).filter("notable")["suspects"].to_list() == [["x1"]]


def test_the_sum_is_judged_again_once_its_driver_is_back():
    frame, row = with_a_total(3, 0.2), pl.int_range(pl.len())
    whole = frame[2_000:].with_columns(pl.col("total") + 3 * (row >= 1_500))
    later = whole.with_columns(pl.when(row >= 1_000).then("load"))
    baseline = engine.fit(frame[:2_000], drivers="load", follow=False, alpha=0.01)
    study = engine.Study(baseline, baseline.read(later))
    red = study.scores["out_of_control"]
    assert red[:1_000].mean() < 0.02 and red[1_500:].mean() > 0.99
    assert red[1_500:].equals(baseline.score(whole)["out_of_control"][1_500:])
    assert "tied to" not in study.verdict.detail


def test_the_error_keeps_stations_that_are_out_of_service_already_and_crosses_processes():
    with pytest.raises(engine.AbsentStationsError, match=r"\['x1', 'x2', 'x3'\]") as caught:
        engine.fit(plant(1)).without("x1").score(plant(2).drop("x2", "x3"))
    assert pickle.loads(pickle.dumps(caught.value)).stations == ["x2", "x3"]


@pytest.mark.parametrize(
    ("choices", "kept", "message"),
    [
        ({"stations": ["x1", "x2"]}, ["x3"], "no station 'x1' and 'x2'"),
        ({"running": "x3 > -2"}, ["x1", "x2"], "no column 'x3' to tell whether the process runs"),
    ],
)
def test_nothing_is_offered_where_it_would_not_help(choices, kept, message):
    with pytest.raises(engine.StationwatchError, match=message) as caught:
        engine.fit(plant(1), **choices).score(plant(2)[kept])
    assert not isinstance(caught.value, engine.AbsentStationsError)


def test_a_wide_file_stays_wide_without_a_column():
    frame = pl.concat(plant(seed).with_columns(machine=pl.lit(f"M{seed}")) for seed in (1, 2))
    baseline = engine.fit(engine.read(frame.write_csv(), key=[]), "classical")
    table = baseline.read(frame.drop("x2").write_csv())
    assert table.stations == ["x1", "x3", "x4", "x5", "x6"]


def test_a_long_file_without_a_tag_or_a_quantity_is_judged_on_the_rest():
    def long(frame):
        parts = {"north": ("x1", "x2"), "south": ("x4", "x3"), "west": ("x5", "x6")}
        return pl.concat(
            frame.select("time", site=pl.lit(site), NO2=a, O3=b) for site, (a, b) in parts.items()
        )

    baseline, later = engine.fit(long(plant(1)).write_csv()), long(faulty())
    for lacking, silent in (
        (later.drop("O3"), "'north O3'"),
        (later.filter(pl.col("site") != "west"), "'west NO2'"),
    ):
        table = baseline.read(lacking.write_csv())
        study = engine.Study(baseline, table)
        assert ["south NO2"] in study.events["suspects"].to_list()
        assert silent in study.verdict.detail + " ".join(study.events["summary"])
        idle = [name for name in baseline.stations if name not in table.stations]
        assert engine.Study(baseline.without(idle), table).explain_event(0).suspects == [
            "south NO2"
        ]
