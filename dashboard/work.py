"""One visitor's work. Nothing is read or fitted again unless what it rests on has changed."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import streamlit as st

import engine
from dashboard import ui
from engine import Baseline, Spec, Study, Table, words
from engine.reading import Upload

if TYPE_CHECKING:
    from engine import Classifier

T = TypeVar("T")
# Choices that a baseline that follows cannot have.
_FIXED_ONLY = ("method", "checks", "subgroup", "covariance", "mean", "weights", "components")


@dataclass(eq=False)
class Files:
    files: list[Upload | Path]
    options: dict[str, Any] = field(default_factory=dict)  # of engine.read

    @property
    def name(self) -> str:
        return words.listing((file.name for file in self.files), 2)


@dataclass(frozen=True)
class Focus:
    """What the diagnosis is of: a position in the list of events, or a row."""

    event: int | None = None
    row: int | None = None


@dataclass(eq=False)
class Work:
    source: Files | None = None
    second: Files | None = None  # scored against the baseline of the first
    loaded: Baseline | None = None  # in place of a fitted one
    spec: Spec = field(default_factory=Spec)  # what the visitor has chosen of the fit
    history: list[Spec] = field(default_factory=list)
    out_of_service: tuple[str, ...] = ()
    labelled: tuple[Table, Table] | None = None  # a table, and the same with modes that were found
    stretches: dict[str, dict[str, list[tuple[int, int]]]] = field(default_factory=dict)  # by use
    files: dict[str, list[Upload]] = field(default_factory=dict)  # by use
    classifier: "Classifier | None" = None
    focus: Focus | None = None
    window: tuple[int, int] | None = None
    version: int = 0  # part of the keys of widgets that should start afresh after a change
    _known: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def remember(
        self, name: str, inputs: object, compute: Callable[[], T], doing: str | None = "Working"
    ) -> T:
        """The last result under `name` if its `inputs` are the same; an error is remembered too."""
        if name not in self._known or not _same(self._known[name][0], inputs):
            self._known.pop(name, None)
            with ui.busy(doing) if doing else nullcontext():
                try:
                    self._known[name] = inputs, compute()
                except engine.StationwatchError as error:
                    self._known[name] = inputs, error
        if isinstance(result := self._known[name][1], engine.StationwatchError):
            raise result.with_traceback(None)
        return cast(T, result)

    def open(self, source: Files) -> None:
        self.source, self.second, self.out_of_service = source, None, ()
        self.spec, self.history, self.labelled, self.stretches = Spec(), [], None, {}
        self._known.clear()
        self.look_afresh()

    def change(self, **choices: Any) -> None:
        """Change how the baseline is fitted; None returns a choice to its default."""
        try:
            self.fit_as(_reconciled(self.spec.changed(**choices), freed=choices.get("follow")))
        except engine.StationwatchError as error:  # in a widget's callback, no page can catch it
            ui.problem(error)
            self.look_afresh()

    def fit_as(self, spec: Spec) -> None:
        if spec != self.spec:
            self.history.append(self.spec)
            self.spec, self.out_of_service = spec, ()
        self.look_afresh()

    def undo(self) -> None:
        self.spec = self.history.pop() if self.history else Spec()
        self.look_afresh()

    def look_afresh(self) -> None:
        self.focus, self.window, self.version = None, None, self.version + 1

    def table(self) -> Table:
        assert self.source
        table = self._read("table", self.source, self.loaded)
        return self.labelled[1] if self.labelled and self.labelled[0] is table else table

    def add_labels(self, table: Table) -> None:
        """Use `table`, which has the same readings, in place of the one that was read."""
        self.labelled = None
        self.labelled = self.table(), table

    def own_study(self) -> Study:
        """The first file, against the baseline that was loaded or fitted to it."""
        table, loaded = self.table(), self.loaded
        if loaded:
            return self.remember("own", (table, loaded), lambda: Study(loaded, table))
        inputs = (table, self.spec)
        return self.remember(
            "own", inputs, lambda: engine.study(table, spec=self.spec), "Fitting the baseline"
        )

    def study(self) -> Study:
        """What the control chart shows."""
        study = self.own_study()
        table = self._read("second", self.second, study.baseline) if self.second else None

        def scored() -> Study:
            found = Study(study.latest_baseline, table) if table else study
            if self.out_of_service:
                found = replace(found, baseline=found.baseline.without(self.out_of_service))
            _ = found.events, found.verdict
            return found

        return self.remember("study", (study, table, self.out_of_service), scored, "Scoring")

    def _read(self, name: str, source: Files, like: Baseline | None) -> Table:
        layout = like.layout if like else None
        inputs = (source, dict(source.options), layout)
        return self.remember(
            name,
            inputs,
            lambda: engine.read(source.files, like=layout, **source.options),
            "Reading",
        )


def _reconciled(spec: Spec, *, freed: bool | None) -> Spec:
    """Only the plain automatic method can follow; where choices clash, the later one wins."""
    following = spec.changed(**dict.fromkeys(_FIXED_ONLY))
    if not spec.follow or following == spec:
        return spec
    return following if freed else spec.changed(follow=None)


def _same(a: object, b: object) -> bool:
    """Frames, like tables and baselines, are the same only if they are one object."""
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return a is b or (not hasattr(a, "shape") and not hasattr(b, "shape") and a == b)


def current() -> Work:
    return cast(Work, st.session_state.setdefault("work", Work()))
