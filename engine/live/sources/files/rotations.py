"""Finding what a file has become when it was rotated."""

import re
from collections.abc import Sequence
from contextlib import suppress
from glob import escape
from pathlib import Path

from engine.errors import NoRowsError, StationwatchError
from engine.live.sources.files.listing import in_logged_order
from engine.live.sources.files.marks import Seen, Stamp, stamp_of
from engine.live.sources.files.reading import Files
from engine.reading.text.blocks import size_of

_COARSE = 2 * 10**9  # nanoseconds, to which a copy's time may have been rounded
_DATE = r"\d{4}[-_.]?\d\d[-_.]?\d\d[-_.T \d]*|\d\d[-_.]\d\d[-_.]\d{2,4}[-_.T \d]*|\d{6,}"


class Rotations:
    """They lie beside the file at `path`, or one folder down."""

    def __init__(self, path: Path, files: Files):
        self._path, self._files = path, files

    def holding(self, seen: Seen) -> Path | None:
        """The file that was being read, under whatever name; of several copies, the fullest."""
        resembles = self._files.contents.resembles
        nearby = self._written_after(seen.stamp[1] - _COARSE if seen.stamp else 0)
        found = [path for path in nearby if resembles(path, seen.mark)]
        return max(found, key=self._size, default=None)

    def since(self, stamp: Stamp, known: Sequence[Seen], like: str) -> list[Path]:
        """Those written after that stamp which are none of the `known` files; earliest first.

        They have a usual name, or that of the rotation `like` with other digits.
        """
        starts, stamps = {}, {}
        for path, own in self._written_after(stamp[1]).items():
            named = is_rotation(path.name, self._path.name) or _pattern(path.name) == _pattern(like)
            if not named or any(
                seen.stamp == own or self._files.contents.resembles(path, seen.mark)
                for seen in known
            ):
                continue
            start = 0
            try:
                start = self._files.start(path)
            except NoRowsError:
                continue
            except StationwatchError:  # reading it will say so
                pass
            # Without times, the one that was written first goes first.
            starts[str(path)], stamps[str(path)] = start or 1, own
        return list(map(Path, in_logged_order(starts, stamps)))

    def _written_after(self, nanoseconds: int) -> dict[Path, Stamp]:
        folder, found = self._path.parent, {}
        for path in (*folder.glob("*"), *folder.glob(f"*/*{escape(self._path.stem)}*")):
            with suppress(OSError):
                if path != self._path and path.is_file() and stamp_of(path)[1] > nanoseconds:
                    found[path] = stamp_of(path)
        return found

    def _size(self, path: Path) -> int:
        with self._files.contents.open(path) as file:
            return size_of(file)


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", name.removesuffix(".gz"))


def is_rotation(name: str, own: str) -> bool:
    """Whether a file's name is its `own` with a number or a date, and perhaps packed.

    >>> [is_rotation(n, "a.csv") for n in ("a.csv.1.gz", "a_2026-10-25.csv", "a2.csv", "a_2.csv")]
    [True, True, False, False]
    """
    stem, suffix, whole = map(re.escape, (Path(own).stem, Path(own).suffix, own))
    forms = (
        rf"{whole}[-_.](?:[-_.T \d]+|old|bak)",
        rf"{stem}(?:\.\d+|[-_. ]?(?:{_DATE}))(?:{suffix}|\.old|\.bak|)",
        rf"(?:{_DATE})[-_. ]?{whole}",
    )
    return name == f"{own}.gz" or bool(re.fullmatch(rf"(?:{'|'.join(forms)})(?:\.gz|\.zip)?", name))
