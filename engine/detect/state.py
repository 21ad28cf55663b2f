"""`engine.State`: everything that one batch leaves for the next."""

from dataclasses import dataclass, field

from engine.control.chart import Chart
from engine.control.checks.station_check import Episode
from engine.control.part import Memory
from engine.control.scheme import Scheme
from engine.control.subgroups import Pending
from engine.detect.events.alarms import Alarm
from engine.detect.events.evidence import Evidence
from engine.detect.state_record import FORMAT, StateRecord
from engine.stored import files
from engine.stored.records import converted, recorded


@dataclass(frozen=True, eq=False)
class Track:
    """What one chart carries from batch to batch."""

    memories: dict[str, Memory] = field(default_factory=dict)
    alarm: Alarm | None = None  # one that later points may still join
    episodes: list[Episode] = field(default_factory=list)

    def fits(self, chart: Chart) -> bool:
        """Whether it can have come from this chart."""
        kinds = [check.name for check in chart.station_checks]
        return (
            all(name in chart.parts for name in self.memories)
            and all(chart.parts[name].accepts(memory) for name, memory in self.memories.items())
            and all(episode.kind in kinds for episode in self.episodes)
            and all(chart.station_check(one.kind).accepts_episode(one) for one in self.episodes)
            and (self.alarm is None or _is_from(chart, self.alarm.evidence))
        )


@dataclass(frozen=True, eq=False)
class State:
    baseline: str  # the fingerprint of the baseline it belongs to
    rows: int = 0
    points: int = 0
    stopped: int | None = None  # the last row or time that was not running
    pending: Pending | None = None
    tracks: dict[str, Track] = field(default_factory=dict)  # by mode

    def fits(self, scheme: Scheme) -> bool:
        """Whether its arrays go with these charts, which a file alone cannot show."""
        charts, pending = {chart.mode: chart for chart in scheme.charts}, self.pending
        if pending and not (
            scheme.spec.subgroup and pending.values.shape[1] == len(scheme.stations)
        ):
            return False
        return all(mode in charts and one.fits(charts[mode]) for mode, one in self.tracks.items())

    def save(self, path: files.PathLike) -> None:
        files.save(path, self.to_json())

    def to_json(self) -> bytes:
        return FORMAT.encode(recorded(self, StateRecord))

    @staticmethod
    def load(source: files.PathLike | bytes) -> "State":
        """Open a state saved with `save`, from a path or from the file's bytes."""
        return FORMAT.load(source, lambda record: converted(record, State))


def _is_from(chart: Chart, evidence: Evidence) -> bool:
    widths = {name: values.shape[1] for name, values in evidence.expected.items()}
    accusers = {chart.checks[at] for at in evidence.accuser if 0 <= at < len(chart.checks)}
    return (
        widths == {one.name: len(chart.model.stations) for one in chart.expectations[1:]}
        and evidence.readings.shape[1] == len(chart.stations)
        and evidence.top.max() < len(chart.stations)
        and evidence.accuser.max() < len(chart.checks)
        and all(check.accuses for check in accusers)
    )
