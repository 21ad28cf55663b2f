"""Changing the open study's files. What cannot be read is refused before anything is changed."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

import engine
from dashboard import ui
from dashboard.studies.opening import Given, readings_of, with_baseline
from dashboard.work import Work
from engine import AmbiguousError, Spec
from engine.reading import Upload
from engine.workspace import Contents, Readings, StudyFile, read_anew


def load(work: Work, file: Upload) -> None:
    """Use a saved baseline in place of a fitted one."""
    work.edit(lambda latest: with_baseline(latest, file))
    work.hands_on_baseline = True
    work.look_afresh()


def unload(work: Work, spec: Spec | None = None) -> None:
    """Fit a baseline again: as `spec` says, or as before. Stations stay out of service."""

    def fitted(latest: Contents) -> Contents:
        wanted = (spec or latest.spec).changed(out_of_service=latest.spec.out_of_service)
        readings = tuple(replace(one, lacks=()) for one in latest.readings)
        return replace(latest.fitted_as(wanted), baseline=None, readings=readings)

    work.refit(fitted)


def score(work: Work, given: Given) -> None:
    """Add files to be judged by the study's baseline, and bring them into view."""
    readings = readings_of(given)
    with suppress(AmbiguousError):  # the page will ask
        work.as_read(work.contents.adding(readings).readings[-1])
    work.edit(lambda latest: latest.adding(readings))
    work.show(work.contents.readings[-1].number)
    work.focus = work.window = None


def read_again(work: Work, readings: Readings) -> None:
    """With the options or the files of these `readings`, keeping every choice that still applies.

    If the file could be read and now cannot, the error is raised and nothing changes.
    """
    earlier, before = work.contents.numbered(readings.number), None
    with suppress(engine.ReadError):
        before = work.as_read(earlier)
    trial = Work(earlier=work)
    trial.contents = work.contents
    try:
        after = trial.as_read(readings)
    except engine.ReadError:
        if before is not None:
            raise
        work.amend(earlier, files=readings.files, options=readings.options)
        return
    told: list[str] = []

    def carried(latest: Contents) -> Contents:
        contents, told[:] = read_anew(latest, readings, before, after)
        return contents

    work.edit(carried, lambda contents: contents.numbered(readings.number))
    work.memo = trial.memo
    work.look_afresh()
    ui.confirm(" ".join([f"{readings.name} was read again.", *told]), "study")


@ui.errors_shown()
def remove(work: Work, number: int) -> None:
    """Take a file that was scored out of the study."""
    work.edit(lambda latest: latest.removing(number))
    work.show(0)


def keep_others(work: Work, use: str, files: Sequence[StudyFile]) -> None:
    """Keep just these files for that use on an analysis page."""
    work.renew()
    work.edit(
        lambda latest: replace(latest, others=latest.others | {use: tuple(files)}),
        lambda contents: contents.others.get(use),
    )


def keep_classifier(work: Work, file: StudyFile | None, *, loaded: bool = False) -> None:
    """For the diagnoses and for new readings."""
    if (file, loaded) != (work.contents.classifier, work.contents.classifier_is_loaded):
        work.edit(lambda latest: replace(latest, classifier=file, classifier_is_loaded=loaded))


def keep_modes(work: Work, readings: Readings, modes: pl.Series) -> None:
    """As a label column of that file."""
    modes.to_frame().write_parquet(content := io.BytesIO())
    file = StudyFile.of(Upload(f"modes-{readings.number + 1}.parquet", content.getvalue()))
    work.edit(lambda latest: latest.with_readings(readings.number, modes=file))
