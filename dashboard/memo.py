"""Results that are worked out again only when what they rest on has changed."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, cast

from dashboard import ui
from engine import StationwatchError


class Memo:
    def __init__(self) -> None:
        self._known: dict[str, tuple[object, Any]] = {}

    def remember[T](
        self, name: str, inputs: object, compute: Callable[[], T], doing: str | None = "Working"
    ) -> T:
        """The last result under `name` if its `inputs` are the same; an error is remembered too."""
        if name not in self._known or not _same(self._known[name][0], inputs):
            self._known.pop(name, None)
            with ui.busy(doing) if doing else nullcontext():
                try:
                    self._known[name] = inputs, compute()
                except StationwatchError as error:
                    self._known[name] = inputs, error
        if isinstance(result := self._known[name][1], StationwatchError):
            raise result.with_traceback(None)
        return cast(T, result)

    def take_over(self, other: Memo, names: Iterable[str]) -> None:
        """Those results of another memo, but not its errors, whose cause may have gone."""
        for name in names:
            if (entry := other._known.get(name)) and not isinstance(entry[1], StationwatchError):
                self._known[name] = entry


def _same(a: object, b: object) -> bool:
    """Frames, like tables and baselines, are the same only if they are one object."""
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b, strict=True))
    return a is b or (not hasattr(a, "shape") and not hasattr(b, "shape") and a == b)
