"""A recipe's Python and commands are run, and compared with the engine called directly."""

import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import polars as pl
import pytest

import engine
from engine import Spec, Study, cli
from engine.baseline.reference import excerpt
from engine.cli.recipe import Reading, Recipe
from engine.cli.recipe.options import fit_options, reading_options
from engine.cli.recipe.syntax import command, literal
from engine.reading import ReadOptions

OVEN, AIR, CHILLER, GAUGES = (
    Reading([f"{name}.csv"], {}) for name in ("oven", "air", "chiller", "gauges")
)
ZONE = "Zone {} (°C)".format
ODD = ["none", "-x", 'it\'s "a"', "$HOME `id` $(id)", "a,b=c", "温度 \u2019!\\", "two\nlines"]
# Prints the words that the shell hands to each command.
ECHO = "stationwatch() { printf '%s\\0' \"$@\"; printf '\\1'; }\n"
pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the commands are run by bash")


@pytest.fixture(autouse=True)
def samples(tmp_path, root, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (root / "data").glob("simulated_*.csv"):
        shutil.copy(path, path.name.removeprefix("simulated_"))


def studied(first, spec=None, loaded=None, scored=()):
    """The recipe, and a study for each table as the pages make it."""
    spec = spec or Spec()

    def read(reading, like):
        return engine.read([Path(name) for name in reading.files], like=like, **reading.options)

    if loaded:
        fitted = engine.load(loaded)
        start = fitted.without(first.without) if first.without else fitted
        own = Study(start, read(first, fitted.layout))
    else:
        own = engine.study(read(first, None), spec=spec.changed(out_of_service=None))
        fitted = own.baseline
    studies = [own, *(Study(own.latest_baseline, read(one, fitted.layout)) for one in scored)]
    for i, reading in enumerate([first, *scored]):
        idle = [*spec.out_of_service, *reading.without]
        studies[i] = replace(studies[i], baseline=studies[i].baseline.without(idle))
    return Recipe(first, spec, fitted, loaded, scored, own.is_phase_one), studies


def check_python(recipe, studies):
    names = {}
    exec(recipe.python(), names)
    for number, study in enumerate(studies, 1):
        found = names["study" if number == 1 else f"study_{number}"]
        assert found.scores.equals(study.scores)
        assert found.events.equals(study.events)
        assert found.verdict == study.verdict


def run_commands(recipe):
    """Bash reads them; each then runs in this process, which saves the imports."""
    printed = subprocess.run(
        ["bash", "-ec", ECHO + recipe.commands()], capture_output=True, check=True
    )
    for line in printed.stdout.decode().split("\1")[:-1]:
        cli.commands().main(line.split("\0")[:-1], standalone_mode=False)


def written(study, scores="scores.csv", events="events.csv"):
    """Whether those files hold the study's scores and events."""
    told = ["start_row", "end_row", "kind", "summary"]
    found, wanted = (
        [pl.read_csv(table, infer_schema=False) for table in pair]
        for pair in ([scores, events], map(engine.to_csv, [study.scores, study.all_events()]))
    )
    return found[0].equals(wanted[0]) and found[1][told].equals(wanted[1][told])


def check(recipe, studies):
    check_python(recipe, studies)
    assert not re.search("^#", recipe.commands(), re.MULTILINE)
    run_commands(recipe)
    assert written(studies[0])
    for number, study in enumerate(studies[1:], 2):
        assert written(study, f"scores-{number}.csv", f"events-{number}.csv")


@pytest.mark.parametrize(
    ("first", "choices"),
    [
        (OVEN, {}),
        (AIR, {}),
        (CHILLER, {"drivers": ["Outdoor air (°C)", "Cooling load (%)"], "events_per_week": 0.5}),
        (GAUGES, {"method": "classical", "subgroup": 4, "covariance": "sample"}),
        (OVEN, {"rows": (20, 900), "exclude_rows": [(40, 60), 77], "out_of_service": [ZONE(5)]}),
        (OVEN, {"method": "pca", "components": 3, "scale": False, "health": False, "on_delay": 2}),
        (OVEN, {"stations": [ZONE(4), ZONE(5), ZONE(6)], "deadband": {ZONE(4): 0.5}}),
        (OVEN, {"running": f"{ZONE(1)} > 147", "settling": "10m", "checks": {"mewma": 0.2}}),
        (OVEN, {"method": "chebyshev", "weights": ZONE(1)}),
    ],
)
def test_both_repeat_the_study(first, choices):
    recipe, studies = studied(first, Spec(**choices))
    check(recipe, studies)
    assert engine.load("baseline.json").to_json() == recipe.fitted.to_json()


def test_the_python_holds_only_what_was_chosen():
    recipe, _ = studied(Reading(["oven.csv"], {"decimal": ".", "sheet": None}), Spec(alpha=0.01))
    assert recipe.python().splitlines() == [
        "import engine",
        "",
        "table = engine.read('oven.csv', decimal='.')",
        "study = engine.study(table, alpha=0.01)",
        "print(study.verdict.headline)",
        "print(study.events)",
    ]


def test_a_condition_in_parts_becomes_text():
    assert fit_options(Spec(running=("Belt speed", ">", 1)), []) == [
        ["--running", "Belt speed > 1.0"]
    ]


def test_an_infinite_number_is_written_as_python_reads_it():
    assert eval(literal([-math.inf]), {}) == [-math.inf]


def test_the_commands_run_as_a_script():
    recipe, [study] = studied(OVEN)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", recipe.commands()], check=True, env=os.environ | {"PATH": path})
    assert written(study)


def test_later_files_are_read_their_own_way_and_may_lack_a_station():
    oven = pl.read_csv("oven.csv")
    oven[1_200:].drop(ZONE(2)).write_csv("short.csv", separator="\t")
    oven[:700].write_csv("a.csv")
    oven[700:].write_csv("b.csv")
    short = Reading(["short.csv"], {"separator": "\t", "missing": [-999.0]}, [ZONE(2)])
    halves = Reading(["a.csv", "b.csv"], {"missing": []})
    check(*studied(halves, Spec(out_of_service=[ZONE(7)]), scored=[short, OVEN]))


def test_a_loaded_baseline_is_not_fitted_again():
    engine.fit("oven.csv", rows=(1, 800)).save("-old one.json")
    pl.read_csv("oven.csv").drop(ZONE(2)).write_csv("short.csv")
    short = Reading(["short.csv"], {}, [ZONE(2)])
    check(*studied(short, Spec(method="pca"), "-old one.json", [OVEN]))
    assert not Path("baseline.json").exists()


def test_modes_are_recognised_in_a_file_without_their_column():
    oven = pl.read_csv("oven.csv")
    oven.with_columns(shift=pl.Series(["day", "night"] * 1_008)).write_csv("shifts.csv")
    spec = Spec(by="shift", recognise_modes=True)
    check(*studied(Reading(["shifts.csv"], {}), spec, scored=[OVEN]))


def test_a_large_file_is_fitted_whole(monkeypatch):
    recipe, studies = studied(OVEN)
    monkeypatch.setattr(excerpt, "_LARGE_BYTES", 1)
    monkeypatch.setattr(excerpt, "_CELLS", 1)
    check(recipe, studies)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_odd_names_stay_text():
    name = '-it\'s "$HOME" `id`,\n温度.parquet'
    oven = pl.read_csv("oven.csv")
    oven.rename(dict(zip(oven.columns[1:], ODD, strict=False))).write_parquet(name)
    odd = engine.read(Path(name)).stations[: len(ODD)]
    spec = Spec(
        stations=odd,
        drivers=odd[:2],
        kinds=dict.fromkeys(odd, "measured"),
        deadband=dict.fromkeys(odd[2:], 0.1),
        out_of_service=odd[2:4],
    )
    check(*studied(Reading([name], {"units": dict.fromkeys(odd, "$'%")}), spec))
    recipe, studies = studied(Reading([name], {"labels": ["none"], "missing": [-9.5]}))
    assert "none" not in recipe.fitted.stations
    check(recipe, studies)


def test_no_output_takes_the_name_of_an_input():
    shutil.copy("oven.csv", "scores.csv")
    recipe, [first, _] = studied(OVEN, scored=[Reading(["scores.csv"], {})])
    run_commands(recipe)
    assert Path("scores.csv").read_bytes() == Path("oven.csv").read_bytes()
    assert written(first, "new-scores.csv")


def test_a_comment_says_that_a_following_baseline_has_learnt_more():
    air = pl.read_csv("air.csv")
    air[:-500].write_csv("early.csv")
    air[-500:].write_csv("late.csv")
    spec = Spec(follow=True, out_of_service=air.columns[1:2])
    recipe, studies = studied(Reading(["early.csv"], {}), spec, scored=[Reading(["late.csv"], {})])
    check_python(recipe, studies)
    run_commands(recipe)
    assert written(studies[0]) and not written(studies[1], "scores-2.csv", "events-2.csv")
    assert re.search(r"# .*scores differ.*\nstationwatch score \S+ late.csv", recipe.commands())


def test_a_comment_says_that_the_reference_has_phase_one_limits():
    recipe, studies = studied(OVEN, Spec(method="classical", rows=(1, 2_016)))
    check_python(recipe, studies)
    run_commands(recipe)
    assert not written(studies[0])
    assert "Phase I limits" in recipe.commands() and "Only if" not in recipe.commands()
    assert "Only if" in replace(recipe, phase_one=None).commands()


def test_a_comment_says_that_a_station_cannot_be_put_back():
    engine.fit("oven.csv", rows=(1, 800)).without(ZONE(5)).save("old.json")
    check(*studied(OVEN, Spec(out_of_service=[ZONE(5)]), "old.json"))
    for idle in ([ZONE(1)], []):
        recipe, studies = studied(OVEN, Spec(out_of_service=idle), "old.json")
        check_python(recipe, studies)
        assert "back in service" in recipe.commands()


def test_modes_that_were_found_on_a_page_come_from_their_file():
    pl.DataFrame({"mode": ["a", "b"] * 1_008}).write_parquet("modes.parquet")
    table = replace(engine.read("oven.csv"), labels=pl.read_parquet("modes.parquet"))
    study = engine.study(table, spec=(spec := Spec(by="mode")))
    recipe = Recipe(replace(OVEN, modes="modes.parquet"), spec, study.baseline)
    check_python(recipe, [study])
    with pytest.raises(engine.StationwatchError, match="use the Python"):
        recipe.commands()


@pytest.mark.parametrize(
    "choices",
    [
        {"mean": [0, 0]},
        {"covariance": [[1, 0], [0, 1]]},
        {"weights": [1, 2, 3]},
        {"subgroup": "12"},
        {"running": ("state", "=", "a=b")},
        {"drivers": ["none"]},
    ],
)
def test_a_choice_that_no_option_can_give_is_refused(choices):
    with pytest.raises(engine.StationwatchError, match="use the Python"):
        fit_options(Spec(**choices), ["none", "NONE"])


def test_every_choice_reaches_the_fit_through_its_option(monkeypatch):
    spec = Spec(
        method="pca",
        alpha=0.01,
        stations=["a", "b"],
        rows=(2, 90),
        exclude_rows=[(3, 4), 9],
        subgroup="lot",
        by="shift",
        recognise_modes=True,
        running="a > 1",
        settling=3,
        covariance="successive",
        support=0.6,
        weights="w",
        components=2,
        scale=False,
        robust=False,
        follow=False,
        drivers=["a"],
        kinds={"b": "angle"},
        deadband={"b": 0.1},
        checks=["mewma"],
        health=True,
        on_delay=2,
        off_delay=0,
    )
    unset = {field.name for field in fields(Spec) if getattr(spec, field.name) == field.default}
    # In turn: it stands in for alpha, it is an option of `score`, and it is refused.
    assert unset == {"events_per_week", "out_of_service", "mean"}

    def stop(_, *, spec, **given):
        raise InterruptedError(spec.changed(**given))

    monkeypatch.setattr(engine, "fit", stop)
    words = [word for option in fit_options(spec, []) for word in option]
    with pytest.raises(InterruptedError) as stopped:
        cli.commands().main(["fit", "oven.csv", "-o", "b.json", *words], standalone_mode=False)
    assert stopped.value.args == (spec,)


@pytest.mark.parametrize("keyword", ReadOptions.__annotations__)
def test_every_keyword_of_read_has_an_option(keyword):
    [[option, _]] = reading_options({keyword: {"a": "m"} if keyword == "units" else "a"}, [])
    assert option == f"--{keyword.replace('_', '-')}"
    assert any(option in parameter.opts for parameter in cli.score.score.params)


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("oven.csv", "oven.csv"),
        ("1e3", "'1e3'"),
        ("-9.5", "'-9.5'"),
        ("@a,b", "'@a,b'"),
        ("$x `n;\n", "'$x `n;\n'"),
        ("it's \u2018a\u2019", "'it''s \u2018\u2018a\u2019\u2019'"),
    ],
)
def test_powershell_gets_words_in_single_quotes(word, quoted):
    assert command([["stationwatch"], [word]], "powershell") == f"stationwatch {quoted}"


def test_powershell_continues_lines_its_own_way_and_warns_of_double_quotes():
    recipe, _ = studied(Reading(["oven.csv"], {"units": {ZONE(1): "K", ZONE(2): "K"}}))
    text = recipe.commands("powershell")
    assert " `\n" in text and "7.3" not in text
    assert shlex.split(text.replace("`\n", "")) == shlex.split(
        recipe.commands().replace("\\\n", "")
    )
    assert "7.3" in replace(recipe, first=Reading(['6" pipe.csv'], {})).commands("powershell")
