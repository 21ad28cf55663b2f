"""`scipy.special`, imported on first use: that costs more than scoring a small file."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module("scipy.special"), name)
