"""Many monitors on one core: python -m benchmarks.live [MONITORS] [SECONDS]

Each file of 50 stations gets a row a second, and now and then a wild one.
"""

import os
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import psutil

import engine
from benchmarks import report, simulated
from benchmarks.speed.timing import COMMAND

REFERENCE = 3_000


def set_up(folder, count, seconds):
    """The workspace, each file with its lines to come, and which of those are wild."""
    rng, workspace, feeds = np.random.default_rng(0), engine.Workspace(folder), []
    x = 100 + simulated.rows(rng, REFERENCE + seconds + count, 50, 0.8)
    frame = simulated.timed(x, timedelta(seconds=1))
    baseline = engine.study(frame.write_csv(float_precision=3), rows=(1, REFERENCE)).baseline
    for i in range(count):
        own, wild = x[REFERENCE + i :][:seconds].copy(), rng.integers(20, seconds - 5)
        own[wild, i % 50] += 15
        header, *lines = (
            simulated.timed(own, timedelta(seconds=1)).write_csv(float_precision=3).splitlines(True)
        )
        (path := folder / f"{i}.csv").write_text(header + lines[0])
        workspace.monitors.add(str(i), baseline, engine.Settings(engine.Source("file", str(path))))
        feeds.append((path, lines, wild))
    return workspace, feeds


def main(count=100, seconds=300):
    with tempfile.TemporaryDirectory() as scratch:
        workspace, feeds = set_up(Path(scratch), count, seconds)
        threads = dict.fromkeys(("OMP_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
        with subprocess.Popen(
            [COMMAND, "watch"], env=os.environ | threads | {"STATIONWATCH_HOME": scratch}
        ) as watcher:
            process, written, memory = psutil.Process(watcher.pid), {}, []
            process.cpu_affinity([0])
            while workspace.database.value("SELECT min(rows) FROM progress") < 1:
                time.sleep(0.5)
            start, used = time.time(), sum(process.cpu_times()[:2])
            for second in range(1, seconds):
                for i, (path, lines, wild) in enumerate(feeds):
                    time.sleep(max(0, start + second + i / count - 1 - time.time()))
                    with path.open("a") as file:
                        file.write(lines[second])
                    if second == wild:
                        written[i + 1, wild + 1] = time.time()
                memory.append(process.memory_info().rss / 2**20)
            load = (sum(process.cpu_times()[:2]) - used) / (time.time() - start)
            time.sleep(2)
            watcher.terminate()
        rows = workspace.database.rows(
            "SELECT monitor, start_row, raised_at FROM events WHERE kind = 'alarm'"
        )
        delays = [
            at - written[monitor, row] for monitor, row, at in rows if (monitor, row) in written
        ]
        stored = workspace.database.value("SELECT sum(rows) FROM progress")
        measures = [
            ["Rows stored", f"{stored:,} of {count * seconds:,}"],
            ["Wild rows with an event", f"{len(delays)} of {count}"],
            [
                "From row to event: median; longest",
                f"{np.median(delays):.2f} s; {max(delays):.2f} s",
            ],
            ["Load on the core", f"{load:.0%}"],
            [
                "Memory after a third; at the end",
                f"{memory[seconds // 3]:.0f} MB; {memory[-1]:.0f} MB",
            ],
        ]
        report.table([f"{count} monitors for {seconds} s", "Measured"], measures)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
