"""The open study's tables, baseline and scores, and the changes to how it is fitted."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, cast
from weakref import WeakValueDictionary

import polars as pl
import streamlit as st

import engine
from dashboard import ui
from dashboard.memo import Memo
from dashboard.tab import Tab, studies
from engine import Baseline, Spec, Study, Table, words
from engine.reading import Upload
from engine.workspace import Contents, Readings, StudyFile
lazy from engine import Classifier

# Choices that a baseline that follows cannot have.
_FIXED_ONLY = ("method", "checks", "subgroup", "covariance", "mean", "weights", "components")
# By study, the results of the tab that showed it last. A reload takes over those that are slow.
_LATEST: WeakValueDictionary[str, Memo] = WeakValueDictionary()
_SLOW = ("loaded", "first", "first modes", "scored", "scored modes", "own", "study")


@dataclass(frozen=True)
class Focus:
    """What the diagnosis is of: a position in the list of events, or a row."""

    event: int | None = None
    row: int | None = None


class Work(Tab):
    """It takes over the slow results of `earlier`, or else of another tab on that study."""

    def __init__(self, address: str = "", earlier: Work | None = None):
        super().__init__(address)
        self.memo = Memo()
        self.hands_on_baseline = True  # a loaded one, to the next file that is opened
        if latest := earlier.memo if earlier else _LATEST.get(address):
            self.memo.take_over(latest, _SLOW)

    def refresh(self) -> None:
        super().refresh()
        if self.stored:
            _LATEST[self.address] = self.memo

    def remember[T](
        self, name: str, inputs: object, compute: Callable[[], T], doing: str | None = "Working"
    ) -> T:
        return self.memo.remember(name, inputs, compute, doing)

    @property
    def spec(self) -> Spec:
        return self.contents.spec

    @property
    def history(self) -> tuple[Spec, ...]:
        return self.contents.history

    @property
    def first(self) -> Readings:
        """The file that the baseline is fitted to."""
        return self.contents.readings[0]

    @property
    def shown(self) -> Readings:
        """The file in view: the first, or one that is scored against its baseline."""
        number = self.chosen("file", int, 0)
        return next((one for one in self.contents.readings if one.number == number), self.first)

    @property
    def loaded(self) -> Baseline | None:
        """The baseline that is used in place of a fitted one."""
        if not (file := self.contents.baseline):
            return None
        return self.remember("loaded", file, lambda: engine.load(content_of(file)), None)

    @property
    def classifier(self) -> Classifier | None:
        if not (file := self.contents.classifier):
            return None
        return self.remember(
            "kept classifier", file, lambda: engine.load_classifier(content_of(file)), None
        )

    @property
    def focus(self) -> Focus | None:
        return self.chosen(f"focus {self.shown.number}", Focus, None)

    @focus.setter
    def focus(self, focus: Focus | None) -> None:
        self.choose(f"focus {self.shown.number}", focus)

    @property
    def window(self) -> tuple[int, int] | None:
        """The first and last row in view."""
        window = self.chosen(f"window {self.shown.number}", tuple[int, int], None)
        return window if window and 1 <= window[0] <= window[1] <= len(self.table()) else None

    @window.setter
    def window(self, window: tuple[int, int] | None) -> None:
        self.choose(f"window {self.shown.number}", window)

    def show(self, number: int) -> None:
        """Bring the file of that number into view."""
        self.choose("file", number)
        self.renew()

    def look_afresh(self) -> None:
        """Forget what was in view, as the events are now others."""
        for one in self.contents.readings:
            for name in (f"focus {one.number}", f"window {one.number}"):
                if self.chosen(name, Any, None):
                    self.choose(name, None)
        self.renew()

    def change(self, **choices: Any) -> None:
        """Change how the baseline is fitted; None returns a choice to its default."""

        def changed(latest: Contents) -> Contents:
            spec = _reconciled(latest.spec.changed(**choices), freed=choices.get("follow"))
            return latest.fitted_as(spec)

        self.refit(changed, lambda contents: [getattr(contents.spec, name) for name in choices])

    def fit_as(self, spec: Spec) -> None:
        self.refit(lambda latest: latest.fitted_as(spec))

    def undo(self) -> None:
        self.refit(Contents.undone)

    def refit(
        self,
        change: Callable[[Contents], Contents],
        rests_on: Callable[[Contents], object] = attrgetter("spec"),
    ) -> None:
        """An `edit` of the baseline. A refusal is shown, as no page can catch one in a callback."""
        with ui.errors_shown():
            self.edit(change, rests_on)
        self.look_afresh()

    def amend(self, readings: Readings, **changes: Any) -> None:
        """Change some of what the study says about that file."""
        number = readings.number
        with ui.errors_shown():
            self.edit(
                lambda latest: latest.with_readings(number, **changes),
                lambda contents: contents.numbered(number),
            )
        self.renew()

    def as_read(self, readings: Readings) -> Table:
        """Without any modes that were found in it."""
        like = self.own_study().baseline if readings.number else self.loaded
        layout, files = like.layout if like else None, readings.files
        return self.remember(
            _slot(readings),
            ([replace(file, content=None) for file in files], readings.options, layout),
            lambda: engine.read(opened(files), like=layout, **readings.keywords),
            "Reading",
        )

    def table(self, readings: Readings | None = None) -> Table:
        """Of the file in view, unless another is given."""
        readings = readings or self.shown
        table, file = self.as_read(readings), readings.modes
        if file is None:
            return table

        def labelled() -> Table:
            modes = pl.read_parquet(content_of(file)).to_series()
            return table.with_label(modes) if len(modes) == len(table) else table

        return self.remember(f"{_slot(readings)} modes", (table, file), labelled, None)

    def own_study(self) -> Study:
        """The first file, against the baseline that was loaded or fitted to it."""
        table, loaded, lacks = self.table(self.first), self.loaded, self.first.lacks
        if loaded:
            return self.remember(
                "own", (table, loaded, lacks), lambda: Study(self.in_service(loaded, lacks), table)
            )
        spec = self.spec.changed(out_of_service=None)  # they are taken out after the fit
        return self.remember(
            "own", (table, spec), lambda: engine.study(table, spec=spec), "Fitting the baseline"
        )

    def study(self) -> Study:
        """What the control chart shows."""
        own, shown, table = self.own_study(), self.shown, self.table()

        def scored() -> Study:
            found = Study(own.latest_baseline, table) if shown.number else own
            if (baseline := self.in_service(found.baseline, shown.lacks)) is not found.baseline:
                found = replace(found, baseline=baseline)
            _ = found.events, found.verdict
            return found

        inputs = own, table, self.spec.out_of_service, shown.lacks
        return self.remember("study", inputs, scored, "Scoring")

    def watched(self, table: Table) -> list[str] | None:
        """Those of the table's stations that were chosen to be watched; None for all."""
        found = words.match_names(self.spec.stations or (), table.stations)
        return list(found.values()) or None

    def in_service(self, baseline: Baseline, lacks: Iterable[str] = ()) -> Baseline:
        """That baseline with just these stations out of service: the study's, and `lacks`."""
        already = baseline.spec.out_of_service
        known = dict.fromkeys([*baseline.stations, *already])
        idle = [name for name in known if name in (*self.spec.out_of_service, *lacks)]
        return baseline if set(idle) == set(already) else baseline.without(idle)


def opened(files: Iterable[StudyFile]) -> list[Upload]:
    return list(map(studies().opened, files))


def content_of(file: StudyFile) -> Any:
    """Its bytes, or where they are."""
    return studies().opened(file).data


def _slot(readings: Readings) -> str:
    """Two tables are in memory at most: the first, and that of the file last scored."""
    return "scored" if readings.number else "first"


def _reconciled(spec: Spec, *, freed: bool | None) -> Spec:
    """Only the plain automatic method can follow; where choices clash, the later one wins."""
    following = spec.changed(**dict.fromkeys(_FIXED_ONLY))
    if not spec.follow or following == spec:
        return spec
    return following if freed else spec.changed(follow=None)


def current() -> Work:
    if "work" not in st.session_state:
        st.session_state["work"] = Work()
    return cast(Work, st.session_state["work"])
