"""Running the pages under AppTest as a person on a shared server."""

import pytest

from dashboard.sharing import door, runtime
from dashboard.sharing.people import People


@pytest.fixture
def act_as(monkeypatch):
    """After `act_as(name)` or `act_as(name, viewer=True)`, every tab runs as that person."""

    def switch(name, *, viewer=False):
        listed = frozenset([name])
        people = People(viewers=listed) if viewer else People(editors=listed)
        monkeypatch.setattr(door, "current", door.Door(people=people, proxy_header="Remote-User"))
        monkeypatch.setattr(runtime, "script_person", lambda: name)

    return switch
