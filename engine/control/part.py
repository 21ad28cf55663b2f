"""What expectations and checks have in common: a name, a memory and a stored form."""

from abc import ABC
from typing import ClassVar

from engine.stats.arrays import Floats
from engine.stored.records import Record

Memory = dict[str, Floats]  # what a part carries from one batch to the next, as named arrays


class Part(ABC):
    """A frozen dataclass that a chart is made of."""

    name: ClassVar[str]  # under which it is registered and stored
    Fitted: ClassVar[type[Record]] = Record  # the stored form of the fields that a subclass adds
    remembered_rows: ClassVar[float] = 0  # how many rows back can still change its result

    def start(self) -> Memory:
        """Its memory before any row."""
        return {}

    def accepts(self, memory: Memory) -> bool:
        """Whether a memory from a state file has the arrays that this part keeps."""
        return _shapes(memory) == _shapes(self.start())

    def validate(self) -> None:  # noqa: B027
        """Raise a ValueError if fields that came from a file do not fit the chart's stations."""


def _shapes(memory: Memory) -> dict[str, tuple[int, ...]]:
    return {name: values.shape for name, values in memory.items()}
