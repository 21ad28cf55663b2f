"""`stationwatch train` and `stationwatch classify`."""

import sys
from pathlib import Path
from typing import Any

import click
lazy import polars as pl

import engine
from engine import words
from engine.cli.output import PATH, check_output, output_option, write_table
from engine.cli.reading import with_reading_options
from engine.errors import FitError


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@output_option("The classifier file")
@click.option("--by", help="A column of labels; the files are then one table.")
@click.option("--normal", type=PATH, help="A file of normal operation.")
@click.option("--method", default="auto", help="auto, lda, qda, smoothed, logistic, tree or knn.")
@with_reading_options
def train(
    files: tuple[Path, ...],
    output: Path,
    by: str | None,
    normal: Path | None,
    method: str,
    reading: dict[str, Any],
) -> None:
    """Learn to tell known faults apart, and save the classifier.

    Each of the FILES is a class, named after it.
    """
    check_output(output, [*files, normal])
    if not by and len({file.stem for file in files}) < len(files):
        raise FitError(
            "Two files have the same name; put a class's files in a folder, and give that."
        )
    data = (
        engine.read(files, **reading) if by else {f.stem: engine.read(f, **reading) for f in files}
    )
    usual = engine.read(normal, **reading) if normal else None
    classifier = engine.fit_classifier(data, by, normal=usual, method=method)
    classifier.save(output)
    print(f"Saved a classifier of {words.names(classifier.classes)} to {output}.")
    for line in classifier.notes:
        print("-", line)


@click.command()
@click.argument("classifier", type=PATH)
@click.argument("files", type=PATH, nargs=-1, required=True)
@output_option("The labels", required=False)
@click.option(
    "--ordered/--no-ordered", default=None, help="Whether rows follow each other in time."
)
@with_reading_options
def classify(
    classifier: Path,
    files: tuple[Path, ...],
    output: Path | None,
    ordered: bool | None,
    reading: dict[str, Any],
) -> None:
    """Give every row of the FILES the known fault that it resembles, or 'unknown'."""
    check_output(output, [classifier, *files])
    fitted, parts = engine.load_classifier(classifier), []
    for file in files:
        labels = fitted.predict(fitted.read(file, **reading), ordered=ordered)
        parts.append(labels.with_columns(file=pl.lit(str(file))) if len(files) > 1 else labels)
    if len({part["time"].dtype for part in parts}) > 1:  # some with a zone, and some without
        parts = [part.with_columns(pl.col("time").cast(pl.String)) for part in parts]
    write_table(found := pl.concat(parts), output)
    counts = found["label"].drop_nulls().value_counts(sort=True).rows()
    told = words.listing(f"{n:,} {words.quoted(label)}" for label, n in counts)
    print(
        f"Classified {words.count(found['label'].count(), 'row')}: {told}.",
        file=sys.stdout if output else sys.stderr,
    )
