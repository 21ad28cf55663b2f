"""Editing something that other visitors may change at the same time."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st


@dataclass(eq=False)
class Field[T]:
    """A stored value in one widget or several. They follow it until this visitor edits one.

    The widgets take `seen` as their default, and `widget()` as further arguments.
    """

    name: str
    seen: T  # the stored value that the widgets began with
    _turn: int = 0  # part of the widgets' keys; they start afresh when it rises
    _touched: set[str] = field(default_factory=set)  # the keys of those that were edited

    def widget(self, part: str = "") -> dict[str, Any]:
        """The arguments that tie a widget to it; `part` tells several apart."""
        key = f"{self.name} {part} {self._turn}"
        return {"key": key, "on_change": lambda: self._touched.add(key), "persist_state": "page"}

    @property
    def edited(self) -> bool:
        return bool(self._touched)

    def follow(self, stored: T) -> None:
        """Take up the value that is stored now, unless there is an edit."""
        # Streamlit forgets an edit when its page is left.
        self._touched = {key for key in self._touched if key in st.session_state}
        if not self.edited and stored != self.seen:
            self.seen = stored
            self.start_afresh()

    def start_afresh(self) -> None:
        """Drop the edit, as when it has been saved."""
        self._turn += 1
        self._touched.clear()


def field_of[T](name: str, stored: T, *, hold: bool = False) -> Field[T]:
    """This visitor's field of that name. With `hold` it stays as it is on the screen."""
    found: Field[T] = st.session_state.setdefault(f"field {name}", Field(name, stored))
    if not hold:
        found.follow(stored)
    return found
