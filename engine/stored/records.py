"""Records: the stored form of the working objects, with the rules that their numbers obey.

A record is a type of its own, so a working object can gain a cache or lose a field without
changing any file. A change to a record is a change of format, and needs a migration.
"""

import dataclasses
from types import SimpleNamespace
from typing import Annotated, Any, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

_EXACT = 2**53  # up to here a whole number survives any JSON reader
_LARGEST = 1e250  # room for the square of any reading, and for sums of those
Count = Annotated[int, msgspec.Meta(ge=0, le=_EXACT)]
Row = Annotated[int, msgspec.Meta(ge=1, le=_EXACT)]
Micros = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
Number = Annotated[float, msgspec.Meta(ge=-_LARGEST, le=_LARGEST)]
Size = Annotated[float, msgspec.Meta(ge=0, le=_LARGEST)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=_LARGEST)]
Share = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every record. A field that it does not declare is refused."""


def converted[T](value: object, kind: type[T]) -> T:
    """`value` as a `kind`, field by field and at every depth, going by the fields' names.

    It makes a record of plain JSON values, and a working object of a record.
    """
    return msgspec.convert(value, kind, from_attributes=True, dec_hook=_array)


def recorded[R: Record](working: object, kind: type[R]) -> R:
    """The record `kind` of a working object, whose fields it picks by name."""
    own = {name: _plain(getattr(working, name)) for name in kind.__struct_fields__}
    return converted(own, kind)


def restored[T](record: Record, kind: type[T], **others: Any) -> T:
    """The dataclass `kind`, with the fields of `record` and the `others` that it does not hold."""
    types: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    own = {name: converted(getattr(record, name), types[name]) for name in record.__struct_fields__}
    return kind(**own, **others)


def require(holds: object, problem: str) -> None:
    """Raise the ValueError that marks a record as damaged."""
    if not holds:
        raise ValueError(problem)


def require_array(
    values: NDArray[Any], *shape: int, positive: bool = False, gaps: bool = False
) -> None:
    """It has this shape and holds usable numbers; with `gaps`, NaN too."""
    require(values.shape == shape, f"an array has the shape {values.shape} in place of {shape}")
    usable = (values > (0 if positive else -_LARGEST)) & (values < _LARGEST)
    require((usable | (gaps & np.isnan(values))).all(), "a number is missing or out of range")


def require_covariance(values: NDArray[np.float64], p: int) -> None:
    require_array(values, p, p)
    require_array(np.diag(values), p, positive=True)
    scale = np.sqrt(np.diag(values))
    require(
        (np.abs(values - values.T) <= 1e-6 * np.outer(scale, scale)).all(),
        "a covariance is not symmetric",
    )


def _plain(value: Any) -> object:
    """With Python's numbers in place of NumPy's scalars, at every depth."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return SimpleNamespace(**{name: _plain(getattr(value, name)) for name in names})
    return value


def _array(kind: Any, value: Any) -> object:
    """An array with the elements that its annotation, such as NDArray[np.int64], ends in."""
    while arguments := get_args(kind):
        kind = arguments[-1]
    return np.asarray(value, dtype=kind)
