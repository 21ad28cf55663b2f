"""How much one person's uploads may take, and which studies give way to a new one."""

import math
import os
from collections.abc import Mapping, Sequence

from engine.errors import WorkspaceError

VARIABLE = "STATIONWATCH_QUOTA_GB"
_USUAL_GB = 10  # ten uploads of the largest size
Sizes = Mapping[str, int]  # bytes, by digest


def quota() -> int:
    """The bytes that each person may store."""
    text = os.environ.get(VARIABLE) or str(_USUAL_GB)
    try:
        gigabytes = float(text)
    except ValueError:
        gigabytes = math.nan
    if not 0 < gigabytes < math.inf:
        raise WorkspaceError(f"{VARIABLE} is a number of gigabytes, such as 2.5, not {text!r}.")
    return round(gigabytes * 1e9)


def stored_bytes(studies: Sequence[Sizes]) -> int:
    """What those studies take together; content that several hold counts once."""
    return sum({digest: size for study in studies for digest, size in study.items()}.values())


def giving_way(kept: Sequence[Sizes], spare: Mapping[str, Sizes], room: int) -> list[str]:
    """Those of the `spare` studies that do not fit into `room` beside the `kept`.

    The spare ones come in the order of their claim to stay.

    >>> giving_way([{"a": 5}], {"new": {"b": 3}, "old": {"c": 4}, "small": {"d": 1}}, 10)
    ['old']
    """
    held, going = {digest for study in kept for digest in study}, []
    free = room - stored_bytes(kept)
    for study, sizes in spare.items():
        if (more := sum(size for digest, size in sizes.items() if digest not in held)) > free:
            going.append(study)
        else:
            free -= more
            held.update(sizes)
    return going
