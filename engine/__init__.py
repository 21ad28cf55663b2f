"""Multivariate process monitoring, without the dashboard. Names are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "AmbiguousError": "errors",
    "Baseline": "monitor.baseline",
    "Diagnosis": "monitor.diagnosis",
    "State": "monitor.scoring",
    "StationwatchError": "errors",
    "Table": "reading",
    "choose_reference": "monitor.reference",
    "fit": "monitor.fitting",
    "load": "monitor.baseline_file",
    "read": "reading",
    "read_batches": "reading",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from engine.errors import AmbiguousError as AmbiguousError
    from engine.errors import StationwatchError as StationwatchError
    from engine.monitor.baseline import Baseline as Baseline
    from engine.monitor.baseline_file import load as load
    from engine.monitor.diagnosis import Diagnosis as Diagnosis
    from engine.monitor.fitting import fit as fit
    from engine.monitor.reference import choose_reference as choose_reference
    from engine.monitor.scoring import State as State
    from engine.reading import Table as Table
    from engine.reading import read as read
    from engine.reading import read_batches as read_batches
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        return getattr(import_module(f"engine.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
