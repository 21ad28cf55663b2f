"""What a study rests on, written out as Python or as commands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from engine.baseline.baseline import Baseline
from engine.cli.recipe.options import (
    Option,
    choices_in,
    fit_options,
    only_in_python,
    reading_options,
)
from engine.cli.recipe.syntax import Shell, call, command, literal
from engine.control.spec import Spec

_PHASE_ONE = (
    "# The study gives the rows of the reference their Phase I limits, and this command judges\n"
    "# them as new rows, so limits and events differ. The Python gives those of the study."
)
_MAYBE_PHASE_ONE = f"# Only if the reference is over two thirds of the rows:\n{_PHASE_ONE}"
_UNTAUGHT = (
    "# The study goes on from all that the baseline learnt in the first file, and this command\n"
    "# starts from the reference alone, so the scores differ. The Python gives those of the study."
)
_STILL_OUT = (
    "# The study puts stations back in service that the baseline file has out, and this command\n"
    "# cannot, so the scores differ. The Python gives those of the study."
)


@dataclass(frozen=True)
class Reading:
    """Files that are read as one table."""

    files: Sequence[str]  # names or paths, as they should appear
    options: Mapping[str, Any]  # keywords of engine.read that the user chose
    without: Sequence[str] = ()  # stations that this table alone lacks, and is scored without
    modes: str | None = None  # a Parquet file with a further label column, found on a page


@dataclass(frozen=True)
class Recipe:
    """A study's files and choices.

    first: the table that the baseline is fitted to, or that a loaded one judges first.
    spec: what the user chose. Its `out_of_service` is applied after the fit, in place of the
        stations that a loaded baseline has out.
    fitted: what `engine.study` fitted with the other choices, or the baseline that was loaded.
    loaded: the name of a baseline file that is used in place of a fit.
    scored: further tables, each judged by the baseline as it stands at the end of the first.
    phase_one: `is_phase_one` of the first table's study. Unless it is False, the commands for a
        fitted baseline carry a warning.
    """

    first: Reading
    spec: Spec
    fitted: Baseline
    loaded: str | None = None
    scored: Sequence[Reading] = ()
    phase_one: bool | None = None

    def python(self) -> str:
        """A script that leaves the first table's `study`, then `study_2` and so on."""
        imports = ["import engine"]
        if any(one.modes for one in self._readings):
            imports.insert(0, "import polars as pl")
        if any(_looks_pasted(name) for one in self._readings for name in one.files):
            imports.insert(0, "from pathlib import Path")
        # Later files go on from the first study as it was before stations were taken out.
        is_changed = set(self.spec.out_of_service) != set(self.fitted.spec.out_of_service)
        origin = "full" if is_changed else "study"
        first = self._first_study(origin)
        if is_changed:
            baseline = f"{origin}.baseline.without({literal(self._idle(self.first))})"
            first.append(call("study = engine.Study", [baseline, "table", f"{origin}.reference"]))
        blocks = [*imports, "\n".join([*first, _printed("study")])]
        for number, reading in enumerate(self.scored, 2):
            table, study, baseline = (
                f"table_{number}",
                f"study_{number}",
                f"{origin}.latest_baseline",
            )
            if is_changed or reading.without or self.first.without:
                baseline += f".without({literal(self._idle(reading))})"
            lines = [
                _read(table, reading, like=f"{origin}.baseline.layout"),
                call(f"{study} = engine.Study", [baseline, table]),
                _printed(study),
            ]
            blocks.append("\n".join(lines))
        return "\n\n".join(blocks) + "\n"

    def commands(self, shell: Shell = "posix") -> str:
        """Commands that fit the baseline, and write each table's scores and events.

        A comment comes before any whose results differ from the study's. Raises a
        StationwatchError if the study has a choice that no option can give.
        """
        baseline, lines = self.loaded or self._unused("baseline.json"), []
        if self.first.modes and "mode" in self.fitted.spec.columns:
            raise only_in_python("modes that were found on a page")
        if not self.loaded:
            groups = [["stationwatch", "fit"], *self._source(self.first), ["--whole"]]
            groups += [*fit_options(self.fitted.spec, self._columns), ["-o", baseline]]
            lines.append(command(groups, shell))
        for number, reading in enumerate(self._readings, 1):
            lines += self._differences(reading, is_first=number == 1)
            lines.append(command(self._score(baseline, reading, number), shell))
        return "\n".join(lines) + "\n"

    @property
    def _readings(self) -> list[Reading]:
        return [self.first, *self.scored]

    @property
    def _columns(self) -> list[str]:
        return [*self.fitted.layout.columns, *self.fitted.stations]

    def _idle(self, reading: Reading) -> list[str]:
        """Every station that this table is scored without."""
        return list(dict.fromkeys([*self.spec.out_of_service, *reading.without]))

    def _first_study(self, name: str) -> list[str]:
        """Python that leaves `table`, and under `name` its study by the baseline as it came."""
        if not self.loaded:
            choices = choices_in(self.spec.changed(out_of_service=None))
            arguments = ["table", *_keywords(choices)]
            return [_read("table", self.first), call(f"{name} = engine.study", arguments)]
        baseline = "baseline"
        if self.first.without:
            lacking = [*self.fitted.spec.out_of_service, *self.first.without]
            baseline += f".without({literal(lacking)})"
        return [
            call("baseline = engine.load", [literal(self.loaded)]),
            _read("table", self.first, like="baseline.layout"),
            call(f"{name} = engine.Study", [baseline, "table"]),
        ]

    def _source(self, reading: Reading) -> list[Option]:
        files = [[_as_argument(name)] for name in reading.files]
        return files + reading_options(reading.options, self._columns)

    def _score(self, baseline: str, reading: Reading, number: int) -> list[Option]:
        """The words of the command for the table with that number, counted from 1."""
        groups = [["stationwatch", "score", _as_argument(baseline)], *self._source(reading)]
        if len(reading.files) > 1:
            groups.append(["--one-table"])
        already = self.fitted.spec.out_of_service
        groups += [["--without", name] for name in self._idle(reading) if name not in already]
        suffix = f"-{number}.csv" if number > 1 else ".csv"
        scores, events = self._unused(f"scores{suffix}"), self._unused(f"events{suffix}")
        return [*groups, ["-o", scores, "--events", events]]

    def _differences(self, reading: Reading, *, is_first: bool) -> list[str]:
        """Comments on how `stationwatch score` differs from the study, for this table."""
        comments = []
        if is_first and not self.loaded and self.phase_one is not False:
            comments.append(_PHASE_ONE if self.phase_one else _MAYBE_PHASE_ONE)
        if not is_first and self.fitted.follows:
            comments.append(_UNTAUGHT)
        if set(self.fitted.spec.out_of_service) - set(self._idle(reading)):
            comments.append(_STILL_OUT)
        return comments

    def _unused(self, name: str) -> str:
        """That name for an output, or one like it that no input has, even to Windows."""
        inputs = [self.loaded or "", *(file for one in self._readings for file in one.files)]
        taken = {PureWindowsPath(file).name.casefold() for file in inputs}
        while name in taken:
            name = f"new-{name}"
        return name


def _read(variable: str, reading: Reading, like: str | None = None) -> str:
    files = [f"Path({name!r})" if _looks_pasted(name) else repr(name) for name in reading.files]
    arguments = [files[0] if len(files) == 1 else f"[{', '.join(files)}]"]
    if like:
        arguments.append(f"like={like}")
    lines = [call(f"{variable} = engine.read", [*arguments, *_keywords(reading.options)])]
    if reading.modes:
        modes = f"pl.read_parquet({reading.modes!r}).to_series()"
        lines.append(f"{variable} = {variable}.with_label({modes})")
    return "\n".join(lines)


def _keywords(chosen: Mapping[str, Any]) -> list[str]:
    return [f"{name}={literal(value)}" for name, value in chosen.items() if value is not None]


def _printed(study: str) -> str:
    return f"print({study}.verdict.headline)\nprint({study}.events)"


def _looks_pasted(name: str) -> bool:
    """Whether `engine.read` would take this name for the data itself."""
    return "\n" in name


def _as_argument(file: str) -> str:
    """A file's name in a form that is not taken for an option."""
    return f"./{file}" if file.startswith("-") else file
