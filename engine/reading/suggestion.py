"""The name that was probably meant, for a message about one that is not there."""

from collections.abc import Iterable
from difflib import get_close_matches

from engine import words
from engine.reading.cells import vocabulary

_MOST = 3  # names that get a suggestion; more are no slip of the finger


def did_you_mean(absent: Iterable[str], present: Iterable[str]) -> str:
    """A question to follow a sentence, with its space; nothing if no name is close.

    >>> did_you_mean(["Presure"], ["Flow", "Pressure (bar)"]), did_you_mean(["pH"], ["Flow"])
    (" Did you mean 'Pressure (bar)'?", '')
    """
    spellings: dict[str, str] = {}
    for name in present:
        spellings.setdefault(vocabulary.plain(name), name)
        if unit := vocabulary.unit_in(name):  # people leave it out
            spellings.setdefault(vocabulary.plain(name.rpartition(unit)[0]), name)
    meant = [
        spellings[close]
        for name in list(absent)[:_MOST]
        for close in get_close_matches(vocabulary.plain(name), spellings, n=1)
    ]
    return f" Did you mean {words.names(dict.fromkeys(meant))}?" if meant else ""
