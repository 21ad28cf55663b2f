"""`stationwatch score`: files against a baseline, in flat memory."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, cast

import click
lazy import polars as pl

import engine
from engine.cli.output import PATH, check_output, named_as_text, output_option, write_table
from engine.cli.reading import with_reading_options
from engine.errors import FileError
lazy from engine.cli.backfill import Files, Job, Totals, on_cluster
lazy from engine.stored.files import whole_file


@click.command()
@click.argument("baseline", type=PATH)
@click.argument("files", type=PATH, nargs=-1, required=True)
@output_option("The scores", required=False)
@click.option(
    "--events", type=PATH, callback=named_as_text, help="Also write the diagnosed events here."
)
@click.option(
    "--expected",
    type=PATH,
    callback=named_as_text,
    help="Also write what each station should have read; each file is then read whole.",
)
@click.option("--one-table", is_flag=True, help="Read the files as one table.")
@click.option("--without", multiple=True, help="A station that is out of service.")
@click.option("--fail-on-alarm", is_flag=True, help="Exit with 1 on an alarm.")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to share the files out.")
@with_reading_options
def score(
    baseline: Path,
    files: tuple[Path, ...],
    output: Path | None,
    events: Path | None,
    expected: Path | None,
    one_table: bool,
    without: tuple[str, ...],
    fail_on_alarm: bool,
    cluster: str | None,
    reading: dict[str, Any],
) -> int:
    """Judge every row of the FILES against a BASELINE.

    Each file is scored alone; a folder is one table.
    """
    outputs = [path for path in (output, events, expected) if path]
    for path in outputs:
        check_output(path, [baseline, *files])
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise FileError("The scores, the events and the expected values need a file each.")
    in_place = output is not None and (output.is_file() or not output.exists())
    if cluster and not in_place:
        raise FileError("--cluster needs -o with a file, in a folder that the workers share.")
    fitted = engine.load(baseline)
    fitted = fitted.without([*without, *fitted.spec.out_of_service]) if without else fitted
    sources: list[Files] = [list(files)] if one_table else list(files)
    jobs = [Job(s, str(s) if len(sources) > 1 else None, bool(events), reading) for s in sources]
    total, found, parts = Totals(), [], Path(f"{output}.parts")
    if cluster and any(
        parts.resolve() in p.resolve().parents for p in (baseline, *files, *outputs)
    ):
        raise FileError(f"'{parts}' is removed at the end, with what is in it; give another -o.")
    with ExitStack() as stack:
        target = stack.enter_context(whole_file(output)) if output else sys.stdout.buffer
        out = target if in_place else cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile()))
        here = (job.run(fitted, out) for job in jobs)
        for totals, listed in on_cluster(cluster, fitted, jobs, parts, out) if cluster else here:
            total.add(totals)
            found += [] if listed is None else [listed]
        if events:
            write_table(pl.concat([f for f in found if f.height] or found[:1]), events)
        if expected:
            with whole_file(expected) as file:
                for job in jobs:
                    job.write_expected(fitted, file, header=job is jobs[0])
        if not in_place:
            out.seek(0)
            shutil.copyfileobj(out, target)
    if cluster:
        shutil.rmtree(parts, ignore_errors=True)
    print(total.sentence(fitted), file=sys.stdout if in_place else sys.stderr)
    return int(fail_on_alarm and total.alarms > 0)
