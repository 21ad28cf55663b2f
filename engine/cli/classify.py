"""`stationwatch train` and `stationwatch classify`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import engine
from engine import words
from engine.cli.output import check_not_an_input
from engine.cli.reading import with_reading_options
from engine.errors import FitError


@with_reading_options
def train(
    files: Annotated[list[Path], typer.Argument(help="A file per class, which it is named after.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The classifier file to write.")],
    by: Annotated[
        str | None, typer.Option(help="A column of labels; the files are then one table.")
    ] = None,
    normal: Annotated[Path | None, typer.Option(help="A file of normal operation.")] = None,
    method: Annotated[
        str, typer.Option(help="auto, lda, qda, smoothed, logistic, tree or knn.")
    ] = "auto",
    *,
    reading: dict[str, Any],
) -> None:
    """Learn to tell known faults apart, and save the classifier."""
    check_not_an_input(output, [*files, *filter(None, [normal])])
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


@with_reading_options
def classify(
    classifier: Annotated[Path, typer.Argument(help="A file from train or the Classify page.")],
    files: Annotated[list[Path], typer.Argument(help="Each is classified alone.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The labels; standard output if unset.")
    ] = None,
    ordered: Annotated[
        bool | None, typer.Option(help="Whether rows follow each other in time.")
    ] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Give every row the known fault that it resembles, or 'unknown'."""
    import polars as pl

    from engine import export, saved

    if output:
        check_not_an_input(output, [classifier, *files])
    fitted, parts = engine.load_classifier(classifier), []
    for file in files:
        labels = fitted.predict(fitted.read(file, **reading), ordered=ordered)
        parts.append(labels.with_columns(file=pl.lit(str(file))) if len(files) > 1 else labels)
    if len({part["time"].dtype for part in parts}) > 1:  # some with a zone, and some without
        parts = [part.with_columns(pl.col("time").cast(pl.String)) for part in parts]
    found = pl.concat(parts)
    if output:
        with saved.whole_file(output) as target:
            export.write_csv(found, target)
    else:
        export.write_csv(found, sys.stdout.buffer)
    counts = found["label"].drop_nulls().value_counts(sort=True).rows()
    told = words.listing(f"{n:,} {words.quoted(label)}" for label, n in counts)
    print(
        f"Classified {words.count(found['label'].count(), 'row')}: {told}.",
        file=sys.stdout if output else sys.stderr,
    )
