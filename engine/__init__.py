"""Multivariate process monitoring, without the dashboard. Names are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "AmbiguousError": "errors",
    "Baseline": "monitor.baseline",
    "Classifier": "analysis.classify.classifier",
    "Components": "analysis.components",
    "Diagnosis": "monitor.diagnosis",
    "Discriminant": "analysis.discriminant",
    "Regimes": "analysis.regimes",
    "RobustCovariance": "analysis.covariance",
    "Settings": "store.settings",
    "Source": "store.settings",
    "State": "monitor.scoring",
    "StationwatchError": "errors",
    "Study": "monitor.study",
    "Table": "reading",
    "Workspace": "store.workspace",
    "association_rules": "analysis.patterns.rules",
    "categories": "analysis.patterns.categories",
    "check_reference": "analysis.checks",
    "choose_reference": "monitor.reference",
    "cluster": "analysis.regimes",
    "compare_classifiers": "analysis.classify.fitting",
    "compare_groups": "analysis.compare.means",
    "compare_profiles": "analysis.compare.profiles",
    "compare_to_target": "analysis.compare.means",
    "components": "analysis.components",
    "correspondence": "analysis.patterns.correspondence",
    "discriminate": "analysis.discriminant",
    "find_subspace": "analysis.regimes",
    "fit": "monitor.fitting",
    "fit_classifier": "analysis.classify.fitting",
    "generalized_variance": "analysis.companions",
    "label_cause": "live.learning",
    "linear_hypothesis": "analysis.compare.means",
    "load": "monitor.baseline_file",
    "load_classifier": "analysis.classify.classifier",
    "make_report": "report.contents",
    "manova": "analysis.compare.manova",
    "mewma": "analysis.companions",
    "mewmc": "analysis.companions",
    "monitor_report": "report.contents",
    "read": "reading",
    "read_batches": "reading",
    "refit": "live.learning",
    "relate_blocks": "analysis.compare.blocks",
    "robust_covariance": "analysis.covariance",
    "study": "monitor.study",
    "watch": "live.watcher",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from engine.analysis.checks import check_reference as check_reference
    from engine.analysis.classify.classifier import Classifier as Classifier
    from engine.analysis.classify.classifier import load_classifier as load_classifier
    from engine.analysis.classify.fitting import compare_classifiers as compare_classifiers
    from engine.analysis.classify.fitting import fit_classifier as fit_classifier
    from engine.analysis.companions import generalized_variance as generalized_variance
    from engine.analysis.companions import mewma as mewma
    from engine.analysis.companions import mewmc as mewmc
    from engine.analysis.compare.blocks import relate_blocks as relate_blocks
    from engine.analysis.compare.manova import manova as manova
    from engine.analysis.compare.means import compare_groups as compare_groups
    from engine.analysis.compare.means import compare_to_target as compare_to_target
    from engine.analysis.compare.means import linear_hypothesis as linear_hypothesis
    from engine.analysis.compare.profiles import compare_profiles as compare_profiles
    from engine.analysis.components import Components as Components
    from engine.analysis.components import components as components
    from engine.analysis.covariance import RobustCovariance as RobustCovariance
    from engine.analysis.covariance import robust_covariance as robust_covariance
    from engine.analysis.discriminant import Discriminant as Discriminant
    from engine.analysis.discriminant import discriminate as discriminate
    from engine.analysis.patterns.categories import categories as categories
    from engine.analysis.patterns.correspondence import correspondence as correspondence
    from engine.analysis.patterns.rules import association_rules as association_rules
    from engine.analysis.regimes import Regimes as Regimes
    from engine.analysis.regimes import cluster as cluster
    from engine.analysis.regimes import find_subspace as find_subspace
    from engine.errors import AmbiguousError as AmbiguousError
    from engine.errors import StationwatchError as StationwatchError
    from engine.live.learning import label_cause as label_cause
    from engine.live.learning import refit as refit
    from engine.live.watcher import watch as watch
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
    from engine.report.contents import make_report as make_report
    from engine.report.contents import monitor_report as monitor_report
    from engine.store.settings import Settings as Settings
    from engine.store.settings import Source as Source
    from engine.store.workspace import Workspace as Workspace
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        return getattr(import_module(f"engine.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
