"""Draw the pictures of the Concepts page from the simulated samples; it needs matplotlib.

python docs/images/concepts.py
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl

import engine
from engine.figures import style

HERE = Path(__file__).parent
OUTDOOR, LOAD, POWER, ZONE = "Outdoor air (°C)", "Cooling load (%)", "Power (kW)", "Zone 5 (°C)"
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "font.size": 9})
plt.rcParams.update({"axes.titlelocation": "left", "legend.frameon": False, "lines.linewidth": 1})


def sample(name):
    return engine.read(HERE.parents[1] / "data" / f"simulated_{name}.csv").to_frame()


def panels(rows, columns, height, **more):
    return plt.subplots(rows, columns, figsize=(9, height), layout="constrained", **more)


def against_expected(axes, study, station, first, last):
    rows, readings = np.arange(first, last), study.table.values[station][first - 1 : last - 1]
    expected = study.baseline.expected(study.table)[station][first - 1 : last - 1]
    axes.plot(rows, expected, color=style.GREEN, label="Expected")
    axes.plot(rows, readings, color=style.BLUE, label="Reading")
    axes.set(xlabel="Row", ylabel=station)


def questions():
    figure, (jump, bias, new) = panels(1, 3, 2.9)
    air = engine.study(sample("air"))
    against_expected(jump, air, "Harbour (µg/m³)", 1_470, 1_530)
    jump.plot(1_501, air.table.values["Harbour (µg/m³)"][1_500], "o", color=style.ALARM)
    jump.set_title("Did a station just change?")
    jump.legend(loc="upper left")
    against_expected(bias, engine.study(sample("oven")), ZONE, 1_310, 1_430)
    bias.set_title("Is it where it should be?")
    # The chiller before its fault, with a heat wave that its other stations answer as they should.
    chiller = sample("chiller")[:2_500]
    warmer = pl.Series(np.interp(np.arange(2_500), [2_150, 2_300], [0, 22]))
    air_now, condenser = pl.col(OUTDOOR) + warmer, pl.col("Condenser water (°C)") + warmer / 2
    hot = chiller.with_columns(air_now, condenser).drop(POWER)
    events = engine.study(hot, drivers=[OUTDOOR, LOAD], rows=(1, 2_000)).events
    new.plot(np.arange(1_901, 2_501), hot[OUTDOOR][1_900:], color=style.BLUE)
    for first, last in events.filter(kind=engine.CONDITIONS)["start_row", "end_row"].rows():
        new.axvspan(first, last, color=style.PALE, alpha=0.5, linewidth=0)
    new.set(title="Is the plant somewhere new?", xlabel="Row", ylabel=OUTDOOR)
    return figure


def following():
    figure, places = panels(2, 1, 3.8, sharex=True)
    for axes, follow, title in zip(places, (False, True), ("Fixed", "Following"), strict=True):
        study = engine.study(sample("oven"), follow=follow)
        scores, red = study.scores, study.scores.filter("out_of_control")
        axes.plot(scores["row"], scores["severity"], color=style.BLUE, linewidth=0.6)
        axes.plot(red["row"], red["severity"], ".", color=style.ALARM, markersize=4)
        axes.axhline(1, color=style.GREY, linestyle="--")
        top = 1.15 * scores["severity"].max()
        for event in study.events.filter("notable").to_dicts():
            span = event["start_row"], event["end_row"]
            axes.plot(span, [top, top], color=style.ALARM, linewidth=5)
            axes.text(span[0] - 15, top, f"Event: {event['suspects'][0]}", ha="right", va="center")
        axes.set(title=title, ylabel="Severity", ylim=(0, 1.1 * top))
    places[1].set_xlabel("Row")
    return figure


def drivers():
    figure, (raw, left) = panels(2, 1, 3.8, sharex=True)
    study = engine.study(sample("chiller"), drivers=[OUTDOOR, LOAD])
    rows, power = study.scores["row"], study.table.values[POWER]
    raw.plot(rows, power, color=style.BLUE, linewidth=0.6)
    raw.set(title="Power, as it is read", ylabel="kW")
    off = power - study.baseline.expected(study.table)[POWER]
    left.plot(rows, off, color=style.BLUE, linewidth=0.6)
    left.axhline(0, color=style.GREEN)
    left.set(title="Power, less what outdoor air and load imply", ylabel="kW", xlabel="Row")
    return figure


if __name__ == "__main__":
    for draw in (questions, following, drivers):
        draw().savefig(HERE / f"{draw.__name__}.png", dpi=100)
