"""A damaged file is refused with a sentence, or works. An unknown field is always refused."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

import edits
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pin import BASELINES, CLASSIFIERS, CUT, EXPLAINED

import engine

PINNED = Path(__file__).parent.parent / "released/0.1.0"
TRIED = ["auto_wandering_and_relations", "pca", "successive", "known", "modes", "running"]
TRIED += ["subgroups_by_label"]
# Objects whose keys are names, of modes, stations or columns, rather than fields.
NAMED = {"charts", "tracks", "limits", "reference_scores", "reference_rows", "memories"}
NAMED |= {"units", "suffixes", "sentinels", "expected", "unscored", "unjudged"}


@cache
def readings(name):
    if name == "roles":
        return with_roles(readings("auto_lags"))
    return engine.read(PINNED / f"{BASELINES[name][0]}.csv")


def with_roles(table):
    """With an angle and a total, and `a` driven by `level`."""
    a, b, c, d, level = table.values[:, :5]
    columns = {"vane": (5 * (b - 50)) % 360, "made": c.fill_null(50).cum_sum(), "time": table.time}
    return engine.read(pl.DataFrame([a + 5 * level, b, d, level]).with_columns(**columns))


def use_baseline(data, name):
    baseline, table = engine.load(data), readings(name)[EXPLAINED - 31 :]
    study = engine.Study(baseline, table)
    assert study.scores["severity"].drop_nulls().is_finite().all()
    assert study.verdict.headline and baseline.describe() and baseline.promise()
    assert baseline.explain(table, 31).stations.height and baseline.contributions(table).height
    whole = readings(name) if name == "roles" else PINNED / f"{BASELINES[name][0]}.csv"
    assert baseline.score(whole).height and baseline.to_json()
    assert name == "successive" or baseline.with_alpha(0.01).score(table).height


def use_state(data, baseline, name):
    step = baseline.step(engine.State.load(data), readings(name)[CUT:])
    assert step.events.width == step.open_events.width and step.state.to_json()


def use_classifier(data):
    classifier, table = engine.load_classifier(data), readings("modes")[CUT - 60 : CUT]
    assert classifier.predict(table)["confidence"].drop_nulls().is_between(0, 1).all()
    assert classifier.to_json()


@cache
def files():
    """By a name: each as plain JSON values, with a function that opens and uses its bytes."""
    found = {}

    def add(name, data, use, *arguments):
        found[name] = json.loads(data), lambda edited: use(edited, *arguments)

    for name in TRIED:
        old, state = (
            (PINNED / f"{name}.{kind}.json").read_bytes() for kind in ("baseline", "state")
        )
        add(f"baseline 1, {name}", old, use_baseline, name)
        add(f"baseline 2, {name}", engine.load(old).to_json(), use_baseline, name)
        add(f"state 1, {name}", state, use_state, engine.load(old), name)
        add(
            f"state 2, {name}",
            engine.State.load(state).to_json(),
            use_state,
            engine.load(old),
            name,
        )
    table, every = readings("known"), [check.name for check in engine.optional_checks()]
    further = engine.fit(table, "classical", rows=(1, 300), checks=every)
    add("baseline 2, further checks", further.to_json(), use_baseline, "known")
    state = further.step(further.start(), table[:CUT]).state
    add("state 2, further checks", state.to_json(), use_state, further, "known")
    baseline = engine.load(PINNED / "auto_lags.baseline.json")
    state = baseline.step(baseline.start(), readings("auto_lags")[:CUT]).state
    add("state 2, open faults", state.to_json(), use_state, baseline, "auto_lags")
    table, roles = readings("roles"), {"drivers": ["level"], "deadband": {"d (°C)": 0.1}}
    for nature, follow in (("fixed", False), ("following", True)):
        baseline = engine.fit(table, rows=(1, 300), follow=follow, **roles)
        state = baseline.step(baseline.start(), table[:CUT]).state
        add(f"baseline 2, {nature} with roles", baseline.to_json(), use_baseline, "roles")
        add(f"state 2, {nature} with roles", state.to_json(), use_state, baseline, "roles")
    for method in CLASSIFIERS:
        add(method, (PINNED / f"{method}.classifier.json").read_bytes(), use_classifier)
    return found


@settings(max_examples=600)
@given(st.data())
def test_one_edit_never_gives_a_traceback(data):
    file, use = files()[data.draw(st.sampled_from(sorted(files())))]
    path = data.draw(st.sampled_from(list(edits.places(file))))
    value = data.draw(st.sampled_from(edits.replacements(edits.at(file, path))))
    with suppress(engine.StationwatchError):
        use(edits.edited(file, path, value))


def test_the_files_work_as_they_are():
    for file, use in files().values():
        use(json.dumps(file).encode())


def test_an_unknown_field_is_refused_wherever_it_is():
    tried = set()
    for name, (file, use) in files().items():
        for path in [(), *edits.places(file)]:
            kind = name.split(",")[0], *(key for key in path if isinstance(key, str))
            is_record = isinstance(edits.at(file, path), dict) and not NAMED & set(path[-1:])
            if is_record and kind not in tried:
                tried.add(kind)
                with pytest.raises(engine.StationwatchError, match="damaged"):
                    use(edits.edited(file, (*path, "from_the_future"), 1))
    assert len(tried) > 100


@pytest.mark.parametrize("part", ["checks", "expectations", "station_checks", "adjustments"])
def test_an_unknown_part_of_a_chart_is_named(part):
    file = files()["baseline 2, fixed with roles"][0]
    with pytest.raises(engine.StationwatchError, match=r"later Stationwatch.*'from_the_future'"):
        engine.load(
            edits.edited(file, ("content", "charts", 0, part, -1, "name"), "from_the_future")
        )
