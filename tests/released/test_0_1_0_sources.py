"""Monitors that 0.1.0 left half-way in their sources read on, and store each row once."""

import runpy
import shutil
from pathlib import Path

import engine

HERE = Path(__file__).parent


def test_each_kind_of_source_is_read_on(tmp_path, monkeypatch):
    pin = runpy.run_path(HERE / "pin_sources.py")
    monkeypatch.chdir(tmp_path)
    shutil.copy(HERE / "0.1.0" / "sources.sqlite", "workspace.sqlite")
    workspace = engine.Workspace(tmp_path)
    monitors = workspace.monitors.all()
    assert [workspace.monitors.progress(one).rows for one in monitors] == [pin["HALF"]] * 5
    pin["write_sources"](pin["ALL"])
    with Path("long.csv").open("a") as file:
        file.write(pin["as_long"](pin["readings"](100, 101))[-1].write_csv(include_header=False))
    engine.watch(tmp_path, once=True)
    for monitor in monitors:
        expected = pin["readings"](0, pin["ALL"] + ("long" in monitor.name)).drop("time")
        stored = workspace.history.readings(monitor)[1].values
        assert stored[pin["HALF"] :].equals(expected[pin["HALF"] :]), monitor.name
    assert workspace.events.table(kinds=["lost", "failure", "reset"]).is_empty()
