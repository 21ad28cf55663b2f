"""Scoring files into one CSV: here, or file by file on a Dask cluster."""

import hashlib
import logging
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import polars as pl

from engine import export, words
from engine.baseline.baseline import Baseline, load
from engine.detect.coverage import unscored_reasons
from engine.detect.step import Step
from engine.errors import FileError, ScoreError, StationwatchError
from engine.reading import files_under
from engine.stored.files import whole_file
lazy from engine.analysis.drivers import expected_table
lazy from engine.detect.event_table import in_order

Files = Path | list[Path]  # one table


@dataclass
class Totals:
    rows: int = 0
    alarms: int = 0
    unscored: dict[str, int] = field(default_factory=dict)  # by reason
    heard: set[str] = field(default_factory=set)  # stations with a reading

    @classmethod
    def of(cls, step: Step) -> Totals:
        scores, heard = step.scores, step.points.with_readings(step.stations)
        unscored = dict(unscored_reasons(scores).value_counts().rows())
        return cls(scores["severity"].count(), int(scores["out_of_control"].sum()), unscored, heard)

    def add(self, other: Totals) -> None:
        self.rows, self.alarms = self.rows + other.rows, self.alarms + other.alarms
        self.unscored = dict(Counter(self.unscored) + Counter(other.unscored))
        self.heard |= other.heard

    def sentence(self, baseline: Baseline) -> str:
        text = f"Scored {words.count(self.rows, 'row')}; {self.alarms:,} out of control."
        text += "".join(f" Not scored ({why}): {n:,}." for why, n in sorted(self.unscored.items()))
        known = self.heard | set(baseline.spec.out_of_service)
        if silent := [name for name in baseline.stations if name not in known]:
            text += f" No readings from {words.names(silent)}."
        return text


@dataclass(frozen=True)
class Job:
    files: Files
    name: str | None  # for the column `file`, if there are several jobs
    events: bool
    reading: dict[str, Any]

    def run(self, baseline: Baseline, out: BinaryIO) -> tuple[Totals, pl.DataFrame | None]:
        """Append the scores to `out`, with a header if it is empty; also give the events."""
        write = partial(self._write, out=out, start=out.tell())
        try:
            return baseline.stream(self.files, write, events=self.events, **self.reading)
        except ScoreError as error:
            raise ScoreError(
                f"In {words.quoted(self.name)}: {error}" if self.name else str(error)
            ) from None

    def write_expected(self, baseline: Baseline, out: BinaryIO, *, header: bool) -> None:
        """Append what each station should have read. This holds the whole table in memory."""
        frame = expected_table(baseline, baseline.read(self.files, **self.reading))
        if self.name and "file" not in frame.columns:
            frame = frame.with_columns(file=pl.lit(self.name))
        export.write_csv(frame, out, header=header)

    def _write(
        self, steps: Iterator[Step], out: BinaryIO, start: int
    ) -> tuple[Totals, pl.DataFrame | None]:
        """Called a second time if the file turns out to need sorting."""

        def named(frame: pl.DataFrame) -> pl.DataFrame:
            return frame.with_columns(file=pl.lit(self.name)) if self.name else frame

        out.seek(start)
        out.truncate()
        totals, found = Totals(), []
        with ThreadPoolExecutor(1) as writer:  # one batch is written while the next is scored
            written: Future[Any] = writer.submit(bool)
            for step in steps:
                written.result()
                written = writer.submit(
                    export.write_csv, named(step.scores), out, header=not out.tell()
                )
                totals.add(Totals.of(step))
                found += [step.events] if self.events else []
            written.result()
        if not self.events:
            return totals, None
        return totals, named(in_order(pl.concat([f for f in found if f.height] or found[:1])))


def on_cluster(
    address: str, baseline: Baseline, jobs: Sequence[Job], folder: Path, out: BinaryIO
) -> Iterator[tuple[Totals, pl.DataFrame | None]]:
    """Run the jobs on a Dask cluster. Results wait in `folder`, so another try does the rest."""
    try:
        import distributed
    except ImportError:
        raise StationwatchError("--cluster needs Dask: pip install distributed") from None

    logging.getLogger("distributed.client").setLevel(logging.ERROR)  # it warns of mere retries
    content = baseline.to_json()
    digest = hashlib.sha256(content).hexdigest()
    parts = [folder.absolute() / _key(digest, job) for job in jobs]
    waiting = {
        part: job
        for part, job in zip(parts, jobs, strict=True)
        if not part.with_suffix(".json").exists()
    }
    try:
        folder.mkdir(exist_ok=True)
        client = distributed.Client(address, timeout=15) if waiting else None
    except (OSError, ValueError) as error:
        cause = (
            f"use the scheduler at {words.quoted(address)}"
            if folder.is_dir()
            else f"make '{folder}'"
        )
        raise FileError(f"Cannot {cause}; check that it is there.") from error
    if client:
        with client:
            shared = client.submit(bytes, content)  # a task, so that it outlives any worker
            futures = [
                client.submit(_part, shared, job, Path.cwd(), part, pure=False)
                for part, job in waiting.items()
            ]
            for future in distributed.as_completed(futures):
                try:
                    future.result()
                except (
                    distributed.KilledWorker,
                    distributed.CancelledError,
                    OSError,
                    ImportError,
                ) as error:
                    raise StationwatchError(
                        f"The cluster could not finish ({type(error).__name__}); run this again "
                        "to do the rest."
                    ) from error
    for part, job in zip(parts, jobs, strict=True):
        if not part.with_suffix(".json").exists():
            raise FileError(f"The workers' results are not in '{folder}'; they have to share it.")
        with part.with_suffix(".csv").open("rb") as scores:
            if out.tell():
                scores.readline()
            shutil.copyfileobj(scores, out)
        events = pl.read_ipc(part.with_suffix(".arrow").read_bytes()) if job.events else None
        yield msgspec.json.decode(part.with_suffix(".json").read_bytes(), type=Totals), events


def _part(baseline: bytes, job: Job, here: Path, part: Path) -> None:
    """On a worker. The totals is written last, and marks the part as finished."""
    if part.with_suffix(".json").exists():
        return
    files = [here / path for path in _listed(job.files)]
    with whole_file(part.with_suffix(".csv")) as out:
        totals, events = Job(files, job.name, job.events, job.reading).run(load(baseline), out)
    if events is not None:
        with whole_file(part.with_suffix(".arrow")) as out:
            events.write_ipc(out)
    with whole_file(part.with_suffix(".json")) as out:
        out.write(msgspec.json.encode(totals))


def _key(baseline: str, job: Job) -> str:
    """Changes with anything that changes the result."""
    paths = [
        file
        for path in _listed(job.files)
        for file in (files_under(path) if path.is_dir() else [path])
    ]
    stamps = [
        (path.resolve(), path.stat().st_size, path.stat().st_mtime_ns)
        for path in paths
        if path.exists()
    ]
    return hashlib.sha256(repr((baseline, job, stamps)).encode()).hexdigest()[:24]


def _listed(files: Files) -> list[Path]:
    return files if isinstance(files, list) else [files]
