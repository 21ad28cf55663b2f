"""Multivariate process monitoring, without the dashboard.

Its public names are imported on first use.
"""

lazy from engine.analysis.classify.classifier import Classifier, load_classifier
lazy from engine.analysis.classify.fitting import compare_classifiers, fit_classifier
lazy from engine.analysis.compare.blocks import relate_blocks
lazy from engine.analysis.compare.manova import manova
lazy from engine.analysis.compare.means import compare_groups, compare_to_target, linear_hypothesis
lazy from engine.analysis.compare.profiles import compare_profiles
lazy from engine.analysis.components.covariance import RobustCovariance, robust_covariance
lazy from engine.analysis.components.principal import Components, components
lazy from engine.analysis.diagnostics import check_reference
lazy from engine.analysis.patterns.categories import categories
lazy from engine.analysis.patterns.correspondence import correspondence
lazy from engine.analysis.patterns.rules import association_rules
lazy from engine.analysis.regimes.discriminant import Discriminant, discriminate
lazy from engine.analysis.regimes.search import Regimes, cluster, find_subspace
lazy from engine.analysis.small_shifts import generalized_variance, mewma, mewmc
lazy from engine.baseline.baseline import Baseline, load
lazy from engine.baseline.choice import choose_reference
lazy from engine.baseline.fitting import fit
lazy from engine.control.checks import CONDITIONS
lazy from engine.control.kinds import KINDS
lazy from engine.control.registry import optional_checks
lazy from engine.control.spec import Spec
lazy from engine.detect.diagnosis.diagnosis import Diagnosis
lazy from engine.detect.state import State
lazy from engine.errors import AbsentStationsError, AmbiguousError, ReadError, StationwatchError
lazy from engine.export import to_csv
lazy from engine.live.learning import label_cause, refit
lazy from engine.live.watcher import watch
lazy from engine.reading import Table, read, read_batches
lazy from engine.report.contents import make_report, monitor_report
lazy from engine.studies.study import Study, study
lazy from engine.studies.verdict import Verdict
lazy from engine.workspace.settings import Settings, Source
lazy from engine.workspace.workspace import Workspace

__all__ = [
    "CONDITIONS",
    "KINDS",
    "AbsentStationsError",
    "AmbiguousError",
    "Baseline",
    "Classifier",
    "Components",
    "Diagnosis",
    "Discriminant",
    "ReadError",
    "Regimes",
    "RobustCovariance",
    "Settings",
    "Source",
    "Spec",
    "State",
    "StationwatchError",
    "Study",
    "Table",
    "Verdict",
    "Workspace",
    "association_rules",
    "categories",
    "check_reference",
    "choose_reference",
    "cluster",
    "compare_classifiers",
    "compare_groups",
    "compare_profiles",
    "compare_to_target",
    "components",
    "correspondence",
    "discriminate",
    "find_subspace",
    "fit",
    "fit_classifier",
    "generalized_variance",
    "label_cause",
    "linear_hypothesis",
    "load",
    "load_classifier",
    "make_report",
    "manova",
    "mewma",
    "mewmc",
    "monitor_report",
    "optional_checks",
    "read",
    "read_batches",
    "refit",
    "relate_blocks",
    "robust_covariance",
    "study",
    "to_csv",
    "watch",
]
