import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from driving import COMMAND
from services import eventually

import engine
from benchmarks import simulated

FILES = 16


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, and its two workers."""
    from distributed import Client

    (elsewhere := tmp_path / "workers").mkdir()
    contact = elsewhere / "scheduler.json"
    common = ["--scheduler-file", contact, "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--no-nanny", "--nthreads", "1"]
    with ExitStack() as stack:
        processes = []
        for arguments in (["scheduler", "--port", "0"], worker, worker):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *common], cwd=elsewhere
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        eventually(contact.exists)
        with Client(scheduler_file=contact, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield address, processes[1:]


@pytest.fixture
def score(tmp_path, rng):
    engine.fit(simulated.timed(simulated.rows(rng, 1_000, 5, 0.7))).save(tmp_path / "b.json")
    for i in range(FILES):
        x = simulated.rows(rng, 5_000, 5, 0.7)
        x[100 * i : 100 * i + 50, i % 5] += 8
        simulated.timed(x).write_csv(tmp_path / f"{i}.csv")

    def start(name, *more):
        line = [COMMAND, "score", "b.json", *(f"{i}.csv" for i in range(FILES))]
        line += ["-o", f"{name}.csv", "--events", f"{name}-events.csv", *more]
        return subprocess.Popen(
            line, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    return start


def finished(folder):
    return sorted(folder.glob("shared.csv.parts/[!.]*.json"))


def assert_as_local(run, score, folder):
    assert run.communicate(timeout=180) == score("local").communicate() and run.returncode == 0
    for end in (".csv", "-events.csv"):
        assert (folder / f"shared{end}").read_bytes() == (folder / f"local{end}").read_bytes()
    assert not (folder / "shared.csv.parts").exists()


def test_the_result_is_the_local_one_though_a_worker_is_killed(cluster, score, tmp_path):
    address, workers = cluster
    run = score("shared", "--cluster", address)
    eventually(lambda: finished(tmp_path))
    workers[0].kill()
    assert len(finished(tmp_path)) < FILES
    assert_as_local(run, score, tmp_path)


def test_after_an_interruption_only_the_rest_and_what_changed_is_done(cluster, score, tmp_path):
    address, workers = cluster
    with score("shared", "--cluster", address) as run:
        eventually(lambda: len(finished(tmp_path)) >= 3)
        for worker in workers:
            worker.send_signal(signal.SIGSTOP)
        run.kill()
    done = [part.with_suffix(".csv") for part in finished(tmp_path)]
    assert len(done) < FILES and not (tmp_path / "shared.csv").exists()
    kept, changed = (tmp_path / part.read_text().split(",")[-1].strip() for part in done[:2])
    changed.write_text("".join(changed.read_text().splitlines(True)[:100]))
    done[0].write_text(done[0].read_text().replace(kept.name, "not again"))
    for worker in workers:
        worker.send_signal(signal.SIGCONT)

    assert score("shared", "--cluster", address).communicate() == score("local").communicate()
    expected = (tmp_path / "local.csv").read_text().replace(f",{kept.name}\n", ",not again\n")
    assert "not again" in expected and (tmp_path / "shared.csv").read_text() == expected


def test_a_bad_file_on_a_worker_is_named_in_one_line(cluster, score, tmp_path):
    (tmp_path / "3.csv").write_text("a,b\n1,2\n3,4\n")
    error = (run := score("shared", "--cluster", cluster[0])).communicate(timeout=180)[1]
    assert run.returncode == 2 and error.count("\n") == 1 and "3.csv" in error
