"""What a stored study holds: its files, how they are read, and the choices behind its baseline."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engine import words
from engine.control.spec import Spec
from engine.control.stretches import Stretch
from engine.errors import WorkspaceError
from engine.reading import Options, ReadOptions, Upload
from engine.reading.reader import naming

UNDO_STEPS = 100  # all are written with every change
LARGEST_COPY = 256_000_000  # bytes; to copy a larger file from a folder would keep a page waiting


@dataclass(frozen=True)
class StudyFile:
    """A copy that is known by the SHA-256 `digest` of its content, or else a file left in place."""

    name: str
    size: int
    digest: str | None = None
    path: str | None = None  # where it is or was, if it came from a folder
    modified: int | None = None  # of a file left in place, in nanoseconds since 1970
    content: Any = field(default=None, compare=False, repr=False)  # bytes or a Path, until stored

    @classmethod
    def of(cls, file: Upload | Path) -> StudyFile:
        """A copy of it, unless it is a file of more than `LARGEST_COPY` bytes."""
        if isinstance(file, Upload):
            data = file.data if isinstance(file.data, bytes) else file.data.read_bytes()
            return cls(file.name, len(data), hashlib.sha256(data).hexdigest(), content=data)
        with naming(file):
            if (found := file.stat()).st_size > LARGEST_COPY:
                return cls(file.name, found.st_size, None, str(file), found.st_mtime_ns)
            return replace(cls.of(Upload(file.name, file.read_bytes())), path=str(file))

    @property
    def has_changed(self) -> bool:
        """Whether it was left in place, and has been written to since."""
        if self.digest or not self.path or not Path(self.path).is_file():
            return False
        found = Path(self.path).stat()
        return (found.st_size, found.st_mtime_ns) != (self.size, self.modified)


Marks = dict[str, tuple[Stretch, ...]]  # periods, by the name of their group


@dataclass(frozen=True)
class Readings:
    """Files that are read as one table, with what has been said about its rows."""

    files: tuple[StudyFile, ...]
    options: Options = field(default_factory=Options)
    number: int = 0  # tells it from the study's others; the first has 0
    lacks: tuple[str, ...] = ()  # stations of the baseline that it is scored without
    modes: StudyFile | None = None  # a label for each row, as Parquet
    marks: dict[str, Marks] = field(default_factory=dict)  # by what they are used for

    @property
    def name(self) -> str:
        return words.listing((file.name for file in self.files), 2)

    @property
    def keywords(self) -> dict[str, Any]:
        """The options that were chosen, as `engine.read` takes them."""
        given = {name: getattr(self.options, name) for name in ReadOptions.__annotations__}
        return {
            n: list(v) if isinstance(v, tuple) else v for n, v in given.items() if v is not None
        }


@dataclass(frozen=True)
class Contents:
    """The baseline is fitted to the first of the `readings`; the others are scored against it."""

    readings: tuple[Readings, ...] = ()
    spec: Spec = field(default_factory=Spec)
    history: tuple[Spec, ...] = ()  # the earlier ones, oldest first
    baseline: StudyFile | None = None  # in place of a fitted one
    classifier: StudyFile | None = None
    classifier_is_loaded: bool = False  # it was not trained in this study, so it cannot be again
    others: dict[str, tuple[StudyFile, ...]] = field(default_factory=dict)  # by use, for analyses

    @property
    def name(self) -> str:
        """What the study is called until it is given a name."""
        if self.readings:
            return self.readings[0].name
        return words.listing((file.name for file in self.files()), 2) or "An empty study"

    def files(self) -> Iterator[StudyFile]:
        for readings in self.readings:
            yield from readings.files
            yield from filter(None, [readings.modes])
        for files in self.others.values():
            yield from files
        yield from filter(None, [self.baseline, self.classifier])

    def with_files(self, changed: Callable[[StudyFile], StudyFile]) -> Contents:
        """A copy with each of its `files` changed."""
        return replace(
            self,
            readings=tuple(
                replace(
                    one,
                    files=tuple(map(changed, one.files)),
                    modes=one.modes and changed(one.modes),
                )
                for one in self.readings
            ),
            baseline=self.baseline and changed(self.baseline),
            classifier=self.classifier and changed(self.classifier),
            others={use: tuple(map(changed, files)) for use, files in self.others.items()},
        )

    def numbered(self, number: int) -> Readings:
        for one in self.readings:
            if one.number == number:
                return one
        raise WorkspaceError("That file has been removed from the study.")

    def with_readings(self, number: int, **changes: Any) -> Contents:
        """A copy with some fields of the readings of that number changed."""
        new = replace(self.numbered(number), **changes)
        changed = (new if one.number == number else one for one in self.readings)
        return replace(self, readings=tuple(changed))

    def adding(self, readings: Readings) -> Contents:
        """A copy with these readings last, in place of any of the same files but the first."""
        number = max((one.number + 1 for one in self.readings), default=0)
        kept = (one for one in self.readings if not one.number or one.files != readings.files)
        return replace(self, readings=(*kept, replace(readings, number=number)))

    def removing(self, number: int) -> Contents:
        return replace(self, readings=tuple(r for r in self.readings if r.number != number))

    def fitted_as(self, spec: Spec) -> Contents:
        """A copy with that spec, which can be `undone`."""
        if spec == self.spec:
            return self
        return replace(self, spec=spec, history=(*self.history, self.spec)[-UNDO_STEPS:])

    def undone(self) -> Contents:
        if not self.history:
            return self
        return replace(self, spec=self.history[-1], history=self.history[:-1])
