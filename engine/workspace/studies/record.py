"""The stored form of a study's contents, in the workspace and in an exported study."""

from typing import Annotated

import msgspec
from msgspec.structs import asdict

from engine.baseline.file import SpecRecord
from engine.control.spec import Spec
from engine.reading.layout_record import OptionsRecord
from engine.stored.formats import Format
from engine.stored.records import Count, Record, Row, converted, recorded, require
from engine.workspace.studies.contents import Contents, Readings, StudyFile

Digest = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class FileRecord(Record, frozen=True):
    name: str
    size: Count
    digest: Digest | None
    path: str | None
    modified: int | None

    def __post_init__(self) -> None:
        require(self.digest or self.path, "a file is nowhere")


class ReadingsRecord(Record, frozen=True):
    files: Annotated[tuple[FileRecord, ...], msgspec.Meta(min_length=1)]
    options: OptionsRecord
    number: Count
    lacks: tuple[str, ...]
    modes: FileRecord | None
    marks: dict[str, dict[str, tuple[tuple[Row, Row], ...]]]


class ContentsRecord(Record, frozen=True):
    readings: tuple[ReadingsRecord, ...]
    spec: SpecRecord
    history: tuple[SpecRecord, ...]
    baseline: FileRecord | None
    classifier: FileRecord | None
    classifier_is_loaded: bool
    others: dict[str, tuple[FileRecord, ...]]

    def __post_init__(self) -> None:
        numbers = [one.number for one in self.readings]
        require(numbers == sorted({0, *numbers})[: len(numbers)], "its files are out of order")


_FORMAT = Format("study", ContentsRecord)


def encoded(contents: Contents) -> bytes:
    return _FORMAT.encode(recorded(contents, ContentsRecord))


def decoded(content: bytes) -> Contents:
    return _FORMAT.load(content, contents_of)


def contents_of(record: ContentsRecord) -> Contents:
    spec, *history = (Spec(**asdict(one)) for one in (record.spec, *record.history))
    return Contents(
        converted(record.readings, tuple[Readings, ...]),
        spec,
        tuple(history),
        converted(record.baseline, StudyFile) if record.baseline else None,
        converted(record.classifier, StudyFile) if record.classifier else None,
        record.classifier_is_loaded,
        converted(record.others, dict[str, tuple[StudyFile, ...]]),
    )
