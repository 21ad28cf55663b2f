"""Names, and what the person of a name may do."""

from collections.abc import Iterable
from dataclasses import dataclass

from engine.workspace import EVERYONE, normalised


def domain_of(name: str) -> str:
    """What follows the @ of an e-mail address; '' for any other name."""
    local, _, domain = name.partition("@")
    return domain if local and "@" not in domain else ""


def entries(options: Iterable[str]) -> frozenset[str]:
    """Those of an option that may be repeated, and may hold several between commas."""
    parts = (normalised(part) for option in options for part in option.split(","))
    return frozenset(filter(None, parts))


@dataclass(frozen=True)
class People:
    """Who may enter. An entry is a name, an @domain or `EVERYONE`."""

    editors: frozenset[str] = frozenset()
    viewers: frozenset[str] = frozenset()

    def entry_for(self, name: str) -> str | None:
        """The most exact entry that covers this name; None for someone who may not enter."""
        for entry in (name, f"@{domain_of(name)}", EVERYONE):
            if entry in self.editors or entry in self.viewers:
                return entry
        return None

    def may_change(self, name: str) -> bool:
        """An entry that is in both lists makes a viewer."""
        entry = self.entry_for(name)
        return entry is not None and entry not in self.viewers
