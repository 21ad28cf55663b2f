"""The analyses beside the control chart: components, regimes, classes, tests and patterns.

Its public names are imported on first use.
"""

lazy from engine.analysis.classify.classifier import NORMAL, UNKNOWN, likeness
lazy from engine.analysis.classify.fitting import Comparison
lazy from engine.analysis.classify.model import METHODS
lazy from engine.analysis.compare.means import MeanTest
lazy from engine.analysis.components.principal import BIPLOTS
lazy from engine.analysis.diagnostics import ReferenceChecks, compare_methods
lazy from engine.analysis.drivers import expected_table, likely_drivers
lazy from engine.analysis.groups import MOST_GROUPS, labels_of
lazy from engine.analysis.patterns.categories import SHIFTS, is_events
lazy from engine.analysis.patterns.correspondence import is_counts
lazy from engine.analysis.regimes.discriminant import METRICS
lazy from engine.analysis.regimes.projection import Projection

__all__ = [
    "BIPLOTS",
    "METHODS",
    "METRICS",
    "MOST_GROUPS",
    "NORMAL",
    "SHIFTS",
    "UNKNOWN",
    "Comparison",
    "MeanTest",
    "Projection",
    "ReferenceChecks",
    "compare_methods",
    "expected_table",
    "is_counts",
    "is_events",
    "labels_of",
    "likely_drivers",
    "likeness",
]
