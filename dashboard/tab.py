"""A browser tab's hold on a stored study: what it last read of it, and how it changes it."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from dashboard import access, places, ui
from engine import StationwatchError, words
from engine.workspace import Contents, Saved, StoredStudy, Studies

OVERTAKEN = (
    "That was changed meanwhile in another tab. The page now shows how it stands; your change "
    "was not made."
)


def studies() -> Studies:
    """Those that this visitor can reach."""
    return access.workspace().studies(access.who(), places.data_folders())


def tell_what_was_dropped(saved: Saved) -> None:
    if saved.dropped:
        ui.confirm(
            "To stay within the quota, these unnamed studies were dropped: "
            f"{words.names(saved.dropped)}. Name a study to keep it for good.",
            "study",
        )


class Tab:
    """`address` is the study's id; it is empty until something has been stored."""

    def __init__(self, address: str = ""):
        self.address = address
        self.stored: StoredStudy | None = None
        self.contents = Contents()
        self.refusal: str | None = None  # why the address leads to no study
        self._choices: dict[str, Any] = {}
        self.renew()

    @property
    def locked(self) -> bool:
        """Whether this visitor may only look."""
        return not (self.stored.may_change if self.stored else access.may_change())

    def renew(self) -> None:
        """Have the widgets with `version` in their keys start afresh.

        It is random, as a browser still holds its widgets' values after the server has restarted.
        """
        self.version = secrets.token_hex(4)

    def refresh(self) -> None:
        """Take up what other tabs have made of the study, and whether it can still be reached."""
        if not self.address:
            return
        try:
            found, contents = studies().get(self.address), self.contents
            if not self.stored or found.revision != self.stored.revision:
                found, contents = studies().read(self.address)
            if not self.stored:
                self._choices = studies().choices(self.address)
                with suppress(StationwatchError):  # on a full disk it can still be looked at
                    studies().touch(self.address)
            elif (contents, found.may_change) != (self.contents, self.stored.may_change):
                self.renew()
            self.stored, self.contents, self.refusal = found, contents, None
        except StationwatchError as error:
            self.stored, self.contents, self.refusal = None, Contents(), str(error)

    def edit(
        self,
        change: Callable[[Contents], Contents],
        rests_on: Callable[[Contents], object] = lambda _: None,
    ) -> None:
        """Store what `change` makes of the latest contents, in a new study if there is none.

        It is refused if the part that it `rests_on` is no longer as this tab shows it.
        """

        def checked(latest: Contents) -> Contents:
            if rests_on(latest) != rests_on(self.contents):
                raise StationwatchError(OVERTAKEN)
            return change(latest)

        if self.stored:
            saved = studies().change(self.address, checked)
        else:
            saved = studies().add(change(Contents()), choices=self._choices)
        self.address, self.stored, self.contents = saved.study.id, saved.study, saved.contents
        self.refusal = None
        tell_what_was_dropped(saved)

    def chosen[T](self, name: str, kind: type[T] | Any, default: T) -> T:
        """What was chosen on a page under that name, if it is of that `kind`."""
        with suppress(KeyError, msgspec.ValidationError):
            return msgspec.convert(self._choices[name], kind)
        return default

    @ui.errors_shown()
    def choose(self, name: str, value: object) -> None:
        """Keep a choice on a page: in the study, or only in this tab if that is locked."""
        plain = msgspec.json.decode(msgspec.json.encode(value))
        if name not in self._choices or plain != self._choices[name]:
            self._choices[name] = plain
            if self.stored and not self.locked:
                studies().choose(self.address, {name: plain})
