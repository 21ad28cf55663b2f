"""A study as one file: a zip of its files as they came, and `study.json`."""

import hashlib
import io
import re
import tempfile
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import IO, Any

from engine.errors import FileError
from engine.reading.reader import naming
from engine.reading.sources.files import bytes_of
from engine.stored.formats import Format
from engine.stored.records import Record, recorded, require
from engine.workspace.studies.contents import Contents, StudyFile
from engine.workspace.studies.record import ContentsRecord, Digest, contents_of
from engine.workspace.studies.studies import Saved, Studies

_INDEX = "study.json"
_LARGEST_INDEX = 64 * 1024**2  # bytes; far above that of a study with a full undo history
_BLOCK = 1024**2
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.+')  # in a file's name, on some system
# What zipfile raises on an archive that is cut short, altered or encrypted.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


class ArchiveRecord(Record, frozen=True):
    name: str
    contents: ContentsRecord
    choices: dict[str, Any]
    members: dict[Digest, str]  # where in the zip each content is


_FORMAT = Format("exported study", ArchiveRecord)


def export_study(studies: Studies, study: str, out: IO[bytes]) -> None:
    """Write it with all its files. It holds no path, and says nothing of who may reach it."""
    (found, contents), members = studies.read(study), dict[str, str]()
    names = member_names(contents)
    # The quickest level, as someone is waiting.
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        @cache
        def packed(file: StudyFile) -> StudyFile:
            with (
                naming(upload := studies.opened(file)),
                bytes_of(upload) as source,
                archive.open(names[file], "w", force_zip64=True) as target,
            ):
                digest, size = _copied(source, target)
            members[digest] = names[file]
            return StudyFile(file.name, size, digest)

        record = recorded(contents.with_files(packed), ContentsRecord)
        index = ArchiveRecord(found.name, record, studies.choices(study), members)
        archive.writestr(_INDEX, _FORMAT.encode(index))


def member_names(contents: Contents) -> dict[StudyFile, str]:
    """Where each file is in an export: under its name, or in a numbered folder if that is taken."""
    names, taken = dict[StudyFile, str](), {_INDEX}
    for number, file in enumerate(dict.fromkeys(contents.files()), 1):
        name = safe_name(file.name)
        names[file] = f"{number}/{name}" if name.casefold() in taken else name
        taken.add(name.casefold())
    return names


def is_study(source: Path | bytes) -> bool:
    """Whether that file is an exported study."""
    with suppress(OSError, *_DAMAGE), _zip(source) as archive:
        return _INDEX in archive.namelist()
    return False


def import_study(studies: Studies, source: Path | bytes) -> Saved:
    """Make a named study of an exported one. It gets no file but those that the export holds."""
    try:
        with (
            _zip(source) as archive,
            tempfile.TemporaryDirectory() as scratch,
        ):
            require(archive.getinfo(_INDEX).file_size <= _LARGEST_INDEX, "its index is too large")
            index, contents = _FORMAT.load(
                archive.read(_INDEX), lambda found: (found, contents_of(found.contents))
            )
            studies.check_room(contents)

            @cache
            def unpacked(digest: str, size: int) -> Path:
                member = archive.getinfo(index.members[digest])
                require(member.file_size == size, "a file has another size")
                with archive.open(member) as packed, Path(scratch, digest).open("wb") as out:
                    require(_copied(packed, out) == (digest, size), "a file was altered")
                return Path(scratch, digest)

            def brought(file: StudyFile) -> StudyFile:
                content = unpacked(str(file.digest), file.size)
                return replace(file, path=None, modified=None, content=content)

            return studies.add(contents.with_files(brought), index.name, index.choices)
    except OSError as error:
        raise FileError(f"Cannot open the exported study: {error.strerror}.") from None
    except _DAMAGE:
        raise FileError(
            "This is no exported study, or one that was damaged or altered; export it again."
        ) from None


def safe_name(name: str) -> str:
    """As the name of a file on any system.

    >>> safe_name("../line 3: oven?")
    '__line 3_ oven_'
    """
    return _UNSAFE.sub("_", name) or "_"


def _zip(source: Path | bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)


def _copied(source: IO[bytes], target: IO[bytes]) -> tuple[str, int]:
    """Gives the digest and the size of what was copied."""
    digest, size = hashlib.sha256(), 0
    while block := source.read(_BLOCK):
        digest.update(block)
        size += target.write(block)
    return digest.hexdigest(), size
