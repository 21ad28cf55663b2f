"""From files to a study. What cannot be read is refused before anything is changed."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

import engine
from dashboard import address, places, ui
from dashboard.tab import studies, tell_what_was_dropped
from dashboard.work import Work
from engine import AmbiguousError, Baseline, Spec
from engine.reading import Upload
from engine.workspace import Contents, Readings, Saved, StudyFile, import_study, is_study, read_anew

Given = Sequence[Upload | Path]
_PAGES = {"classes": "classify", "groups": "compare", "records": "patterns"}  # by use of files


def start(work: Work, given: Given, *, as_it_is: bool = False) -> Work:
    """Open files as a new study, or open an exported one; a baseline among them is loaded.

    A baseline that comes alone goes to the open study. With `as_it_is`, a file that cannot be read
    is opened too, so that the reading options can be set.
    """
    uploads = [file for file in given if isinstance(file, Upload)]
    if exported := [file for file in uploads if is_study(file.data)]:
        if len(given) > 1:
            raise engine.ReadError("An exported study is opened alone; drop it by itself.")
        with ui.busy("Opening the study"):
            return switch_to(import_study(studies(), exported[0].data))
    baselines = [file for file in uploads if _is_baseline(file)]
    files = [file for file in given if file not in baselines]
    if not files:
        work = Work() if work.locked else work
        load(work, baselines[-1])
        return address.switch_to(work)
    contents = _handed_on(work)
    if baselines:
        contents = _with_baseline(contents, baselines[-1])
    begun = work.stored and not work.contents.readings and not work.locked
    return begin(files, contents, work.address if begun else None, as_it_is=as_it_is)


def begin(
    files: Given, contents: Contents, into: str | None = None, *, as_it_is: bool = False
) -> Work:
    """Open a study of those files and `contents`: a new one, or the one with the id `into`."""
    trial = Work()
    with ui.busy("Reading"):
        trial.contents = contents.adding(_readings_of(files))
    studies().check_room(trial.contents)
    with suppress(engine.ReadError if as_it_is else AmbiguousError):  # the page will ask
        trial.table()
    with ui.busy("Storing"):
        if into:
            return switch_to(studies().change(into, lambda _: trial.contents), trial)
        return switch_to(studies().add(trial.contents), trial)


def switch_to(saved: Saved, earlier: Work | None = None) -> Work:
    """Make a study that was just stored the open one. It takes over the results of `earlier`."""
    tell_what_was_dropped(saved)
    return address.switch_to(Work(saved.study.id, earlier))


def with_baseline(baseline: Baseline, name: str) -> Contents:
    """What a study begins with, to be scored against that baseline."""
    return _with_baseline(Contents(), Upload(name, baseline.to_json()))


def load(work: Work, file: Upload) -> None:
    """Use a saved baseline in place of a fitted one."""
    work.edit(lambda latest: _with_baseline(latest, file))
    work.hands_on_baseline = True
    work.look_afresh()


def unload(work: Work, spec: Spec | None = None) -> None:
    """Fit a baseline again: as `spec` says, or as before with every station in service."""

    def fitted(latest: Contents) -> Contents:
        wanted = (spec or latest.spec).changed(out_of_service=None)
        readings = tuple(replace(one, lacks=()) for one in latest.readings)
        return replace(latest.fitted_as(wanted), baseline=None, readings=readings)

    with ui.errors_shown():
        work.edit(fitted)
    work.look_afresh()


def score(work: Work, given: Given) -> None:
    """Add files to be judged by the study's baseline, and bring them into view."""
    readings = _readings_of(given)
    with suppress(AmbiguousError):  # the page will ask
        work.as_read(work.contents.adding(readings).readings[-1])
    work.edit(lambda latest: latest.adding(readings))
    work.show(work.contents.readings[-1].number)
    work.focus = work.window = None


def read_again(work: Work, readings: Readings) -> None:
    """With the options or the files of these `readings`, keeping every choice that still applies.

    If the file could be read and now cannot, the error is raised and nothing changes.
    """
    [earlier] = [one for one in work.contents.readings if one.number == readings.number]
    before = None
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

    work.edit(carried)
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
    work.edit(lambda latest: replace(latest, others=latest.others | {use: tuple(files)}))


def keep_classifier(work: Work, file: StudyFile | None) -> None:
    """For the diagnoses and for new readings."""
    if file != work.contents.classifier:
        work.edit(lambda latest: replace(latest, classifier=file))


def keep_modes(work: Work, readings: Readings, modes: pl.Series) -> None:
    """As a label column of that file."""
    modes.to_frame().write_parquet(content := io.BytesIO())
    file = StudyFile.of(Upload(f"modes-{readings.number + 1}.parquet", content.getvalue()))
    work.edit(lambda latest: latest.with_readings(readings.number, modes=file))


def page_of(work: Work) -> Path:
    """Where that study is best seen."""
    if work.contents.readings:
        return places.page("chart")
    uses = (use for use, files in work.contents.others.items() if files)
    return places.page(_PAGES.get(next(uses, ""), "overview"))


def _handed_on(work: Work) -> Contents:
    """What the next file takes over: all of a study without readings, or else its models."""
    if work.locked:
        return Contents()
    contents = work.contents
    if contents.readings:
        idle = Spec(out_of_service=work.spec.out_of_service if contents.baseline else ())
        contents = Contents(spec=idle, baseline=contents.baseline, classifier=contents.classifier)
    return contents if work.hands_on_baseline else replace(contents, baseline=None, spec=Spec())


def _with_baseline(contents: Contents, file: Upload) -> Contents:
    idle = engine.load(file.data).spec.out_of_service
    spec = contents.spec.changed(out_of_service=idle)
    return replace(contents, baseline=StudyFile.of(file), spec=spec)


def _is_baseline(file: Upload) -> bool:
    start = file.data[:40] if isinstance(file.data, bytes) else b""
    return start.lstrip().startswith(b'{"format":"stationwatch')


def _readings_of(files: Given) -> Readings:
    return Readings(tuple(map(StudyFile.of, files)))
