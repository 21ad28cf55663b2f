"""Write the files that a release stores, and what it made of them: python pin.py FOLDER

Run it with that release installed. The readings are simulated. A folder that has been committed is
never written again: every later version has to open it.
"""

import json
import re
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import engine

REFERENCE, CUT, ROWS = 300, 420, 560  # a state is saved after row CUT, in the middle of a bias
STEADY = ["a (°C)", "b (°C)", "c (°C)", "d (°C)"]
KNOWN = {"mean": [50.0] * 4, "covariance": 0.7 ** np.abs(np.subtract.outer(range(4), range(4)))}
# The readings, and the keywords of `engine.fit`.
BASELINES = {
    "auto_gaussian": ("independent", {"stations": STEADY}),
    "auto_heavy_tails": ("heavy", {"stations": STEADY}),
    "auto_lags": ("lagged", {"stations": STEADY}),
    "auto_wandering_and_relations": ("lagged", {"exclude_rows": [(40, 60), 99]}),
    "classical": ("independent", {"method": "classical", "on_delay": 2, "off_delay": 3}),
    "successive": ("lagged", {"method": "classical", "covariance": "successive"}),
    "known": ("independent", {"stations": STEADY, **KNOWN}),
    "robust": ("heavy", {"method": "robust", "health": True}),
    "chebyshev": ("heavy", {"method": "chebyshev", "stations": STEADY}),
    "pca": ("independent", {"method": "pca", "health": True}),
    "pca_chosen": ("heavy", {"method": "pca", "components": 2, "scale": False, "robust": False}),
    "subgroups_by_size": ("independent", {"subgroup": 8, "stations": STEADY}),
    "subgroups_by_label": ("independent", {"subgroup": "lot", "stations": STEADY}),
    "modes": ("lagged", {"by": "product", "recognise_modes": True, "stations": STEADY}),
    "running": ("lagged", {"running": "speed > 10", "settling": "3m", "stations": STEADY}),
    "out_of_service": ("lagged", {"stations": STEADY}),
}
EXPLAINED = 331  # the row of a spike
CLASSIFIERS = ("lda", "qda", "smoothed", "logistic", "tree", "knn")


def readings(seed, phi=0.0, tails=None):
    """After the reference: a spike, a bias, a stuck and a silent station, a broken sum, a bias."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((ROWS, 4)) @ np.linalg.cholesky(KNOWN["covariance"]).T
    if tails:
        x /= np.sqrt(rng.chisquare(tails, (ROWS, 1)) / tails)
    for t in range(1, ROWS):
        x[t] = phi * x[t - 1] + np.sqrt(1 - phi**2) * x[t]
    x = (50 + x).round(2)
    x[EXPLAINED - 1, 0] += 9
    x[390:450, 1] += 6
    x[460:490, 2] = x[459, 2]
    x[535:, 3] -= 7
    total = x[:, 0] + x[:, 2]
    total[520] += 3
    x[495:510, 3] = np.nan
    x[rng.random(x.shape) < 0.01] = np.nan
    row, start = np.arange(ROWS), datetime(2026, 1, 5)
    return pl.DataFrame(
        {
            "time": [start + timedelta(minutes=int(i), hours=int(i >= 360)) for i in row],
            **{name: x[:, j].round(2) for j, name in enumerate(STEADY)},
            "level": (20 + np.cumsum(rng.standard_normal(ROWS)) / 9).round(2),
            "sum": total.round(2),
            "setpoint": np.full(ROWS, 180.5),
            "speed": np.where(row % 130 < 4, 0.0, 20 + rng.standard_normal(ROWS)).round(1),
            "product": np.where(row // 70 % 2 == 0, "A", "B"),
            "lot": [f"L{i // 9}" for i in row],
        },
        nan_to_null=True,
    )


def pin_baselines(folder):
    told = {}
    for name, (source, options) in BASELINES.items():
        table = engine.read(folder / f"{source}.csv")
        baseline = engine.fit(table, alpha=0.005, rows=(1, REFERENCE), **options)
        if name == "out_of_service":
            baseline = baseline.without(STEADY[2])
        baseline.save(folder / f"{name}.baseline.json")
        baseline.step(baseline.start(), table[:CUT]).state.save(folder / f"{name}.state.json")
        baseline.score(table).write_parquet(folder / f"{name}.scores.parquet")
        baseline.events(table).write_parquet(folder / f"{name}.events.parquet")
        told[name] = {
            "describe": baseline.describe(),
            "notes": baseline.notes,
            "explain": baseline.explain(table, EXPLAINED).summary,
        }
    (folder / "sentences.json").write_text(json.dumps(told, indent=1), "utf-8")


def pin_classifiers(folder):
    table = engine.read(folder / "lagged.csv")
    periods = {"normal": (1, REFERENCE), "bias": (391, 450)}
    for method in CLASSIFIERS:
        classifier = engine.fit_classifier(table, periods, method=method, stations=STEADY)
        classifier.save(folder / f"{method}.classifier.json")
        classifier.predict(table).write_parquet(folder / f"{method}.labels.parquet")


def pin_workspace(folder):
    """A monitor that has read CUT rows of a file. Its channel is not set, so messages wait."""
    lines = (folder / "lagged.csv").read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as home:
        (feed := Path(home, "feed.csv")).write_bytes(b"".join(lines[: 1 + CUT]))
        workspace, who = engine.Workspace(home), "day shift"
        baseline = engine.load(folder / "auto_wandering_and_relations.baseline.json")
        settings = engine.Settings(engine.Source("file", str(feed)), ("shift",), 36_500.0)
        monitor = workspace.monitors.add("Line 1", baseline, settings, who=who)
        engine.watch(home, once=True)
        events = workspace.events.table()
        spike = events.filter(start_row=EXPLAINED, kind="alarm")["id"][0]
        drift = events.filter("open", kind="drift")["id"][0]
        workspace.events.acknowledge([spike], who=who)
        workspace.events.note(spike, "The door was open.", who=who)
        workspace.events.shelve(drift, 24 * 366, who=who)
        engine.label_cause(workspace, drift, "loose probe", who=who)
        workspace.events.table().write_parquet(folder / "workspace.events.parquet")
        workspace.events.journal(monitor).write_parquet(folder / "workspace.journal.parquet")
        workspace.history.scores(monitor).write_parquet(folder / "workspace.scores.parquet")
        # The source's folder is not kept; a relative path finds the file wherever the test runs.
        workspace.database.rows("UPDATE monitors SET settings = replace(settings, ?, '.')", home)
        workspace.database.rows("VACUUM")
        workspace.backup(folder / "workspace.sqlite")


def pin_examples(folder, checkout):
    """The code blocks of the user docs."""
    (folder / "examples").mkdir()
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        blocks = re.findall(r"^```(?:python|sh)\n.*?^```\n", page.read_text("utf-8"), re.M | re.S)
        if blocks:
            (folder / "examples" / f"{page.stem}.txt").write_text("\n".join(blocks), "utf-8")


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir()
    readings(1).write_csv(target / "independent.csv")
    readings(2, tails=4).write_csv(target / "heavy.csv")
    readings(3, phi=0.8).write_csv(target / "lagged.csv")
    pin_baselines(target)
    pin_classifiers(target)
    pin_workspace(target)
    pin_examples(target, Path(engine.__file__).parent.parent)
