"""One message, a digest or a summary, written to fit the room that a service has."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from engine import words
from engine.live.environment import public_url
from engine.workspace.outbox import Message

_NAMED = 40  # events in one text; nobody reads more, so the rest are counted
_OPENING = 40  # characters of a cut body, which hold its event's number and time


@dataclass(frozen=True)
class Text:
    """What is sent at once, and the messages that are delivered by it."""

    title: str
    body: str
    covers: Sequence[Message] = ()

    @property
    def size(self) -> int:
        return len(self.title) + len(self.body)


Fits = Callable[[Text], bool]


class _Detail(IntEnum):
    COUNTED = 0
    NUMBER = 1
    HEADLINE = 2
    FULL = 3


def compose(messages: Sequence[Message], fits: Fits) -> Text:
    """The fullest text that fits, or else the shortest there is. The first message is named.

    A summary of history covers all the messages, and so does a digest of more than can be named.
    Any other digest covers those that it has room to name, and the rest need another.
    """
    return _single(messages[0], fits) if len(messages) == 1 else _several(messages, fits)


def ever_shorter(messages: Sequence[Message], fits: Fits) -> Iterator[Text]:
    """The text of `compose`, then one of half its size, and so on down to the shortest."""
    text = compose(messages, fits)
    while True:
        yield text
        shorter = compose(messages, _within(text.size // 2, fits))
        if shorter.size >= text.size:
            return
        text = shorter


def cut(content: str, fits: Callable[[str], bool]) -> str:
    """All of it, or the longest start that fits with an ellipsis.

    >>> cut("out of control", lambda content: len(content) <= 9)
    'out of...'
    """
    if fits(content):
        return content
    length = bisect_left(range(1, len(content)), True, key=lambda n: not fits(f"{content[:n]}..."))
    return f"{content[:length]}..."


def _within(room: int, fits: Fits) -> Fits:
    return lambda text: text.size <= room and fits(text)


def _single(message: Message, fits: Fits) -> Text:
    """Its body is cut first, then its link goes, and then all but its headline or its number."""

    def with_ending(ending: str) -> Text | None:
        body = cut(message.body, lambda body: fits(Text(message.title, body + ending)))
        is_useful = body == message.body or len(body) >= _OPENING
        return Text(message.title, body + ending, [message]) if is_useful else None

    url = public_url()
    for ending in [f"\n{url}/events?event={message.event}", ""] if url else [""]:
        if (text := with_ending(ending)) and fits(text):
            return text
    text = Text("Stationwatch", _line(message, _Detail.HEADLINE), [message])
    return text if fits(text) else Text("Stationwatch", _closing([message], 0), [message])


def _several(messages: Sequence[Message], fits: Fits) -> Text:
    """Starts from the first event's number, and adds whatever fits, the most useful first."""
    named = range(min(len(messages), _NAMED))
    if fits(whole := _listing(messages, [_Detail.FULL for _ in named], link=True)):
        return whole
    details = [_Detail.NUMBER] + [_Detail.COUNTED for _ in named[1:]]

    def improve(positions: range, detail: _Detail, *, link: bool) -> None:
        for i in positions:
            better = [*details[:i], max(details[i], detail), *details[i + 1 :]]
            if not fits(_listing(messages, better, link=link)):
                return
            details[:] = better

    improve(named[:1], _Detail.HEADLINE, link=False)
    if len(messages) <= _NAMED:
        improve(named, _Detail.NUMBER, link=False)
    link = fits(_listing(messages, details, link=True))
    improve(named[:1], _Detail.FULL, link=link)
    improve(named, _Detail.HEADLINE, link=link)
    improve(named, _Detail.FULL, link=link)
    return _listing(messages, details, link=link)


def _listing(messages: Sequence[Message], details: Sequence[_Detail], *, link: bool) -> Text:
    """`details` are those of the first messages; any after them are counted."""
    named = [pair for pair in zip(messages, details, strict=False) if pair[1] != _Detail.COUNTED]
    lines = [_line(message, detail) for message, detail in named if detail != _Detail.NUMBER]
    numbered = [message for message, detail in named if detail == _Detail.NUMBER]
    if numbered or len(named) < len(messages):
        lines.append(_closing(numbered, len(messages) - len(named)))
    if link and (url := public_url()):
        lines.append(f"{url}/events")
    first, title = messages[0], f"Stationwatch: {len(messages):,} events"
    if first.history:
        title = f"{first.monitor_name}: {words.count(len(messages), 'earlier event')}"
    covers_all = first.history or len(messages) > _NAMED
    return Text(title, "\n\n".join(lines), messages if covers_all else [m for m, _ in named])


def _line(message: Message, detail: _Detail) -> str:
    if detail == _Detail.FULL:
        return f"{message.title}. {message.body}"
    return f"Event {message.event}, {message.title}."


def _closing(numbered: Sequence[Message], counted: int) -> str:
    """Such as "Event 7, Event 6, 20 more in the event log."."""
    numbers = "".join(f"Event {message.event}, " for message in numbered)
    more = f"{counted:,} more " if counted else ""
    return f"{numbers}{more}in the event log."
