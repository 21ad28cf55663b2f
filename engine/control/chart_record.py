"""The stored form of a chart. Each part declares the record of its own fields as `Fitted`."""

from typing import Annotated, Any

import msgspec

from engine.control import registry
from engine.control.chart import Chart, Extent
from engine.control.checks.check import Check
from engine.control.expectations.expectation import Expectation
from engine.control.model import Model
from engine.control.model_record import Alpha, ModelRecord
from engine.control.part import Part
from engine.stats.arrays import Floats, Mask
from engine.stored.records import Record, converted, recorded, require, require_array, restored


class ExpectationRecord(Record, frozen=True):
    name: str
    fitted: Any


class CheckRecord(Record, frozen=True):
    name: str
    expectation: str
    share: Annotated[float, msgspec.Meta(ge=1e-6, le=1)]
    limits: Floats | None  # for a new row; None if they are to be worked out
    fitted: Any


class AdjustmentRecord(Record, frozen=True):
    name: str
    fitted: Any


class ExtentRecord(Record, frozen=True):
    seen: Floats
    possible: Floats
    deadbands: Floats
    computed: Mask


class ChartRecord(Record, frozen=True):
    mode: str
    alpha: Alpha
    model: ModelRecord
    expectations: list[ExpectationRecord]
    checks: list[CheckRecord]
    station_checks: list[CheckRecord]
    adjustments: tuple[AdjustmentRecord, ...] = ()
    extent: ExtentRecord | None = None


def record_of(chart: Chart) -> ChartRecord:
    def of_check(check: Check) -> CheckRecord:
        fitted = recorded(check, check.Fitted)
        return CheckRecord(check.name, check.expectation.name, check.share, check.limits(), fitted)

    return ChartRecord(
        chart.mode,
        chart.alpha,
        recorded(chart.model, ModelRecord),
        [ExpectationRecord(one.name, recorded(one, one.Fitted)) for one in chart.expectations],
        list(map(of_check, chart.checks)),
        list(map(of_check, chart.station_checks)),
        tuple(AdjustmentRecord(one.name, recorded(one, one.Fitted)) for one in chart.adjustments),
        recorded(chart.extent, ExtentRecord) if chart.extent else None,
    )


def chart_of(record: ChartRecord) -> Chart:
    """Raises a ValueError if its parts do not fit together."""
    model = converted(record.model, Model)
    expectations: dict[str, Expectation] = {
        one.name: _part(registry.expectation_class(one.name), one.fitted, model=model)
        for one in record.expectations
    }

    def check[C: Check](kind: type[C], one: CheckRecord) -> C:
        require(one.expectation in expectations, f"the check {one.name!r} has nothing to judge")
        return _part(
            kind,
            one.fitted,
            expectation=expectations[one.expectation],
            share=one.share,
            chart_alpha=record.alpha,
            saved_limits=one.limits,
        )

    chart = Chart(
        record.alpha,
        tuple(expectations.values()),
        tuple(check(registry.check_class(one.name), one) for one in record.checks),
        tuple(check(registry.station_check_class(one.name), one) for one in record.station_checks),
        record.mode,
        tuple(_part(registry.adjustment_class(one.name), one.fitted) for one in record.adjustments),
        converted(record.extent, Extent) if record.extent else None,
    )
    listed = record.adjustments, record.expectations, record.checks, record.station_checks
    require(len(chart.parts) == sum(map(len, listed)), "a check or an expectation is repeated")
    for names in (one.stations for one in chart.adjustments):
        require(len({*names} & {*chart.stations}) == len(names), "an adjusted station is unknown")
    require(not chart.follower or chart.follower.stations == chart.stations, "it follows others")
    require(bool(chart.follower) == ("following" in chart.parts), "it has nothing to follow")
    if extent := chart.extent:
        require_array(extent.seen, 2, len(chart.stations), gaps=True)
        require_array(extent.possible, 2, len(chart.stations), gaps=True)
        for values in (extent.deadbands, extent.computed):
            require_array(values, len(chart.stations))
    require([check.column for check in chart.checks[:1]] == ["t2"], "the T² check is missing")
    require(all(map(chart.checks_of, chart.expectations)), "an expectation has no check")
    return chart


def _part[P: Part](kind: type[P], fitted: Any, **context: Any) -> P:
    part = restored(converted(fitted, kind.Fitted), kind, **context)
    part.validate()
    return part
