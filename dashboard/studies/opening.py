"""From files to a study. What cannot be read is refused before anything is changed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import engine
from dashboard import address, places, ui
from dashboard.tab import studies, tell_what_was_dropped
from dashboard.work import Work
from engine import AmbiguousError, Spec, words
from engine.reading import Upload
from engine.workspace import Contents, Readings, Saved, StudyFile, import_study, is_study

Given = Sequence[Upload | Path]
_PAGES = {"classes": "classify", "groups": "compare", "records": "patterns"}  # by use of files


def start(work: Work, given: Given, *, as_it_is: bool = False) -> Work:
    """Open files as a new study, or open an exported one; a baseline among them is loaded.

    With `as_it_is`, a file that cannot be read is opened too, so that its options can be set.
    """
    uploads = [file for file in given if isinstance(file, Upload)]
    if exported := [file for file in uploads if is_study(file.data)]:
        if len(given) > 1:
            raise engine.ReadError("An exported study is opened alone; drop it by itself.")
        with ui.busy("Opening the study"):
            return switch_to(import_study(studies(), exported[0].data))
    baselines = [file for file in uploads if _is_baseline(file)]
    files = [file for file in given if file not in baselines]
    contents = _handed_on(work, with_its_baseline=work.hands_on_baseline and not baselines)
    if baselines:
        contents = with_baseline(contents, baselines[-1])
    return begin(
        files, contents, work.address if _awaits_readings(work) else None, as_it_is=as_it_is
    )


def begin(
    files: Given, contents: Contents, into: str | None = None, *, as_it_is: bool = False
) -> Work:
    """Open a study of those files and `contents`: a new one, or the one with the id `into`."""
    trial = Work()
    with ui.busy("Reading"):
        trial.contents = contents.adding(readings_of(files)) if files else contents
    studies().check_room(trial.contents)
    if files:
        with suppress(engine.ReadError if as_it_is else AmbiguousError):  # the page will ask
            if not _can_classify(trial) and not into:
                trial.contents = replace(
                    trial.contents, classifier=None, classifier_is_loaded=False
                )
    with ui.busy("Storing"):
        if into:
            return switch_to(studies().change(into, lambda _: trial.contents), trial)
        return switch_to(studies().add(trial.contents), trial)


def switch_to(saved: Saved, earlier: Work | None = None) -> Work:
    """Make a study that was just stored the open one. It takes over the results of `earlier`."""
    tell_what_was_dropped(saved)
    return address.switch_to(Work(saved.study.id, earlier))


def with_baseline(contents: Contents, file: Upload) -> Contents:
    """With that saved baseline in use. The stations that it has out of service join the study's."""
    idle = [*contents.spec.out_of_service, *engine.load(file.data).spec.out_of_service]
    spec = contents.spec.changed(out_of_service=dict.fromkeys(idle))
    return replace(contents.fitted_as(spec), baseline=StudyFile.of(file))


def page_of(work: Work) -> Path:
    """Where that study is best seen."""
    if work.contents.readings:
        return places.page("chart")
    uses = (use for use, files in work.contents.others.items() if files)
    return places.page(_PAGES.get(next(uses, ""), "overview"))


def _awaits_readings(work: Work) -> bool:
    """Whether the open study has none, and nobody else would see them."""
    stored = work.stored
    return bool(stored and stored.is_own and not (stored.shared_with or work.contents.readings))


def _handed_on(work: Work, *, with_its_baseline: bool) -> Contents:
    """What the next file takes over: all of a study that awaits it, or else the study's models."""
    contents = work.contents
    if work.locked:
        return Contents()
    if not _awaits_readings(work):
        contents = Contents(
            spec=Spec(out_of_service=work.spec.out_of_service if contents.baseline else ()),
            baseline=contents.baseline,
            classifier=contents.classifier,
            classifier_is_loaded=contents.classifier is not None,
        )
    return contents if with_its_baseline else replace(contents, baseline=None, spec=Spec())


def _can_classify(work: Work) -> bool:
    """Whether its table, which has to be readable, has the stations of its classifier."""
    table, needed = work.table(), work.classifier.stations if work.classifier else []
    return len(words.match_names(needed, table.stations)) == len(needed)


def _is_baseline(file: Upload) -> bool:
    start = file.data[:40] if isinstance(file.data, bytes) else b""
    return start.lstrip().startswith(b'{"format":"stationwatch')


def readings_of(files: Given) -> Readings:
    return Readings(tuple(map(StudyFile.of, files)))
