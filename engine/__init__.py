"""Multivariate process monitoring, without the dashboard. Names are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "AmbiguousError": "errors",
    "Baseline": "monitor.baseline",
    "Components": "analysis.components",
    "Diagnosis": "monitor.diagnosis",
    "RobustCovariance": "analysis.covariance",
    "State": "monitor.scoring",
    "StationwatchError": "errors",
    "Study": "monitor.study",
    "Table": "reading",
    "check_reference": "analysis.checks",
    "choose_reference": "monitor.reference",
    "components": "analysis.components",
    "fit": "monitor.fitting",
    "generalized_variance": "analysis.companions",
    "load": "monitor.baseline_file",
    "mewma": "analysis.companions",
    "mewmc": "analysis.companions",
    "read": "reading",
    "read_batches": "reading",
    "robust_covariance": "analysis.covariance",
    "study": "monitor.study",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from engine.analysis.checks import check_reference as check_reference
    from engine.analysis.companions import generalized_variance as generalized_variance
    from engine.analysis.companions import mewma as mewma
    from engine.analysis.companions import mewmc as mewmc
    from engine.analysis.components import Components as Components
    from engine.analysis.components import components as components
    from engine.analysis.covariance import RobustCovariance as RobustCovariance
    from engine.analysis.covariance import robust_covariance as robust_covariance
    from engine.errors import AmbiguousError as AmbiguousError
    from engine.errors import StationwatchError as StationwatchError
    from engine.monitor.baseline import Baseline as Baseline
    from engine.monitor.baseline_file import load as load
    from engine.monitor.diagnosis import Diagnosis as Diagnosis
    from engine.monitor.fitting import fit as fit
    from engine.monitor.reference import choose_reference as choose_reference
    from engine.monitor.scoring import State as State
    from engine.monitor.study import Study as Study
    from engine.monitor.study import study as study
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
